"""An agent's tools at one piece of work: each use is approved, recorded, and made once."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from moothall.errors import (
    BudgetSpent,
    Refusal,
    SetupError,
    StoreError,
    describe_error,
    suggest_name,
)
from moothall.protocol import requests
from moothall.protocol.values import Json, digest_of
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.tool_uses import PAGING_TOOLS, Observation, Source, ToolIntent, Use
from moothall.runtime.approval import is_yes
from moothall.runtime.work import AwaitingReply, Work
from moothall.runtime.worker import fetch_artifacts
from moothall.telemetry import traces
from moothall.threads import run_in_thread
from moothall.tools.core.tool import Action, Tool, ToolError, call_and_observe, failed_observation

log = logging.getLogger("moothall")

PAGE_CHARACTERS = 8000
"""Characters of an outcome that a model sees at a time."""


class _Held(NamedTuple):
    action: Action
    approval: bool = False
    sees_originals: bool = False
    syntax: str = "txt"


@dataclass
class _LongOutcome:
    """One that is shown a page at a time."""

    tool: str
    text: str
    read_to: int


async def _actions_of(tool: Tool, work: Work) -> Sequence[Action]:
    """One that gets originals in its arguments must find them in the room's files too."""
    actions = await tool.actions(work)
    held = {file.digest for action in actions for file in action.queried_files}
    if not (held and tool.needs_originals and work.context.redactor):
        return actions
    files = [
        await work.context.restorer.restore_file(f) if f.digest in held else f
        for f in work.artifacts
    ]
    seeing = await tool.actions(replace(work, artifacts=files))
    for action, blind in zip(seeing, actions, strict=True):
        action.queried_files = blind.queried_files  # as the room knows them
    return seeing


def _spelt(intent: ToolIntent) -> str:
    return f"{intent.tool}({json.dumps(intent.arguments, ensure_ascii=False)})"


@dataclass(frozen=True)
class ToolOutcome:
    """A use of a tool, as the model is told of it."""

    tool: str
    arguments: Json
    text: str
    failed: bool
    files: tuple[str, ...]
    sources: tuple[Source, ...]
    raw_text: str
    """The outcome itself, uncut and without our remarks."""

    def __str__(self) -> str:
        if isinstance(self.arguments, dict) and self.arguments.keys() == {"code"}:
            return f"You ran:\n```\n{self.arguments['code']}\n```\nIt gave this data:\n{self.text}"
        arguments = json.dumps(self.arguments, ensure_ascii=False)
        return f"You used {self.tool}({arguments}). It gave this data:\n{self.text}"


class Toolbox:
    def __init__(
        self, work: Work, held: dict[str, _Held], most_offered: int, most_shown: int
    ) -> None:
        self._work, self._held = work, held
        self._most, self._most_shown = most_offered, min(most_shown, PAGE_CHARACTERS)
        self._offered = list(held)
        self._uses = {use.intent.key: use for use in work.brief.uses}
        self._made: Counter[str] = Counter()
        self._long: list[_LongOutcome] = []
        self.shown_uses: set[str] = set()
        """The uses that the model's present conversation shows."""
        self.files: dict[str, Artifact] = {}
        """What the uses have made."""

    @classmethod
    async def open(
        cls, work: Work, tools: Sequence[Tool], most_offered: int, most_shown: int
    ) -> Self:
        held: dict[str, _Held] = {}
        for tool in tools:
            for action in await _actions_of(tool, work):
                new = _Held(action, tool.approval, tool.needs_originals, tool.syntax)
                if action.name in PAGING_TOOLS:
                    raise SetupError(f"Moothall has its own tool {action.name}. Rename yours.")
                if held.setdefault(action.name, new) is not new:
                    raise SetupError(f"Two tools are named {action.name}. Remove or rename one.")
        toolbox = cls(work, held, most_offered, most_shown)
        await toolbox._recover_files()
        if len(held) > most_offered:
            toolbox._offered = await toolbox._best_for(
                f"{work.prompt:.1000} {work.instruction:.300}"
            )
            toolbox._add(toolbox.find_tools)
        return toolbox

    @property
    def offered(self) -> list[Action]:
        return [self._held[name].action for name in self._offered]

    @property
    def queried_digests(self) -> frozenset[str]:
        """The digests of the files that are read through a tool."""
        return frozenset(
            file.digest for held in self._held.values() for file in held.action.queried_files
        )

    @property
    def unseen(self) -> list[str]:
        """The files that the model has at most queried, and the outcomes it has not read out."""
        done = [u.intent for u in self._uses.values() if u.observation and not u.observation.failed]
        used = {intent.tool for intent in done}
        queried_by: dict[str, list[str]] = {}
        for name, held in self._held.items():
            for file in held.action.queried_files:
                queried_by.setdefault(file.name, []).extend({name} & used)
        notes = [
            f"{file}, except through {' and '.join(tools)}" if tools else file
            for file, tools in queried_by.items()
        ]
        for outcome in self._long:
            if outcome.read_to < len(outcome.text):
                notes.append(f"a part of what {outcome.tool} gave")
        return notes

    @property
    def source_names(self) -> tuple[str, ...]:
        seen = (use.observation for use in self._uses.values() if use.observation)
        return tuple(dict.fromkeys(source.name for each in seen for source in each.sources))

    @property
    def recap(self) -> list[str]:
        """This work's uses that the model would otherwise not know of, and might make again."""
        return [
            f"Earlier you used {_spelt(use.intent):.500}. "
            + (f"It gave this data:\n{seen.full_text:.1000}" if seen else "It was interrupted.")
            for key, use in self._uses.items()
            for seen in [use.observation]
            if key not in self.shown_uses
        ]

    async def use(self, name: str, arguments: Json) -> ToolOutcome:
        """A use is known by what it is, and by how often it has come."""
        self._made[what := digest_of([self._work.key, name, arguments])[:24]] += 1
        self.shown_uses.add(key := f"{what}-{self._made[what]}")
        earlier = self._uses.get(key)
        if earlier and earlier.observation and name != self.find_tools.__name__:
            return self._used(earlier.intent, earlier.observation)
        tries = earlier.intent.tries + 1 if earlier else 1
        seen = await self._make(
            intent := ToolIntent(key=key, tool=name, arguments=arguments, tries=tries)
        )
        self._uses[key] = Use(intent=intent, observation=seen)
        self._keep(name, seen.artifacts)
        return self._used(intent, seen)

    async def find_tools(self, need: str) -> str:
        """You see only some of your tools. Say what you need, and those that fit are added."""
        found = await self._best_for(need)
        self._offered = list(dict.fromkeys([*self._offered, *found]))
        return f"You can now use: {', '.join(found)}."

    def read_more(self, outcome: int, start: int) -> str:
        """Read on in an outcome that was cut, from the character `start`."""
        if not 0 < outcome <= len(self._long):
            raise ValueError(f"There is no outcome {outcome} that was cut.")
        long = self._long[outcome - 1]
        end = max(start, 0) + self._most_shown
        if start <= long.read_to:
            long.read_to = max(long.read_to, end)
        return long.text[max(start, 0) : end]

    async def _recover_files(self) -> None:
        """Those of this work's earlier uses, and those that tools made for a rejected draft."""
        work, last = self._work, self._work.brief.rejections[-1:]
        for draft in (rejection.content for rejection in last):
            with suppress(Refusal):  # it was another's draft
                files = await fetch_artifacts(work.context.client.hub, work.room, draft.artifacts)
                self.files = {
                    f.name: f for f in files if f.content.strip() not in draft.text.encode()
                }
        for use in self._uses.values():
            if seen := use.observation:
                self._keep(
                    use.intent.tool,
                    await fetch_artifacts(work.context.client.hub, work.room, seen.artifacts),
                )

    def _keep(self, tool: str, made: Sequence[Artifact]) -> None:
        if made and tool in self._held and self._held[tool].action.replaces_files:
            self.files = {}
        self.files |= {file.name: file for file in made}

    async def _make(self, intent: ToolIntent) -> Observation:
        hub, lease = self._work.context.client.hub, self._work.context.lease
        try:
            bound = await self._permitted(intent)
        except ValueError as refusal:
            bound, seen = None, failed_observation(intent.key, str(refusal))
        if forbidden := await hub.request(requests.Act(lease=lease, intent=intent)):
            return forbidden
        redactor = self._work.context.redactor
        try:
            if bound:
                about = {"tool.name": intent.tool, "tool.call.id": intent.key}
                with traces.operation_span("execute_tool", intent.tool, about):
                    seen = await call_and_observe(intent.key, bound)
        except AwaitingReply:
            paused = intent.model_copy(update={"tries": intent.tries + 1, "paused": True})
            await hub.request(requests.Act(lease=lease, intent=paused))
            raise
        except (StoreError, Refusal, BudgetSpent):
            raise
        except Exception as error:
            log.debug("The tool %s failed", intent.tool, exc_info=redactor is None)
            plain = type(error) in (ValueError, ToolError)
            seen = failed_observation(intent.key, str(error) if plain else describe_error(error))
        if redactor:
            seen = await redactor.redact(seen)
        blobs = tuple(file.content for file in seen.artifacts)
        await hub.request(requests.Observe(lease=lease, observation=seen, blobs=blobs))
        return seen

    async def _permitted(self, intent: ToolIntent) -> Callable[..., Any]:
        """Only the asker's own reply permits a use. Nothing that a model or a tool writes does."""
        if (held := self._held.get(intent.tool)) is None:
            raise ValueError(
                f"There is no tool {intent.tool:.64}. {suggest_name(intent.tool, self._held)}"
            )
        if not isinstance(intent.arguments, dict):
            raise ValueError(
                f"The arguments must be one JSON object, not: {intent.arguments!s:.400}"
            )
        arguments = intent.arguments
        if held.sees_originals:
            arguments = await self._work.context.restorer.restore(arguments, held.syntax)
        bound, ask = held.action.bind(self._work, arguments), self._work.context.ask
        if held.approval:
            question = f"May I use {_spelt(intent)}? Reply yes, or say why not."
            if not is_yes(reply := ask(question, intent.key)):
                raise ValueError(f"The asker did not approve, and said: {reply}")
        unfinished = (use.intent for use in self._uses.values() if use.observation is None)
        doubts = [i for i in unfinished if i.tool == intent.tool and not i.paused]
        if doubts and not held.action.idempotent:
            question = (
                f"I was interrupted during {_spelt(doubts[-1])}, so it may or may not have taken "
                f"effect. Reply yes to have {_spelt(intent)} run, or else say what happened."
            )
            if not is_yes(reply := ask(question, f"{intent.key}/{intent.tries}")):
                raise ValueError(
                    f"It was interrupted, and is not run again. The asker says: {reply}"
                )
        return bound

    def _used(self, intent: ToolIntent, seen: Observation) -> ToolOutcome:
        text, most = seen.full_text, self._most_shown
        if len(text) > most:
            self._long.append(_LongOutcome(intent.tool, text, read_to=most))
            self._add(self.read_more)
            text = (
                f"{text[:most]}\n[Cut here, of {len(text)} characters. For the rest, use "
                f"read_more(outcome={len(self._long)}, start={most}).]"
            )
        names = tuple(file.name for file in seen.artifacts)
        saved = f"It saved: {', '.join(names)}." if names else ""
        shown = "\n".join(filter(None, ("Error:" * seen.failed, text, saved))) or "Done."
        return ToolOutcome(
            intent.tool, intent.arguments, shown, seen.failed, names, seen.sources, seen.text
        )

    def _add(self, function: Callable[..., Any]) -> None:
        if (action := Action(function, idempotent=True)).name not in self._held:
            self._held[action.name] = _Held(action)
            self._offered.append(action.name)

    async def _best_for(self, need: str) -> list[str]:
        from moothall.search.shortlist import shortlist

        about = {name: held.action.description for name, held in self._held.items()}
        about.pop(self.find_tools.__name__, None)
        return await run_in_thread(shortlist, about, need, self._most)
