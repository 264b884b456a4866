"""Run the work that the hub assigns to this process's members, and send back their moves."""

import asyncio
import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal

from moothall.client.client import Client
from moothall.errors import (
    BudgetSpent,
    MoothallError,
    Refusal,
    SetupError,
    StoreError,
    describe_error,
)
from moothall.protocol import requests
from moothall.protocol.link.notices import Assignment
from moothall.protocol.requests import erasure_digest
from moothall.protocol.views.brief import Brief
from moothall.protocol.work.content import Message
from moothall.protocol.work.moves import AnyMove, artifacts_of
from moothall.runtime.context import AwaitingReply, WorkContext
from moothall.runtime.executor import Executor
from moothall.runtime.moves.bids import make_bid
from moothall.runtime.moves.return_values import to_move
from moothall.runtime.moves.validation import run_validator
from moothall.runtime.own_copy import run_in_own_copy
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.runtime.work_builder import build_work
from moothall.telemetry import traces
from moothall.threads import hold_slot, run_in_thread

log = logging.getLogger("moothall")

REGISTERED_AGENT = ""
"""The key of the executor that is the registered agent itself, and not a member of its team."""
FALLBACK_VALIDATOR = "*"
"""The key of the executor that runs a policy's checks on a hub with no stock validator."""


class Worker:
    """The executors that this process runs for one team or one registered agent, by handle."""

    def __init__(
        self, executors: Mapping[str, Executor], resources: RunResources, capacity: int = 10_000
    ) -> None:
        self._executors = executors
        self._resources = resources
        self._slots = asyncio.Semaphore(capacity)

    async def prepare(self) -> None:
        """Load all that the executors need before any room opens, or raise a SetupError."""
        if self._resources.redact:
            from moothall.privacy.detection.finder import Finder  # slow to import

            await run_in_thread(Finder(self._resources.redact).prepare)
        for executor in self._executors.values():
            await executor.prepare(self._resources)

    def forget_rooms(self, digests: Collection[str]) -> None:
        """Drop the summaries of erased rooms' conversations, and their workspaces."""
        self._resources.snapshots.forget_rooms(digests)
        summaries = self._resources.summaries
        for room, model in list(summaries):
            if erasure_digest(room) in digests:
                del summaries[room, model]

    async def run_assignment(
        self, client: Client, assignment: Assignment, history: Sequence[Message]
    ) -> None:
        """Complete the assigned work, or hand it back to the hub with the reason."""
        brief = assignment.brief
        lease = assignment.lease
        resources = self._resources
        if brief.model in resources.choices:
            resources = resources.with_choice(brief.model)
        context = WorkContext.start(client, assignment, resources, self._author_role(brief))
        attributes = {"agent.name": brief.member, "conversation.id": lease.room}
        try:
            with traces.operation_span(
                "invoke_agent", brief.member, attributes, assignment.traceparent
            ):
                move = await run_in_own_copy(context, partial(self._perform, history=history))
            blobs = tuple(artifact.content for artifact in artifacts_of(move))
            authorship = context.models.authorship
            await client.hub.request(
                requests.Complete(lease=lease, move=move, blobs=blobs, authorship=authorship)
            )
        except StoreError:
            raise
        except Exception as error:
            # Under `redact`, a traceback could put originals in the log.
            log.debug("%s could not do its work", brief.member, exc_info=context.redactor is None)
            drop = requests.Drop(
                lease=lease, cause=_drop_cause(error), reason=describe_error(error)[:2000]
            )
            with suppress(Refusal):  # the lease has ended, so there is nothing to hand back
                await client.hub.request(drop)

    async def _perform(self, context: WorkContext, history: Sequence[Message]) -> AnyMove:
        model = context.brief.model
        if model and model not in self._resources.choices:
            raise SetupError(f"The model {model} is no longer offered. Branch the room again.")
        work = await build_work(context, history)
        async with hold_slot(self._slots):
            return await _make_move(self._executor_for(context.brief), work)

    def _executor_for(self, brief: Brief) -> Executor:
        key = (brief.part or REGISTERED_AGENT) if brief.agent else brief.member
        executor = self._executors.get(key) or self._executors.get(FALLBACK_VALIDATOR)
        if executor is None:
            raise MoothallError(
                "The process that was given this work has another version of the team. Restart all "
                "that serve it with the same one."
            )
        return executor

    def _author_role(self, brief: Brief) -> str:
        """Return the instructions of the draft's author, if that is one of these executors."""
        is_own_team = brief.part or not brief.agent
        if not (brief.author and is_own_team):
            return ""
        return str(getattr(self._executors.get(brief.author.handle), "instructions", ""))


async def _make_move(executor: Executor, work: Work) -> AnyMove:
    brief = work.context.brief
    try:
        if work.poll and work.poll.takes_bids:
            return await make_bid(getattr(executor, "bids", None), work)
        if brief.draft is not None:
            sees_originals = _sees_originals(executor, brief)
            return await run_validator(executor.perform, work, sees_originals=sees_originals)
        return to_move(await executor.perform(work), brief)
    except AwaitingReply as awaiting:
        return awaiting.move


def _sees_originals(validator: Executor, brief: Brief) -> bool:
    if brief.terms:  # the stock validator acts as whichever check the terms name
        return brief.terms.kind != "judged"
    return getattr(validator, "sees_originals", False)


def _drop_cause(error: Exception) -> Literal["error", "setup", "tokens", "usd"]:
    if isinstance(error, BudgetSpent):
        return error.limit
    return "setup" if isinstance(error, SetupError) else "error"
