"""Do the work that the hub assigns to the members that this process serves."""

import asyncio
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, Protocol

from moothall.errors import (
    BudgetSpent,
    MoothallError,
    Refusal,
    SetupError,
    StoreError,
    describe_error,
)
from moothall.formats.documents.extract import input_texts
from moothall.privacy.detection.finder import Finder
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.link.notices import Assignment
from moothall.protocol.log.facts import Given
from moothall.protocol.requests import erasure_digest
from moothall.protocol.views.brief import Brief
from moothall.protocol.work.board import Poll, TaskRecord
from moothall.protocol.work.content import Artifact, Completion, Message
from moothall.protocol.work.moves import AnyMove, artifacts_of
from moothall.runtime.calls.model_caller import ModelCaller
from moothall.runtime.moves.bids import make_bid
from moothall.runtime.moves.return_values import to_move
from moothall.runtime.moves.validation import run_validator
from moothall.runtime.resources import RunResources
from moothall.runtime.shared_state import SharedState
from moothall.runtime.work import AwaitingReply, Draft, Work, WorkContext
from moothall.telemetry import traces
from moothall.threads import hold_slot, run_in_thread

if TYPE_CHECKING:
    from moothall.client.client import Client

log = logging.getLogger("moothall")

REGISTERED_AGENT = ""
"""In a crew, the registered agent itself, as opposed to a member of its team."""
FALLBACK_VALIDATOR = "*"
"""In a crew, whoever runs the checks that a policy adds where there is no stock validator."""


class Executor(Protocol):
    """The one contract. Models, functions, people, checks and teams all keep it.

    One that has a `bids` attribute answers invitations and announced tasks with that function. One
    whose `sees_originals` is true examines drafts with what `redact` replaced put back.
    """

    async def prepare(self, kit: RunResources) -> None:
        """Get ready, or raise a SetupError, before any room opens."""

    async def perform(self, work: Work) -> object: ...


async def fetch_artifacts(hub: Link, room: str, artifacts: Iterable[Artifact]) -> list[Artifact]:
    return [
        artifact.with_content(
            await hub.request(requests.ReadArtifact(room=room, digest=artifact.digest))
        )
        for artifact in artifacts
    ]


async def fetch_inputs(hub: Link, room: str, inputs: Iterable[Given]) -> list[Given]:
    return [
        given.model_copy(
            update={"artifact": (await fetch_artifacts(hub, room, [given.artifact]))[0]}
        )
        if given.artifact
        else given
        for given in inputs
    ]


class Worker:
    def __init__(
        self, performers: Mapping[str, Executor], kit: RunResources, capacity: int = 10_000
    ) -> None:
        self._performers, self._kit = performers, kit
        self._places = asyncio.Semaphore(capacity)

    async def prepare(self) -> None:
        if self._kit.redact:
            await run_in_thread(Finder(self._kit.redact).prepare)
        for performer in self._performers.values():
            await performer.prepare(self._kit)

    def forget_rooms(self, digests: Collection[str]) -> None:
        """Drop the summaries of erased rooms' conversations."""
        summaries = self._kit.summaries
        for room, model in list(summaries):
            if erasure_digest(room) in digests:
                del summaries[room, model]

    async def run_assignment(
        self, client: "Client", task: Assignment, history: Sequence[Message]
    ) -> None:
        """Complete the work, or hand it back with the reason."""
        brief = task.brief
        redactor, restorer = client.hub.start_work(task.lease, brief, self._kit.redact)
        loop = asyncio.get_running_loop()
        line = WorkContext(client, task.lease, loop, list(brief.replies), redactor, restorer)
        hub, about = client.hub, {"agent.name": brief.member, "conversation.id": task.lease.room}
        try:
            with traces.operation_span("invoke_agent", brief.member, about, task.traceparent):
                work = await self._unpack(line, task, history)
                part = brief.part or REGISTERED_AGENT if brief.agent else brief.member
                async with hold_slot(self._places):
                    move = await _move(self._performer(part), work)
            blobs = tuple(artifact.content for artifact in artifacts_of(move))
            authorship = work.meter.authorship
            await hub.request(
                requests.Complete(lease=task.lease, move=move, blobs=blobs, authorship=authorship)
            )
        except StoreError:
            raise
        except Exception as error:
            log.debug("%s could not do its work", brief.member, exc_info=redactor is None)
            drop = requests.Drop(
                lease=task.lease, cause=_cause(error), reason=describe_error(error)[:2000]
            )
            with suppress(Refusal):  # the lease has gone, and the work with it
                await hub.request(drop)

    def _performer(self, part: str) -> Executor:
        if performer := self._performers.get(part) or self._performers.get(FALLBACK_VALIDATOR):
            return performer
        raise MoothallError(
            "The process that was given this work has another version of the team. Restart all "
            "that serve it with the same one."
        )

    async def _unpack(
        self, line: WorkContext, task: Assignment, history: Sequence[Message]
    ) -> Work:
        hub, brief, lease, room = line.client.hub, task.brief, task.lease, task.lease.room
        given = await fetch_inputs(hub, room, brief.inputs)
        inputs, state = input_texts(given), SharedState(hub, lease, "room")
        tasks = {record.name: await _with_files(hub, room, record) for record in brief.board}
        passed_on = [file for record in tasks.values() for file in record.artifacts]
        passed_on += await fetch_artifacts(hub, room, brief.prompt.artifacts)
        files = [i.artifact for i in given if i.artifact]
        files += {file.name: file for file in passed_on}.values()

        poll = brief.poll and await _with_options(hub, room, brief.poll)
        held = brief.draft and await _whole(hub, room, brief.draft)
        held = poll.options[0] if poll and poll.about == "conclusion" else held
        prompt, draft = brief.prompt.text, None
        if held:
            told = brief.author.instruction if brief.author else ""
            content = (held.text, held.data, held.artifacts)
            draft = Draft(*content, brief.goal, prompt, inputs, state, told)
            prompt = f"Request:\n{prompt}\n\nDraft:\n{held.text}"
        feedback = (brief.news, *(r.feedback for r in brief.rejections[-1:]), brief.error)
        return Work(
            kind=brief.kind,
            instruction=brief.instruction,
            prompt=prompt,
            data=brief.prompt.data,
            metadata=brief.metadata,
            goal=brief.goal,
            attempt=len(brief.rejections) + 1,
            feedback="\n".join(filter(None, feedback)),
            history=() if poll and poll.about == "invitation" else history,
            inputs=inputs,
            artifacts=files,
            draft=draft,
            moves=brief.moves,
            members={m.handle: m.description for m in brief.floor.members} if brief.floor else {},
            tasks=tasks,
            poll=poll,
            room=room,
            key=f"{room}-{lease.work}",
            state=state,
            team_state=SharedState(hub, lease, "team"),
            brief=brief,
            meter=ModelCaller(hub, lease, brief, self._kit, line.redactor),
            context=line,
            author_role=self._author_role(brief),
        )

    def _author_role(self, brief: Brief) -> str:
        is_our_team = brief.part or not brief.agent
        author = self._performers.get(brief.author.handle) if brief.author and is_our_team else None
        return str(getattr(author, "instructions", ""))


async def _move(performer: Executor, work: Work) -> AnyMove:
    try:
        if work.poll and work.poll.takes_bids:
            return await make_bid(getattr(performer, "bids", None), work)
        if work.brief.draft is not None:
            sees_originals = getattr(performer, "sees_originals", False)
            if terms := work.brief.terms:  # the stock validator is whichever check these name
                sees_originals = terms.kind != "judged"
            return await run_validator(performer.perform, work, sees_originals=sees_originals)
        return to_move(await performer.perform(work), work.brief)
    except AwaitingReply as asking:
        return asking.move


async def _whole(hub: Link, room: str, content: Completion) -> Completion:
    return Completion(
        content.text, content.data, tuple(await fetch_artifacts(hub, room, content.artifacts))
    )


async def _with_options(hub: Link, room: str, poll: Poll) -> Poll:
    options = [await _whole(hub, room, option) for option in poll.options]
    return poll.model_copy(update={"options": tuple(options)})


async def _with_files(hub: Link, room: str, record: TaskRecord) -> TaskRecord:
    return record.model_copy(
        update={"artifacts": tuple(await fetch_artifacts(hub, room, record.artifacts))}
    )


def _cause(error: Exception) -> Literal["error", "setup", "tokens", "usd"]:
    if isinstance(error, BudgetSpent):
        return error.limit
    return "setup" if isinstance(error, SetupError) else "error"
