"""Do the work that the hub assigns to the members that this process serves."""

import asyncio
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Literal, Protocol

from moothall.client.kit import Kit
from moothall.client.meter import Meter
from moothall.client.returns import as_move
from moothall.client.work import Draft, Work
from moothall.errors import BudgetSpent, Refusal, SetupError, StoreError, describe
from moothall.protocol import link
from moothall.protocol.content import Artifact, Message
from moothall.protocol.facts import Given
from moothall.protocol.moves import Say
from moothall.protocol.notices import Assignment
from moothall.reading.text import texts_of
from moothall.threads import occupying

log = logging.getLogger("moothall")

WHOLE = ""
"""In a crew, the registered agent itself, as opposed to a member of its team."""


class Performer(Protocol):
    """The one contract. Models, functions and checks all keep it."""

    async def prepare(self, kit: Kit) -> None:
        """Get ready, or raise a SetupError, before any room opens."""

    async def perform(self, work: Work) -> object: ...


async def fetch(hub: link.Link, room: str, artifacts: Iterable[Artifact]) -> list[Artifact]:
    return [
        artifact.holding(await hub.request(link.ReadArtifact(room=room, digest=artifact.digest)))
        for artifact in artifacts
    ]


async def fetch_inputs(hub: link.Link, room: str, inputs: Iterable[Given]) -> list[Given]:
    return [
        given.model_copy(update={"artifact": (await fetch(hub, room, [given.artifact]))[0]})
        if given.artifact
        else given
        for given in inputs
    ]


class Crew:
    def __init__(
        self, performers: Mapping[str, Performer], kit: Kit, capacity: int = 10_000
    ) -> None:
        self._performers, self._kit = performers, kit
        self._places = asyncio.Semaphore(capacity)

    async def prepare(self) -> None:
        for performer in self._performers.values():
            await performer.prepare(self._kit)

    async def do(self, hub: link.Link, task: Assignment, history: Sequence[Message]) -> None:
        """Complete the work, or hand it back with the reason."""
        brief = task.brief
        try:
            work = await self._unpack(hub, task, history)
            performer = self._performers[brief.part or WHOLE if brief.agent else brief.member]
            async with occupying(self._places):
                move = as_move(await performer.perform(work), brief)
            blobs = () if isinstance(move, Say) else tuple(a.content for a in move.artifacts)
            await hub.request(link.Complete(lease=task.lease, move=move, blobs=blobs))
        except StoreError:
            raise
        except Exception as error:
            log.debug("%s could not do its work", brief.member, exc_info=True)
            drop = link.Drop(lease=task.lease, cause=_cause(error), reason=describe(error)[:2000])
            with suppress(Refusal):  # the lease has gone, and the work with it
                await hub.request(drop)

    async def _unpack(self, hub: link.Link, task: Assignment, history: Sequence[Message]) -> Work:
        brief, room = task.brief, task.lease.room
        given = await fetch_inputs(hub, room, brief.inputs)
        inputs, files = texts_of(given), [i.artifact for i in given if i.artifact]
        prompt, draft = brief.prompt.text, None
        if held := brief.draft:
            artifacts = await fetch(hub, room, held.artifacts)
            draft = Draft(held.text, held.data, artifacts, brief.goal, prompt, inputs)
            prompt = f"Request:\n{prompt}\n\nDraft:\n{held.text}"
        return Work(
            kind=brief.kind,
            instruction=brief.instruction,
            prompt=prompt,
            data=brief.prompt.data,
            goal=brief.goal,
            attempt=len(brief.rejections) + 1,
            feedback="\n".join(
                filter(None, [*(r.feedback for r in brief.rejections[-1:]), brief.error])
            ),
            history=history,
            inputs=inputs,
            artifacts=files + await fetch(hub, room, brief.prompt.artifacts),
            draft=draft,
            room=room,
            key=f"{room}-{task.lease.work}",
            brief=brief,
            meter=Meter(hub, task.lease, brief, self._kit),
        )


def _cause(error: Exception) -> Literal["error", "setup", "budget"]:
    if isinstance(error, BudgetSpent):
        return "budget"
    return "setup" if isinstance(error, SetupError) else "error"
