"""Export rooms as training data: chats in OpenAI's format, and preference pairs in TRL's."""

import json
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from moothall.client.artifacts import fetch_artifacts, fetch_inputs
from moothall.client.room_log import RoomLog, tool_uses_in, walk_events
from moothall.formats.documents.extract import input_texts
from moothall.formats.text import completion_text
from moothall.privacy.detection.kinds import RedactionKind
from moothall.privacy.redactor import Redactor
from moothall.privacy.vault import NullVault
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry, Event
from moothall.protocol.values import json_text
from moothall.protocol.work.board import GOAL
from moothall.protocol.work.content import Completion
from moothall.protocol.work.tool_uses import PAGING_TOOLS, Use
from moothall.rules.fold import apply
from moothall.rules.gate.checks import question_for
from moothall.rules.state.room import Room

ChatMessage = dict[str, Any]
Example = dict[str, list[ChatMessage]]
_PAGE_SIZE = 500
_ROLES = {"goal": "user", "reply": "user", "answer": "assistant", "question": "assistant"}
"""For the kinds of message between an asker and a team. Talk between members is left out."""


def build_one_way_redactor(kinds: Sequence[RedactionKind]) -> Redactor:
    """Return a redactor that keeps no originals, so that nothing can restore them."""
    return Redactor(kinds, NullVault())


async def list_delivered_rooms(hub: Link, team: str | None) -> list[str]:
    """Return the rooms that delivered, oldest first, without child rooms and erased ones."""
    rooms: list[str] = []
    request = requests.ListRooms(status="delivered", limit=_PAGE_SIZE)
    while page := await hub.request(request):
        usable = (summary for summary in page if not (summary.parent or summary.erased))
        rooms += [summary.room for summary in usable if team in (None, summary.team)]
        request = request.model_copy(update={"before": page[-1].room})
    return rooms[::-1]


async def chat_examples(hub: Link, log: RoomLog) -> AsyncIterator[Example]:
    """Yield a delivered room as one chat, in which the whole team is the assistant."""
    state = log.state
    if state.status != "delivered" or not state.goal.result:
        return
    if answer := await _fetch_text(hub, log.room, state.goal.result.content):
        opening = await _opening_messages(hub, log, state.asked.goal, state.asked.instruction)
        steps = await _step_messages(hub, log.events)
        yield {"messages": [*opening, *steps, _message("assistant", answer)]}


async def preference_examples(hub: Link, log: RoomLog) -> AsyncIterator[Example]:
    """Yield each rejected draft beside the one that passed in its place, in child rooms too."""
    by_room: dict[str, list[Event]] = {}
    async for event in walk_events(hub, log.events):
        by_room.setdefault(event.room, []).append(event)
    for room, events in by_room.items():
        for pair in _find_pairs(events):
            chosen = await _fetch_text(hub, room, pair.passed)
            rejected = await _fetch_text(hub, room, pair.rejected)
            if chosen and rejected and chosen != rejected:
                own_log = RoomLog(room, events)
                opening = await _opening_messages(hub, own_log, pair.question, pair.instruction)
                yield {
                    "prompt": [*opening, *await _step_messages(hub, events[: pair.seq])],
                    "chosen": [_message("assistant", chosen)],
                    "rejected": [_message("assistant", rejected)],
                }


async def format_example(example: Example, redactor: Redactor) -> str:
    """Return an example as one redacted line of JSON."""
    example = json.loads(json.dumps(example))  # a copy, since examples may share their messages
    # A secret may stand alone before the words that give it away.
    redactor.finder.scan_data(example)
    for message in (message for messages in example.values() for message in messages):
        message["content"] = await redactor.redact(message["content"])
        for call in message.get("tool_calls", ()):
            # Arguments become text only now, since an escape could hide what is to be redacted.
            arguments = await redactor.redact(call["function"]["arguments"])
            call["function"]["arguments"] = json_text(arguments)
    return json.dumps(example)


class _Pair(NamedTuple):
    question: str
    instruction: str
    seq: int
    """The event at which the better draft passed."""
    passed: Completion
    rejected: Completion


def _find_pairs(events: list[Event]) -> Iterator[_Pair]:
    """Pair each draft that a check rejected with the next that passed for the same question."""
    room: Room | None = None
    rejected: dict[tuple[str, str, str], list[Completion]] = {}
    for event in events:
        fact = event.fact
        assert fact is not None
        if room and isinstance(fact, facts.Rejected | facts.Passed):
            task = room.tasks[fact.task]
            if task.pending_draft and not task.pending_draft.message:
                question = question_for(room, task)
                place = (task.name, task.step, question)
                if any(verdict.outcome == "reject" for verdict in task.verdicts):
                    rejected.setdefault(place, []).append(task.pending_draft.content)
                elif isinstance(fact, facts.Passed):
                    instruction = room.asked.instruction if task.name == GOAL else ""
                    for worse in rejected.pop(place, ()):
                        yield _Pair(question, instruction, event.seq, fact.content, worse)
        room = apply(room, Entry(event.actor, fact, event.audience), event.time)


async def _opening_messages(
    hub: Link, log: RoomLog, request: str, instruction: str
) -> list[ChatMessage]:
    """Return the instruction, any earlier conversation, and the request with its visible inputs."""
    logged = [event.fact for event in log.events]
    messages = [_message("system", instruction)] if instruction else []
    for fact in logged:
        if isinstance(fact, facts.Recalled):
            earlier = (each for each in fact.messages if each.kind in _ROLES and not each.task)
            messages += [_message(_ROLES[each.kind], each.text) for each in earlier]

    visible = [fact for fact in logged if isinstance(fact, facts.Given) and not fact.hidden]
    texts = input_texts(await fetch_inputs(hub, log.room, visible))
    materials = [f"{name}:\n{text.strip()}" for name, text in texts.items()]
    data = next(fact.data for fact in logged if isinstance(fact, facts.Asked))
    if data is not None:
        materials.append(f"Data:\n{json_text(data)}")
    return [*messages, _message("user", "\n\n".join([*materials, request]))]


async def _step_messages(hub: Link, events: list[Event]) -> list[ChatMessage]:
    """Return the questions with the asker's replies, and the tool calls of accepted work."""
    room = events[0].room
    with_children = [event async for event in walk_events(hub, events)]
    uses = {
        (event.room, event.seq): use
        for event, use in tool_uses_in(_without_failed_work(with_children))
        if use.intent.tool not in PAGING_TOOLS
    }
    questions = {e.fact.question: e.fact for e in events if isinstance(e.fact, facts.Questioned)}
    messages: list[ChatMessage] = []
    for event in with_children:
        if use := uses.get((event.room, event.seq)):
            messages += _tool_messages(use, call_id=f"call_{len(messages) // 2 + 1}")
        elif event.room == room and isinstance(event.fact, facts.Replied):
            asked = questions[event.fact.question]
            if not asked.approvers:
                messages += [_message("assistant", asked.text), _message("user", event.fact.text)]
    return messages


def _without_failed_work(events: list[Event]) -> Iterator[Event]:
    """Leave out the work behind rejected drafts, and child rooms that delivered nothing."""
    work_of_draft: dict[tuple[str, int], int | None] = {}
    rejected_work = set()
    usable_rooms = {events[0].room: True}
    for event in events:
        match fact := event.fact:
            case facts.Drafted():
                work_of_draft[event.room, fact.draft] = fact.work
            case facts.Rejected():
                rejected_work.add((event.room, work_of_draft[event.room, fact.draft]))
            case facts.Ended() if event.room != events[0].room:
                usable_rooms[event.room] = fact.status == "delivered"
    for event in events:
        work = getattr(event.fact, "work", None)
        if usable_rooms.get(event.room) and (event.room, work) not in rejected_work:
            yield event


def _tool_messages(use: Use, call_id: str) -> list[ChatMessage]:
    assert use.observation is not None
    function = {"name": use.intent.tool, "arguments": use.intent.arguments}
    call = {"id": call_id, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": use.observation.full_text, "tool_call_id": call_id},
    ]


async def _fetch_text(hub: Link, room: str, content: Completion) -> str:
    """Return a draft's text together with its data and its text files."""
    artifacts = await fetch_artifacts(hub, room, content.artifacts)
    return completion_text(replace(content, artifacts=tuple(artifacts)))


def _message(role: str, text: str) -> ChatMessage:
    return {"role": role, "content": text}
