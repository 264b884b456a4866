"""Parse a strategy from its entry in a team file."""

from collections.abc import Awaitable, Callable
from inspect import iscoroutinefunction
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo
from pydantic.alias_generators import to_snake
from typing_extensions import TypeAliasType

from moothall.agents import strategies
from moothall.agents.llm.mind import Mind
from moothall.config.entries import ExportedKinds, Symbol, described_as_entry, parse_entry
from moothall.config.fingerprints import non_default_settings
from moothall.config.paths import base_folder
from moothall.config.source_digest import source_digest
from moothall.config.user_code import load_object

STRATEGIES = ExportedKinds[Any](strategies, {to_snake(name): name for name in dir(strategies)})


def read_strategy(given: Any, info: ValidationInfo) -> Any:
    """Return the strategy for an entry, an async function or a `FILE.py:NAME`."""
    if isinstance(given, str) and ".py:" in given:
        given = load_object(given, base_folder(info))
    elif not callable(given):
        return parse_entry(given, info, STRATEGIES, "strategy")
    if not any(map(iscoroutinefunction, (given, type(given).__call__))):
        raise ValueError("A strategy is an async function of a Mind. Write it with `async def`.")
    return given


Strategy = TypeAliasType(
    "Strategy",
    Annotated[
        Callable[[Mind], Awaitable[object]],
        BeforeValidator(read_strategy),
        described_as_entry(STRATEGIES, Symbol),
    ],
)


def strategy_fingerprint(strategy: Strategy) -> object:
    """Return a value that changes when the strategy's behaviour may have."""
    key = to_snake(type(strategy).__name__)
    if STRATEGIES.get(key) is type(strategy):
        return [key, non_default_settings(strategy)]
    return source_digest(strategy)
