"""An agent's tools at one piece of work: each use is approved, recorded, and made once."""

import json
import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

from moothall.client.approval import is_yes
from moothall.client.crew import fetch
from moothall.client.work import Work
from moothall.errors import BudgetSpent, Refusal, SetupError, StoreError, choices, describe
from moothall.protocol import link
from moothall.protocol.content import Artifact, Completion
from moothall.protocol.uses import Intent, Observation
from moothall.protocol.values import Json, digest_of
from moothall.reading.text import shorten
from moothall.threads import in_thread
from moothall.tools.tool import Action, Tool, outcome_of

log = logging.getLogger("moothall")

SHOWN = 8000
"""Characters of an outcome that a model sees at a time."""
_MOST_KEPT = 1_000_000


class _Held(NamedTuple):
    action: Action
    approval: bool = False


class Toolbox:
    def __init__(self, work: Work, held: dict[str, _Held], most_offered: int) -> None:
        self._work, self._held, self._most = work, held, most_offered
        self._offered = list(held)
        self._long: list[str] = []
        self.files: dict[str, Artifact] = {}
        """What the uses have made."""

    @classmethod
    async def open(cls, work: Work, tools: Sequence[Tool], most_offered: int) -> Self:
        held: dict[str, _Held] = {}
        for tool in tools:
            for action in await tool.actions(work):
                if held.setdefault(action.name, _Held(action, tool.approval)).action is not action:
                    raise SetupError(f"Two tools are named {action.name}. Remove or rename one.")
        toolbox = cls(work, held, most_offered)
        if len(held) > most_offered:
            toolbox._offered = await toolbox._best_for(
                f"{work.prompt:.1000} {work.instruction:.300}"
            )
            toolbox._add(toolbox.find_tools)
        return toolbox

    @property
    def offered(self) -> list[Action]:
        return [self._held[name].action for name in self._offered]

    async def use(self, place: str, name: str, arguments: Json) -> str:
        """What the model is shown. `place` tells this use from the work's others."""
        key = digest_of([self._work.key, place, name, arguments])[:24]
        earlier = next((use for use in self._work.brief.uses if use.intent.key == key), None)
        if earlier and earlier.observation and name != self.find_tools.__name__:
            seen = earlier.observation
            files = await fetch(self._work.line.client.hub, self._work.room, seen.artifacts)
        else:
            tries = earlier.intent.tries if earlier else 0
            seen = await self._make(
                Intent(key=key, tool=name, arguments=arguments, tries=tries + 1)
            )
            files = list(seen.artifacts)
        self.files |= {file.name: file for file in files}
        return self._shown(seen)

    async def find_tools(self, need: str) -> str:
        """You see only some of your tools. Say what you need, and those that fit are added."""
        found = await self._best_for(need)
        self._offered = list(dict.fromkeys([*self._offered, *found]))
        return f"You can now use: {', '.join(found)}."

    def read_more(self, outcome: int, start: int) -> str:
        """Read on in an outcome that was cut, from the character `start`."""
        if not 0 < outcome <= len(self._long):
            raise ValueError(f"There is no outcome {outcome} that was cut.")
        return self._long[outcome - 1][max(start, 0) :][:SHOWN]

    async def _make(self, intent: Intent) -> Observation:
        hub, lease = self._work.line.client.hub, self._work.line.lease
        try:
            bound = self._permitted(intent)
        except ValueError as refusal:
            bound, outcome, failed = None, Completion(str(refusal)), True
        await hub.request(link.Act(lease=lease, intent=intent))
        try:
            if bound:
                outcome, failed = await outcome_of(bound), False
        except (StoreError, Refusal, BudgetSpent):
            raise
        except Exception as error:
            log.debug("The tool %s failed", intent.tool, exc_info=True)
            plain = type(error) is ValueError
            outcome, failed = Completion(str(error) if plain else describe(error)), True
        text = outcome.text or ("" if outcome.data is None else json.dumps(outcome.data))
        text = shorten(text, _MOST_KEPT).encode(errors="replace").decode()
        seen = Observation(key=intent.key, text=text, artifacts=outcome.artifacts, failed=failed)
        blobs = tuple(file.content for file in outcome.artifacts)
        await hub.request(link.Observe(lease=lease, observation=seen, blobs=blobs))
        return seen

    def _permitted(self, intent: Intent) -> Callable[..., Any]:
        """Only the asker's own reply permits a use. Nothing that a model or a tool writes does."""
        if (held := self._held.get(intent.tool)) is None:
            raise ValueError(
                f"There is no tool {intent.tool:.64}. {choices(intent.tool, self._held)}"
            )
        if not isinstance(intent.arguments, dict):
            raise ValueError("The arguments must be one JSON object.")
        bound, ask = held.action.bind(self._work, intent.arguments), self._work.line.ask
        use = f"{intent.tool}({json.dumps(intent.arguments, ensure_ascii=False)})"
        if held.approval:
            question = f"May I use {use}? Reply yes, or say why not."
            if not is_yes(reply := ask(question, intent.key)):
                raise ValueError(f"The asker did not approve, and said: {reply}")
        if intent.tries > 1 and not held.action.idempotent:
            question = (
                f"I was interrupted during {use}, so it may or may not have taken effect. Reply "
                "yes to have it run again, or else say what happened."
            )
            if not is_yes(reply := ask(question, f"{intent.key}/{intent.tries}")):
                raise ValueError(
                    f"It was interrupted, and is not run again. The asker says: {reply}"
                )
        return bound

    def _shown(self, seen: Observation) -> str:
        text = seen.text
        if len(text) > SHOWN:
            self._long.append(text)
            self._add(self.read_more)
            text = (
                f"{text[:SHOWN]}\n[Cut here, of {len(text)} characters. For the rest, use "
                f"read_more(outcome={len(self._long)}, start={SHOWN}).]"
            )
        names = ", ".join(file.name for file in seen.artifacts)
        saved = names and f"It saved: {names}."
        return "\n".join(filter(None, ("Error:" * seen.failed, text, saved))) or "Done."

    def _add(self, function: Callable[..., Any]) -> None:
        if (action := Action(function, idempotent=True)).name not in self._held:
            self._held[action.name] = _Held(action)
            self._offered.append(action.name)

    async def _best_for(self, need: str) -> list[str]:
        from moothall.search.shortlist import shortlist

        about = {name: held.action.description for name, held in self._held.items()}
        about.pop(self.find_tools.__name__, None)
        return await in_thread(shortlist, about, need, self._most)
