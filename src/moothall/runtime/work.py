"""What agents and checks receive."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from moothall.privacy.redactor import Redactor
from moothall.privacy.restorer import Restorer
from moothall.protocol import requests
from moothall.protocol.values import sha256
from moothall.protocol.views.brief import Brief, Lease, QuestionReply
from moothall.protocol.work.board import Poll, TaskRecord
from moothall.protocol.work.content import Artifact, Message
from moothall.protocol.work.moves import Ask
from moothall.runtime.calls.model_caller import ModelCaller
from moothall.runtime.shared_state import SharedState
from moothall.threads import run_on_loop

if TYPE_CHECKING:
    from moothall.client.client import Client


class AwaitingReply(BaseException):
    """Leaves an agent's code to wait for a reply. No `except Exception` stands in its way."""

    def __init__(self, move: Ask) -> None:
        self.move = move


@dataclass(frozen=True)
class Draft:
    """A completion that has not passed the gate."""

    text: str
    data: Any = None
    """Plain JSON, even if the team's `output` is a type."""
    artifacts: Sequence[Artifact] = ()
    goal: str = ""
    question: str = ""
    """What the draft answers: the goal, a task, a step's instruction or the last message."""
    inputs: Mapping[str, str] = field(default_factory=dict)
    """The asker's inputs that are text, by name."""
    state: SharedState | None = field(default=None, repr=False, compare=False)
    """The room's shared state."""
    instruction: str = ""
    """How its author was told to answer."""


@dataclass(frozen=True)
class WorkContext:
    """The way back to the hub for one piece of work."""

    client: "Client"
    lease: Lease
    loop: asyncio.AbstractEventLoop
    replies: list[QuestionReply]
    """Those that have not been handed out yet."""
    redactor: Redactor | None
    restorer: Restorer
    child_keys: list[str] = field(default_factory=list)
    """The keys of the rooms that the work has opened."""

    def ask(self, question: str, key: str) -> str:
        for place, exchange in enumerate(self.replies):
            if exchange.key == key:
                return self.replies.pop(place).reply
        raise AwaitingReply(Ask(question, key))


class HistorySummary(NamedTuple):
    message_count: int = 0
    """How many of the history's first messages it stands for."""
    text: str = ""


@dataclass(frozen=True, kw_only=True)
class Work:
    """An instruction, a prompt and a view of the room."""

    kind: Literal["task", "turn"]
    instruction: str
    prompt: str
    data: Any
    """JSON that came with the prompt. After a wait, each task's result by its name."""
    metadata: Mapping[str, Any]
    """What a client sent along with the goal and its replies, such as an A2A message's id."""
    goal: str
    attempt: int
    """From 1. Each rejected draft adds one."""
    feedback: str
    """Why the last try was turned down, or which of your tasks failed. Empty at first."""
    history: Sequence[Message]
    inputs: Mapping[str, str]
    """The asker's inputs that are text, by name."""
    artifacts: Sequence[Artifact]
    """The asker's files, and those that came with the prompt or from tasks."""
    draft: Draft | None
    """For a validator, the draft to check. In a quorum, the conclusion to back or not."""
    moves: Sequence[str]
    """The types of move that the flow allows now."""
    members: Mapping[str, str]
    """On a turn: the handles of those who speak and take tasks, with their descriptions."""
    tasks: Mapping[str, TaskRecord]
    """On a turn, the board. For a task: itself, and those that it comes after."""
    poll: Poll | None
    room: str
    key: str
    """The same each time this work is delivered. Use it to make a side effect happen once."""
    state: SharedState = field(repr=False)
    team_state: SharedState = field(repr=False)
    """Like `state`, but shared by all of the team's rooms."""

    brief: Brief = field(repr=False)
    meter: ModelCaller = field(repr=False)
    context: WorkContext = field(repr=False)
    author_role: str = field(default="", repr=False)
    """For a validator in the same process as the draft's author: that agent's own instructions."""
    summary: HistorySummary = field(default=HistorySummary(), repr=False)
    unshown: frozenset[str] = field(default=frozenset(), repr=False)
    """The digests of the files that a model reads through its tools, and not in the prompt."""

    def ask(self, question: str) -> str:
        """The asker's reply. Until there is one, your function stops here; then it runs again."""
        return self.context.ask(question, sha256(question.encode())[:16])

    def search(self, skill: str) -> Any:
        """The agents that could be invited for it, best first. In an async function, await it."""
        request = requests.Scout(lease=self.context.lease, query=skill[:10_000])
        return run_on_loop(self.context.loop, self.context.client.hub.request(request))


def askers_files(work: Work) -> Sequence[Artifact]:
    return work.artifacts[: sum(bool(given.artifact) for given in work.brief.inputs)]


def members_files(work: Work) -> Sequence[Artifact]:
    """Those that came with the prompt or from tasks."""
    return work.artifacts[len(askers_files(work)) :]
