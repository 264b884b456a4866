"""Keep a team from a browser to what the operator has offered, before anything validates it.

Validating a team file imports the modules and opens the paths that it names. So the data is built
anew here, from the keys in `vocabulary.py` alone, with each offered thing in place of its name.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from moothall.agents.strategies.entries import STRATEGIES
from moothall.builder.files import vocabulary as allowed
from moothall.builder.offer import BuilderOffer
from moothall.checks.entries import CHECKS
from moothall.config.entries import split_entry
from moothall.config.options import Options
from moothall.config.problems import NestedProblem, Problem
from moothall.errors import suggest_name
from moothall.protocol.team.cards import STOCK_VALIDATOR
from moothall.protocol.values import as_list
from moothall.tools.calculator import Calculator
from moothall.tools.core.tool import Tool
from moothall.tools.entries import TOOLS

_Where = tuple[str | int, ...]
_Screen = Callable[[Any, _Where], Any]


class Screening:
    """Screens one team. Its result may be used only if `problems` is empty."""

    def __init__(self, offer: BuilderOffer, own_tools: Mapping[str, Tool]) -> None:
        """An operator's tool that is not among `own_tools` is checked by its name alone."""
        self.problems: list[Problem] = []
        self._offer = offer
        self._own_tools = own_tools
        self._screens: dict[str, _Screen] = {
            "agents": self._members,
            "reserves": self._members,
            "steps": self._steps,
            "checks": self._checks,
            "tools": self._tools,
            "strategy": self._strategy,
            "model": self._models,
            "folder": self._folder,
            "folders": self._folders,
            "hub": self._hub_agent,
            "by": self._stock_validator,
            "validator": self._validator,
            "output": self._schema,
            "schema": self._schema,
        }
        """By the keys whose values hold further keys, or name something of the operator's."""

    def team(self, given: Any, where: _Where = ()) -> dict[str, Any]:
        defaults = {"model": self._offer.models[0], "sandbox": self._offer.sandbox}
        screened = self._options(given, where, allowed.TEAM_KEYS)
        return defaults | {key: value for key, value in screened.items() if value is not None}

    def _options(self, given: Any, where: _Where, keys: Collection[str]) -> dict[str, Any]:
        screened = {}
        for key, value in self._mapping(given, where).items():
            if key not in keys:
                why = f"A team that is built here cannot have '{key}'. {suggest_name(key, keys)}"
                self._refuse((*where, key), why)
            elif key in self._screens and value is not None:
                screened[key] = self._screens[key](value, (*where, key))
            else:
                screened[key] = value
        return screened

    def _members(self, given: Any, where: _Where) -> dict[str, Any]:
        members = self._mapping(given, where).items()
        return {name: self._member(entry, (*where, name)) for name, entry in members}

    def _member(self, entry: Any, where: _Where) -> Any:
        if entry is None or isinstance(entry, str):  # a description, or the word `human`
            return entry
        keys = self._mapping(entry, where)
        if "agents" in keys:
            return self.team(keys, where)
        kind = next((kind for kind in ("hub", "human") if kind in keys), "model")
        return self._options(keys, where, allowed.MEMBER_KEYS[kind])

    def _steps(self, given: Any, where: _Where) -> Any:
        if isinstance(given, int):  # the option of the `plan` strategy
            return given
        steps = self._mapping(given, where).items()
        keys = allowed.STEP_KEYS
        return {name: self._options(step, (*where, name), keys) for name, step in steps}

    def _checks(self, given: Any, where: _Where) -> list[Any]:
        if not isinstance(given, list):
            self._refuse(where, "checks is a list, each item after a dash. `[]` means none.")
            return []
        kinds = {key: CHECKS[key] for key in allowed.CHECK_KEYS}
        checks = []
        for position, entry in enumerate(given):
            if found := self._split(entry, (*where, position), kinds, "check"):
                kind, options = found
                keys = (*allowed.CHECK_KEYS[kind], *allowed.KEYS_OF_EVERY_CHECK)
                checks.append(_entry(kind, self._options(options, (*where, position), keys)))
        return checks

    def _tools(self, given: Any, where: _Where) -> list[Any]:
        entries = self._offer.tools
        # Any tool without options of its own can stand for the operator's, to read an entry by.
        kinds = {name: Calculator if entries[name] else TOOLS[name] for name in entries}
        tools: list[Any] = []
        for position, entry in enumerate(as_list(given)):
            found = self._split(entry, (*where, position), kinds, "tool")
            if found is None:
                continue
            name, options = found
            own_keys = () if entries[name] else allowed.TOOL_KEYS.get(name, ())
            keys = (*own_keys, *allowed.KEYS_OF_EVERY_TOOL)
            options = self._options(options, (*where, position), keys)
            if not entries[name]:
                tools.append(_entry(name, options))
            elif tool := self._own_tools.get(name):
                approval = tool.approval or bool(options.get("approval"))
                tools.append(tool.model_copy(update={"approval": approval}))
            else:
                tools.append(_entry(Calculator.key, options))
        return tools

    def _strategy(self, given: Any, where: _Where) -> Any:
        kinds = {key: STRATEGIES[key] for key in allowed.STRATEGY_KEYS}
        found = self._split(given, where, kinds, "strategy")
        if found is None:
            return None
        kind, options = found
        return _entry(kind, self._options(options, where, allowed.STRATEGY_KEYS[kind]))

    def _models(self, given: Any, where: _Where) -> list[Any]:
        offered = self._offer.models_by_name
        return [self._look_up(name, where, offered, "model") for name in as_list(given)]

    def _folder(self, name: Any, where: _Where) -> Any:
        return self._look_up(name, where, self._offer.folders, "folder")

    def _folders(self, given: Any, where: _Where) -> list[Any]:
        return [self._folder(name, where) for name in as_list(given)]

    def _hub_agent(self, handle: Any, where: _Where) -> Any:
        return self._look_up(handle, where, {each: each for each in self._offer.agents}, "agent")

    def _stock_validator(self, handle: Any, where: _Where) -> Any:
        return handle if handle == STOCK_VALIDATOR else self._hub_agent(handle, where)

    def _validator(self, given: Any, where: _Where) -> Any:
        return given if isinstance(given, str) else self._options(given, where, ("hub",))

    def _schema(self, given: Any, where: _Where) -> Any:
        if not isinstance(given, Mapping):
            self._refuse(where, "Write the JSON Schema out here. A file cannot be named.")
        return given

    def _split(
        self, entry: Any, where: _Where, kinds: Mapping[str, type[Options]], noun: str
    ) -> tuple[str, dict[str, Any]] | None:
        try:
            kind, options, _is_nested = split_entry(entry, kinds, noun)
        except ValueError as error:
            inner = error.where if isinstance(error, NestedProblem) else ()
            self._refuse((*where, *inner), str(error).replace("Unknown", "This hub offers no"))
            return None
        return kind, options

    def _look_up(self, name: Any, where: _Where, offered: Mapping[str, Any], noun: str) -> Any:
        if isinstance(name, str) and name in offered:
            return offered[name]
        remedy = f"It offers {', '.join(offered)}." if offered else "Ask its operator for one."
        self._refuse(where, f"This hub offers no {noun} {name!r:.60}. {remedy}")
        return None

    def _mapping(self, given: Any, where: _Where) -> dict[str, Any]:
        if isinstance(given, Mapping):
            return {str(key): value for key, value in given.items()}
        if given is not None:
            self._refuse(where, f"Cannot use {given!r:.60} here. Write `KEY: VALUE` lines.")
        return {}

    def _refuse(self, where: _Where, message: str) -> None:
        self.problems.append(Problem(where, message))


def _entry(kind: str, options: dict[str, Any]) -> dict[str, Any]:
    """Write an entry in the one form in which no value can be taken for anything but its option."""
    return {kind: None, **options}
