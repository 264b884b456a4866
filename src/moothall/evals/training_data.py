"""Rooms as training data: chats in OpenAI's format, and preference pairs in TRL's."""

import json
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from moothall.client.artifacts import fetch_artifacts, fetch_inputs
from moothall.evals import history
from moothall.formats.documents.extract import input_texts
from moothall.formats.text import completion_text
from moothall.privacy.detection.kinds import RedactionKind
from moothall.privacy.redactor import Redactor
from moothall.privacy.vault import NullVault
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry, Event
from moothall.protocol.work.board import GOAL
from moothall.protocol.work.content import Completion
from moothall.rules.fold import apply, replay
from moothall.rules.gate.checks import question_for
from moothall.rules.state.room import Room

Example = dict[str, Any]
_PAGE = 500


def build_one_way_redactor(kinds: Sequence[RedactionKind]) -> Redactor:
    return Redactor(kinds, NullVault())


async def list_delivered_rooms(hub: Link, team: str | None) -> list[str]:
    """Oldest first, without child rooms."""
    rooms, before = list[str](), None
    wanted = requests.ListRooms(status="delivered", limit=_PAGE)
    while page := await hub.request(wanted.model_copy(update={"before": before})):
        rooms += [r.room for r in page if not (r.parent or r.erased) and team in (None, r.team)]
        before = page[-1].room
    return rooms[::-1]


async def chat_examples(hub: Link, events: list[Event]) -> AsyncIterator[Example]:
    """The team as one assistant: its uses of tools, its questions, and the answer that passed."""
    state = replay(events)
    passed = state.goal.result if state.status == "delivered" else None
    if passed and (answer := await _text(hub, events[0].room, passed.content)):
        opening = await _opening(hub, events, state.asked.goal, state.asked.instruction)
        yield {"messages": [*opening, *await _steps(hub, events), _said("assistant", answer)]}


async def preference_examples(hub: Link, events: list[Event]) -> AsyncIterator[Example]:
    """Each draft that a check rejected, beside the one that then passed in its place."""
    for pair in _pairs(events):
        chosen, rejected = [await _text(hub, events[0].room, each) for each in pair.drafts]
        if chosen and rejected and chosen != rejected:
            opening = await _opening(hub, events, pair.question, pair.instruction)
            yield {
                "prompt": [*opening, *await _steps(hub, events[: pair.seq])],
                "chosen": [_said("assistant", chosen)],
                "rejected": [_said("assistant", rejected)],
            }
    for child in replay(events).children:
        if below := await history.readable(hub, child):
            async for example in preference_examples(hub, below):
                yield example


async def _steps(hub: Link, events: list[Event]) -> list[Example]:
    """The asker's replies, and the uses of tools by all work that was not turned down."""
    whole = [event async for event in history.with_children(hub, events)]
    uses = {(event.room, event.seq): use for event, use in history.uses_in(_fruitful(whole))}
    messages: list[Example] = []
    for event in whole:
        if (use := uses.get((event.room, event.seq))) and use.observation:
            function = {"name": use.intent.tool, "arguments": use.intent.arguments}
            call = {
                "id": f"call_{len(messages) // 2 + 1}",
                "type": "function",
                "function": function,
            }
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append(
                {**_said("tool", use.observation.full_text), "tool_call_id": call["id"]}
            )
        elif event.room == events[0].room and isinstance(event.fact, facts.Replied):
            asked = _question(events, event.fact)
            if not asked.approvers:
                messages += [_said("assistant", asked.text), _said("user", event.fact.text)]
    return messages


def _fruitful(events: list[Event]) -> Iterator[Event]:
    works = {
        (e.room, e.fact.draft): e.fact.work for e in events if isinstance(e.fact, facts.Drafted)
    }
    rejected = {
        (e.room, works[e.room, e.fact.draft]) for e in events if isinstance(e.fact, facts.Rejected)
    }
    endings = {e.room: e.fact.status for e in events if isinstance(e.fact, facts.Ended)}
    for event in events:
        is_sound = event.room == events[0].room or endings.get(event.room) == "delivered"
        if is_sound and (event.room, getattr(event.fact, "work", None)) not in rejected:
            yield event


async def format_example(example: Example, redactor: Redactor) -> str:
    """Arguments become text only now, since an escape in them could hide what is to be redacted."""
    example = json.loads(json.dumps(example))  # examples may share their messages
    redactor.finder.scan_data(
        example
    )  # a secret may stand alone before the words that give it away
    for message in (message for messages in example.values() for message in messages):
        message["content"] = await redactor.redact(message["content"])
        for call in message.get("tool_calls", ()):
            arguments = await redactor.redact(call["function"]["arguments"])
            call["function"]["arguments"] = json.dumps(arguments, ensure_ascii=False)
    return json.dumps(example)


class _Pair(NamedTuple):
    question: str
    instruction: str
    seq: int
    drafts: tuple[Completion, Completion]
    """The one that passed, and one that did not."""


def _pairs(events: list[Event]) -> Iterator[_Pair]:
    room: Room | None = None
    failed: dict[tuple[str, str, str], list[Completion]] = {}
    for event in events:
        fact = event.fact
        assert fact is not None
        if room and isinstance(fact, facts.Rejected | facts.Passed):
            task = room.tasks[fact.task]
            if task.pending_draft and not task.pending_draft.message:
                place = (task.name, task.step, question := question_for(room, task))
                if any(verdict.outcome == "reject" for verdict in task.verdicts):
                    failed.setdefault(place, []).append(task.pending_draft.content)
                elif isinstance(fact, facts.Passed):
                    instruction = room.asked.instruction if task.name == GOAL else ""
                    for worse in failed.pop(place, ()):
                        yield _Pair(question, instruction, event.seq, (fact.content, worse))
        room = apply(room, Entry(event.actor, fact, event.audience), event.time)


async def _opening(hub: Link, events: list[Event], request: str, system: str) -> list[Example]:
    known = [event.fact for event in events]
    shown = [fact for fact in known if isinstance(fact, facts.Given) and not fact.hidden]
    texts = input_texts(await fetch_inputs(hub, events[0].room, shown))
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


async def _text(hub: Link, room: str, content: Completion) -> str:
    return completion_text(
        replace(content, artifacts=tuple(await fetch_artifacts(hub, room, content.artifacts)))
    )


def _said(role: str, text: str) -> Example:
    return {"role": role, "content": text}
