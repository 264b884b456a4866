"""`WorkContext`: all that Moothall's own agents, checks and tools can do during a piece of work.

Users see the fields of `Work`. Everything else goes through `work.context`, so a new ability for
agents is a new method here, and no other code builds a request under the work's lease.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from moothall.client.artifacts import fetch_artifacts
from moothall.client.client import Client
from moothall.client.room_log import read_tool_uses
from moothall.privacy.redactor import Redactor
from moothall.privacy.restorer import Restorer
from moothall.protocol import requests
from moothall.protocol.link.notices import Assignment
from moothall.protocol.views.brief import Brief, Lease, QuestionReply
from moothall.protocol.work.board import Candidate
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.moves import Ask
from moothall.protocol.work.tool_uses import Observation, ToolIntent, Use
from moothall.protocol.work.workspace import PATCH_NAME
from moothall.runtime.calls.model_caller import ModelCaller
from moothall.runtime.resources import HistorySummary, RunResources
from moothall.runtime.shared_state import SharedState
from moothall.threads import run_in_thread
from moothall.workspace.limits import require_patch_within_limit
from moothall.workspace.working_copy import WorkingCopy


class AwaitingReply(BaseException):
    """Unwinds an agent's code when it asks a question that has no reply yet.

    It is a BaseException so that an agent's `except Exception` does not catch it.
    """

    def __init__(self, move: Ask) -> None:
        self.move = move


@dataclass(frozen=True, kw_only=True)
class WorkContext:
    """The services of one piece of work, which last as long as its lease."""

    brief: Brief
    """The work as the hub sent it, with the details that `Work` does not show."""
    resources: RunResources
    """The models, sandbox and caches that the whole run shares."""
    models: ModelCaller
    """Makes this work's model calls, and records them."""
    redactor: Redactor | None
    """None unless this process redacts for the room."""
    restorer: Restorer
    client: Client
    """Only for what reaches beyond this work's room: child rooms and long-term memory."""
    lease: Lease
    loop: asyncio.AbstractEventLoop
    """The client's loop. A user's sync function runs in another thread."""
    unread_replies: list[QuestionReply]
    """The asker's replies that the agent has not yet received."""
    child_keys: list[str] = field(default_factory=list)
    """The keys of the child rooms that the work has opened."""
    author_role: str = ""
    """For a validator in the same process as the draft's author: that agent's own instructions."""
    summary: HistorySummary = field(default_factory=HistorySummary)
    """What a prompt shows in place of the start of the history."""
    queried_digests: frozenset[str] = frozenset()
    """The files that a model reads through its tools, and that a prompt therefore leaves out."""
    copy: WorkingCopy | None = None
    """In a room with a workspace: the files that this work alone may change."""
    checkpoints: list[str] = field(default_factory=list)
    """The digests of the patches that the copy has had during this work, oldest first."""

    @classmethod
    def start(
        cls, client: Client, assignment: Assignment, resources: RunResources, author_role: str
    ) -> Self:
        """Return an assignment's context. From here on, requests under its lease are redacted."""
        brief = assignment.brief
        lease = assignment.lease
        redactor, restorer = client.hub.start_work(lease, brief, resources.redact)
        return cls(
            brief=brief,
            resources=resources,
            models=ModelCaller(client.hub, lease, brief, resources, redactor),
            redactor=redactor,
            restorer=restorer,
            client=client,
            lease=lease,
            loop=asyncio.get_running_loop(),
            unread_replies=list(brief.replies),
            author_role=author_role,
        )

    def ask(self, question: str, key: str, *, once: bool = False) -> str:
        """Return the asker's reply to the question with this key, or raise AwaitingReply."""
        for index, exchange in enumerate(self.unread_replies):
            if exchange.key == key:
                return self.unread_replies.pop(index).reply
        raise AwaitingReply(Ask(question, key, once=once))

    def shared_state(self, scope: Literal["room", "team"], *, private: bool = False) -> SharedState:
        return SharedState(self.client.hub, self.lease, scope, private=private)

    async def search_agents(self, skill: str) -> Sequence[Candidate]:
        """Return the agents that could be invited for this skill, best first."""
        return await self.client.hub.request(requests.Scout(lease=self.lease, query=skill[:10_000]))

    async def fetch_artifacts(self, artifacts: Iterable[Artifact]) -> list[Artifact]:
        """Return these files of the room with their content."""
        return await fetch_artifacts(self.client.hub, self.lease.room, artifacts)

    async def read_author_tool_uses(self) -> list[Use]:
        """Return the tool uses of the room's authors, and of their child rooms where readable."""
        return await read_tool_uses(self.client.hub, self.lease.room)

    async def record_thought(self, key: str, text: str, *, recalls: tuple[str, ...] = ()) -> None:
        """Log a thought once per key. It is erased along with any room that it `recalls`."""
        await self.client.hub.request(
            requests.Think(lease=self.lease, key=key, text=text, recalls=recalls)
        )

    async def record_intent(self, intent: ToolIntent) -> Observation | None:
        """Log that a tool is about to be used. Return a failure if the hub's policy forbids it."""
        return await self.client.hub.request(requests.Act(lease=self.lease, intent=intent))

    async def record_observation(self, observation: Observation) -> None:
        """Log what a tool gave, with the files that it made."""
        blobs = tuple(file.content for file in observation.artifacts)
        await self.client.hub.request(
            requests.Observe(lease=self.lease, observation=observation, blobs=blobs)
        )

    async def checkpoint(self) -> tuple[Artifact, ...]:
        """Return the copy's patch if that has changed, for the log to restore after a crash.

        Raise a ValueError, with words for the author, if the change cannot be a patch.
        """
        if self.copy is None:
            return ()
        patch = Artifact.of(PATCH_NAME, await run_in_thread(self.copy.diff))
        require_patch_within_limit(patch.content)
        if self.checkpoints[-1:] == [patch.digest]:
            return ()
        self.checkpoints.append(patch.digest)
        return (patch,)

    def disclose(self, *, unseen: Iterable[str] = (), models: Iterable[str] = ()) -> None:
        """Report, with this work's move, material that went unseen or further models behind it."""
        self.models.disclose(unseen=unseen, models=models)

    def defer_until_stopped(self, key: Hashable, step: Callable[[], Awaitable[None]]) -> None:
        """Run the step once the room has stopped, in place of any other step with this key."""
        self.client.defer_until_stopped(self.lease.room, key, step)
