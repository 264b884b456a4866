"""Recall an agent's memories for a piece of work, and store new ones when the room ends.

Only an answer that passed a check becomes a fact. A room is noted as pending before the agent works
in it, so what a crash interrupts is learnt by the next process.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

from moothall.errors import Refusal
from moothall.formats.text import shorten
from moothall.memory.store import Memory, MemoryStore, PendingRoom
from moothall.protocol import requests
from moothall.protocol.log.facts import FINAL_ENDINGS, Asked, Given
from moothall.protocol.team.charter import OUTPUT_CHECK
from moothall.protocol.values import Json, digest_of
from moothall.protocol.views.results import DraftRecord, Result
from moothall.runtime.work import Work
from moothall.search.embedder import embed_texts
from moothall.threads import run_in_thread

_MAX_TEXT_LENGTH = 4000
_MAX_QUERY_LENGTH = 1000
_MAX_INPUT_NAMES = 20


class AgentMemory:
    """An agent's long-term memory, for the length of one piece of work.

    With `shared`, what it learns is recalled for every asker. With `learns`, it also stores a
    lesson when a room ends on the rejection of its draft.
    """

    def __init__(self, work: Work, agent: str, *, shared: bool, learns: bool) -> None:
        self._context = work.context
        self._store = MemoryStore()
        self._shared = shared
        self._learns = learns
        self._request = work.goal if work.kind == "turn" else work.prompt
        brief = work.context.brief
        hub_key = work.context.client.welcome.public_key
        asker = "/".join(brief.askers)
        if work.context.resources.address:  # a name means one person only on one hub
            asker += f"@{hub_key[-12:]}"
        self._room = PendingRoom(hub_key, agent, work.room, brief.member, asker)

    async def recall(self, count: int) -> list[Memory]:
        """Return the memories that best fit the work, and arrange to learn from the room's end."""
        room = self._room
        client = self._context.client
        if client.is_first_time(f"recall of {room.agent}"):  # a crash may have left rooms pending
            for earlier in await run_in_thread(self._store.pending_rooms, room.hub, room.agent):
                await self._learn_from(earlier)
        await client.wait_for_deferred()
        await run_in_thread(self._store.add_pending, room)
        self._context.defer_until_stopped(room, partial(self._learn_from, room))
        query = self._request[:_MAX_QUERY_LENGTH]
        [vector] = await run_in_thread(embed_texts, [query])
        return await run_in_thread(self._store.recall, room.agent, room.asker, query, vector, count)

    async def log_recall(self, text: str, memories: Sequence[Memory]) -> None:
        """Log what was recalled, as a thought that is erased with the memories' own rooms."""
        rooms = tuple(sorted({memory.room for memory in memories if memory.room}))
        await self._context.record_thought(f"recall {digest_of(text)[:16]}", text, recalls=rooms)

    async def save_lesson(self, lesson: str) -> None:
        memory = self._build_memory(self._room, "lesson", self._request, lesson)
        await run_in_thread(self._store.learn, [memory], self._room)

    async def _learn_from(self, room: PendingRoom) -> None:
        """Store what the room teaches. One that has not ended for good stays pending."""
        hub = self._context.client.hub
        try:
            result = await hub.request(requests.ReadResult(room=room.room))
            if result.status not in FINAL_ENDINGS:
                return
            events = await hub.request(requests.ReadEvents(room=room.room, limit=1000))
        except Refusal as refusal:
            if refusal.code != "unknown":  # a room that is gone teaches nothing
                raise
        else:
            facts = [event.fact for event in events]
            goal = next((fact.goal for fact in facts if isinstance(fact, Asked)), "")
            inputs: list[Json] = [
                fact.name for fact in facts if isinstance(fact, Given) and not fact.hidden
            ]
            if memories := list(self._find_memories(room, goal, inputs[:_MAX_INPUT_NAMES], result)):
                await run_in_thread(self._store.learn, memories, room)
        await run_in_thread(self._store.remove_pending, room)

    def _find_memories(
        self, room: PendingRoom, goal: str, inputs: Json, result: Result
    ) -> Iterator[Memory]:
        """Yield a fact for each of the agent's checked answers, and perhaps a lesson."""

        def request_of(draft: DraftRecord) -> str:
            return result.tasks[draft.task].text if draft.task in result.tasks else goal

        own_drafts = [draft for draft in result.drafts if draft.author == room.member]
        for draft in own_drafts:
            kinds = _assurance(draft, result)
            if kinds and _is_final_answer(draft, result):
                fields: dict[str, Json] = {
                    "inputs": inputs,
                    "assurance": [*kinds],
                    "data": draft.data,
                }
                yield self._build_memory(room, "fact", request_of(draft), draft.text, **fields)
        if self._learns and own_drafts and own_drafts[-1].status == "rejected":
            last = own_drafts[-1]
            lesson = f"The answer {last.text!r:.300} was rejected: {last.feedback}"
            yield self._build_memory(room, "lesson", request_of(last), lesson)

    def _build_memory(
        self,
        room: PendingRoom,
        kind: Literal["fact", "lesson"],
        about: str,
        text: str,
        **fields: Json,
    ) -> Memory:
        return Memory.new(
            agent=room.agent,
            asker=room.asker,
            shared=self._shared,
            kind=kind,
            about=shorten(about, _MAX_TEXT_LENGTH),
            text=shorten(text, _MAX_TEXT_LENGTH),
            fields={"room": room.room, **fields},
        )


def _assurance(draft: DraftRecord, result: Result) -> list[str]:
    """Return the kinds of check that the draft passed. Having the right shape does not count."""
    if draft.status != "passed":
        return []
    if draft.task is None:
        return list(result.assurance)
    verdicts = (verdict for verdict in result.verdicts if verdict.draft == draft.number)
    passes = (verdict for verdict in verdicts if verdict.outcome == "pass")
    return sorted({verdict.kind for verdict in passes if verdict.check != OUTPUT_CHECK})


def _is_final_answer(draft: DraftRecord, result: Result) -> bool:
    """Return whether the draft answered the goal or its task, and no later check rejected it."""
    answer = result.tasks[draft.task].answer if draft.task in result.tasks else result.answer
    later = (other for other in result.drafts if other.number > draft.number)
    overturned = any(other.status == "rejected" and other.text == draft.text for other in later)
    return draft.text == answer and not overturned
