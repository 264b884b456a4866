"""An agent's memory at one piece of work: what it recalls, and what the room's end teaches."""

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

_MOST_CHARACTERS = 4000


class AgentMemory:
    def __init__(self, work: Work, agent: str, *, shared: bool, learns: bool) -> None:
        """One that `learns` also keeps the last rejection of a room that ends on it."""
        self._work, self._client, self._store = work, work.context.client, MemoryStore()
        self._shared, self._learns = shared, learns
        # A name means one person only on one hub.
        hub, asker = self._client.welcome.public_key, "/".join(work.brief.askers)
        asker += f"@{hub[-12:]}" * bool(work.meter.resources.address)
        self._here = PendingRoom(hub, agent, work.room, work.brief.member, asker)
        self._about = work.goal if work.kind == "turn" else work.prompt

    async def recall(self, count: int) -> list[Memory]:
        here, client = self._here, self._client
        if client.is_first_time(f"recall of {here.agent}"):  # a crash may have left some
            for room in await run_in_thread(self._store.pending_rooms, here.hub, here.agent):
                await self._settle(room)
        await client.wait_for_deferred()
        await run_in_thread(self._store.add_pending, here)
        client.defer_until_stopped(here.room, here, partial(self._settle, here))
        [vector] = await run_in_thread(embed_texts, [query := self._about[:1000]])
        return await run_in_thread(self._store.recall, here.agent, here.asker, query, vector, count)

    async def log_recall(self, text: str, memories: Sequence[Memory]) -> None:
        """As a thought that names the memories' rooms, so that it is erased with them."""
        rooms = tuple(sorted({memory.room for memory in memories if memory.room}))
        key = f"recall {digest_of(text)[:16]}"
        lease = self._work.context.lease
        await self._client.hub.request(
            requests.Think(lease=lease, key=key, text=text, recalls=rooms)
        )

    async def save_lesson(self, lesson: str) -> None:
        memory = self._memory(self._here, "lesson", self._about, lesson)
        await run_in_thread(self._store.learn, [memory], self._here)

    async def _settle(self, room: PendingRoom) -> None:
        hub = self._client.hub
        try:
            result = await hub.request(requests.ReadResult(room=room.room))
            if result.status not in FINAL_ENDINGS:
                return
            opening = await hub.request(requests.ReadEvents(room=room.room, limit=1000))
        except Refusal as refusal:
            if refusal.code != "unknown":
                raise
        else:
            goal = next((e.fact.goal for e in opening if isinstance(e.fact, Asked)), "")
            given = (e.fact for e in opening if isinstance(e.fact, Given))
            inputs: list[Json] = [each.name for each in given if not each.hidden]
            if memories := list(self._learned(room, goal, inputs[:20], result)):
                await run_in_thread(self._store.learn, memories, room)
        await run_in_thread(self._store.remove_pending, room)

    def _learned(
        self, room: PendingRoom, goal: str, inputs: Json, result: Result
    ) -> Iterator[Memory]:
        def request(draft: DraftRecord) -> str:
            return result.tasks[draft.task].text if draft.task in result.tasks else goal

        own = [draft for draft in result.drafts if draft.author == room.member]
        for draft in own:
            if (kinds := _assurance(draft, result)) and _stands(draft, result):
                fields: dict[str, Json] = {"assurance": [*kinds], "data": draft.data}
                yield self._memory(
                    room, "fact", request(draft), draft.text, inputs=inputs, **fields
                )
        if self._learns and own and (last := own[-1]).status == "rejected":
            why = f"The answer {last.text!r:.300} was rejected: {last.feedback}"
            yield self._memory(room, "lesson", request(last), why)

    def _memory(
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
            about=shorten(about, _MOST_CHARACTERS),
            text=shorten(text, _MOST_CHARACTERS),
            fields={"room": room.room, **fields},
        )


def _assurance(draft: DraftRecord, result: Result) -> list[str]:
    """The kinds of check that it has passed. A right shape alone is none."""
    if draft.status != "passed":
        return []
    if draft.task is None:
        return list(result.assurance)
    passes = (v for v in result.verdicts if v.draft == draft.number and v.outcome == "pass")
    return sorted({verdict.kind for verdict in passes if verdict.check != OUTPUT_CHECK})


def _stands(draft: DraftRecord, result: Result) -> bool:
    """It is the answer to the goal or to its task, and no later check has turned it down."""
    answer = result.tasks[draft.task].answer if draft.task in result.tasks else result.answer
    later = (other for other in result.drafts if other.number > draft.number)
    overturned = any(other.status == "rejected" and other.text == draft.text for other in later)
    return draft.text == answer and not overturned
