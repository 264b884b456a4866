"""Rooms as training data: chats in OpenAI's format, and preference pairs in TRL's."""

import json
import secrets
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from moothall.client.crew import fetch_inputs
from moothall.evals import history
from moothall.privacy.kinds import Kind
from moothall.privacy.redactor import Original, Redactor
from moothall.protocol import facts, link
from moothall.protocol.board import GOAL
from moothall.protocol.content import Completion
from moothall.protocol.events import Entry, Event
from moothall.reading.office import readable
from moothall.rules import gate
from moothall.rules.fold import apply, replay
from moothall.rules.state import Room

Example = dict[str, Any]
_PAGE = 500


class _Forgetful:
    """Placeholders that stand for the same thing throughout an export, and lead nobody back."""

    def __init__(self) -> None:
        self.key = secrets.token_bytes(32)

    def keep(self, scope: str, originals: Mapping[str, Original]) -> None:
        pass

    def find(self, scope: str, codes: Sequence[str]) -> dict[str, Original]:
        return {}


def one_way(kinds: Sequence[Kind]) -> Redactor:
    return Redactor(kinds, _Forgetful())


async def delivered(hub: link.Link, team: str | None) -> list[str]:
    """Oldest first, without child rooms."""
    rooms, before = list[str](), None
    wanted = link.ListRooms(status="delivered", limit=_PAGE)
    while page := await hub.request(wanted.model_copy(update={"before": before})):
        rooms += [r.room for r in page if not (r.parent or r.erased) and team in (None, r.team)]
        before = page[-1].room
    return rooms[::-1]


async def chats(hub: link.Link, events: list[Event]) -> AsyncIterator[Example]:
    """The team as one assistant: its uses of tools, its questions, and the answer that passed."""
    state = replay(events)
    if state.status != "delivered" or state.goal.result is None:
        return
    messages, numbers = (
        await _opening(hub, events, state.asked.goal, state.asked.instruction),
        count(1),
    )
    whole = [event async for event in history.with_children(hub, events)]
    uses = {(event.room, event.seq): use for event, use in history.uses_in(whole)}
    for event in whole:
        if (use := uses.get((event.room, event.seq))) and use.observation:
            id_, function = f"call_{next(numbers)}", use.intent.model_dump(include={"arguments"})
            call = {
                "id": id_,
                "type": "function",
                "function": {"name": use.intent.tool, **function},
            }
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({**_said("tool", use.observation.in_full), "tool_call_id": id_})
        elif event.room == events[0].room and isinstance(event.fact, facts.Replied):
            asked = _question(events, event.fact)
            if not asked.approvers:
                messages += [_said("assistant", asked.text), _said("user", event.fact.text)]
    if answer := _text(state.goal.result.content):
        yield {"messages": [*messages, _said("assistant", answer)]}


async def preferences(hub: link.Link, events: list[Event]) -> AsyncIterator[Example]:
    """Each draft that a check rejected, beside the one that then passed in its place."""
    for question, instruction, chosen, rejected in _pairs(events):
        yield {
            "prompt": await _opening(hub, events, question, instruction),
            "chosen": [_said("assistant", chosen)],
            "rejected": [_said("assistant", rejected)],
        }
    for child in replay(events).children:
        if below := await history.readable(hub, child):
            async for example in preferences(hub, below):
                yield example


def as_line(example: Example, redactor: Redactor) -> str:
    """Arguments become text only now, since an escape in them could hide what is to be redacted."""
    clean = {key: [_redacted(m, redactor) for m in messages] for key, messages in example.items()}
    return json.dumps(clean)


def _redacted(message: Example, redactor: Redactor) -> Example:
    message = {**message, "content": redactor.data(message["content"])}
    for call in message.get("tool_calls", ()):
        arguments = redactor.data(call["function"]["arguments"])
        call["function"]["arguments"] = json.dumps(arguments, ensure_ascii=False)
    return message


def _pairs(events: list[Event]) -> Iterator[tuple[str, str, str, str]]:
    room: Room | None = None
    failed: dict[tuple[str, str, str], dict[str, None]] = {}
    for event in events:
        assert event.fact is not None
        if room and isinstance(fact := event.fact, facts.Rejected | facts.Passed):
            task = room.tasks[fact.task]
            assert task.held is not None
            question, text = gate.question(room, task), _text(task.held.content)
            place, outcomes = (task.name, task.step, question), {v.outcome for v in task.verdicts}
            if task.held.message or not text:
                pass
            elif "reject" in outcomes:
                failed.setdefault(place, {})[text] = None
            elif isinstance(fact, facts.Passed):
                instruction = room.asked.instruction if task.name == GOAL else ""
                worse = (each for each in failed.pop(place, ()) if each != text)
                yield from ((question, instruction, text, each) for each in worse)
        room = apply(room, Entry(event.actor, event.fact, event.audience), event.time)


async def _opening(hub: link.Link, events: list[Event], request: str, system: str) -> list[Example]:
    known = [event.fact for event in events]
    shown = [fact for fact in known if isinstance(fact, facts.Given) and not fact.hidden]
    texts = readable(await fetch_inputs(hub, events[0].room, shown))
    data = next(fact.data for fact in known if isinstance(fact, facts.Asked))
    materials = [f"{name}:\n{text.strip()}" for name, text in texts.items()]
    materials += [f"Data:\n{json.dumps(data, ensure_ascii=False)}"] * (data is not None)
    earlier = [
        _said("assistant" if message.kind in ("answer", "question") else "user", message.text)
        for fact in known
        if isinstance(fact, facts.Recalled)
        for message in fact.messages
        if message.kind in ("goal", "answer", "question", "reply") and not message.task
    ]
    asked = _said("user", "\n\n".join([*materials, request]))
    return [*([_said("system", system)] if system else []), *earlier, asked]


def _question(events: list[Event], reply: facts.Replied) -> facts.Questioned:
    asked = (event.fact for event in events if isinstance(event.fact, facts.Questioned))
    return next(each for each in asked if each.question == reply.question)


def _text(content: Completion) -> str:
    data = "" if content.data is None else json.dumps(content.data, ensure_ascii=False)
    return content.text or data


def _said(role: str, text: str) -> Example:
    return {"role": role, "content": text}
