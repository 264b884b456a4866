"""The stock strategies, which are what a model does before it replies, and their registry.

A strategy is an async function of a Mind. It returns notes for the model to reply with, or else a
move that takes the reply's place.
"""

from collections.abc import Awaitable, Callable
from inspect import iscoroutinefunction
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo
from typing_extensions import TypeAliasType

from moothall.agents.llm.mind import Mind
from moothall.agents.strategies.compute import Compute
from moothall.agents.strategies.plan import Plan
from moothall.agents.strategies.react import React
from moothall.agents.strategies.repair.strategy import Repair
from moothall.agents.strategies.simple import ChainOfThought, Direct, Reflexion
from moothall.agents.strategies.tree_of_thoughts import TreeOfThoughts
from moothall.config.entries import Symbol, described_as_entry, parse_entry
from moothall.config.fingerprints import non_default_settings
from moothall.config.paths import base_folder
from moothall.config.source_digest import source_digest
from moothall.config.user_code import load_object

STRATEGIES: dict[str, type[Any]] = {
    "direct": Direct,
    "chain_of_thought": ChainOfThought,
    "compute": Compute,
    "plan": Plan,
    "tree_of_thoughts": TreeOfThoughts,
    "react": React,
    "reflexion": Reflexion,
    "repair": Repair,
}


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


def fingerprint(strategy: Strategy) -> object:
    """Return a value that changes when the strategy's behaviour may have."""
    for key, kind in STRATEGIES.items():
        if type(strategy) is kind:
            return [key, non_default_settings(strategy)]
    return source_digest(strategy)
