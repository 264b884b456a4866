"""`Work` and `Draft`: what agents and checks receive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from moothall.protocol.values import sha256
from moothall.protocol.work.board import Poll, TaskRecord
from moothall.protocol.work.content import Artifact, Message
from moothall.runtime.context import WorkContext
from moothall.runtime.shared_state import SharedState
from moothall.threads import run_on_loop


@dataclass(frozen=True)
class Draft:
    """A completion that has not passed the gate."""

    text: str
    data: Any = None
    """Plain JSON, even if the team's `output` is a type."""
    artifacts: Sequence[Artifact] = ()
    """The files that go with the draft."""
    goal: str = ""
    """The room's goal."""
    question: str = ""
    """What the draft answers: the goal, a task, a step's instruction or the last message."""
    inputs: Mapping[str, str] = field(default_factory=dict)
    """The asker's inputs that are text, by name."""
    state: SharedState | None = field(default=None, repr=False, compare=False)
    """The room's shared state."""
    instruction: str = ""
    """How the author was told to answer."""
    workspace: Path | None = None
    """In a room with a workspace: a copy of it with the draft's change, for this check alone."""


@dataclass(frozen=True, kw_only=True)
class Work:
    """What an agent is asked to do: an instruction, a prompt and a view of the room."""

    kind: Literal["task", "turn"]
    """A task is completed with an answer. On a turn, the agent makes one of `moves`."""
    instruction: str
    """How to go about the prompt."""
    prompt: str
    """What to answer: the goal, a task or the last message."""
    data: Any
    """JSON that came with the prompt. After a wait, each task's result by its name."""
    metadata: Mapping[str, Any]
    """What a client sent along with the goal and its replies, such as an A2A message's id."""
    goal: str
    """The room's goal."""
    attempt: int
    """Counts from 1. Each rejected draft adds one."""
    feedback: str
    """Why the last try was turned down, or which of your tasks failed. Empty at first."""
    history: Sequence[Message]
    """The room's messages so far, oldest first."""
    inputs: Mapping[str, str]
    """The asker's inputs that are text, by name."""
    artifacts: Sequence[Artifact]
    """The asker's files, and then those that came with the prompt or from tasks."""
    workspace: Path | None = None
    """Your own copy of the room's workspace, if it has one. What you change in it is your draft."""
    draft: Draft | None
    """For a validator, the draft to check. In a quorum, the conclusion to back or not."""
    moves: Sequence[str]
    """The types of move that the flow allows now."""
    members: Mapping[str, str]
    """On a turn: the handles of those who speak and take tasks, with their descriptions."""
    tasks: Mapping[str, TaskRecord]
    """On a turn, the board. For a task: itself, and those that it comes after."""
    poll: Poll | None
    """The invitation, announced task, quorum or vote that this work answers, if any."""
    room: str
    """The room's id."""
    key: str
    """The same each time this work is delivered. Use it to make a side effect happen once."""
    state: SharedState = field(repr=False)
    """Keys and values that the room's members share."""
    team_state: SharedState = field(repr=False)
    """Like `state`, but shared by all of the team's rooms."""
    context: WorkContext = field(repr=False)
    """For Moothall's own use."""

    def ask(self, question: str) -> str:
        """Return the asker's reply.

        Until there is one, your function stops here. When the reply comes, it runs again.
        """
        return self.context.ask(question, sha256(question.encode())[:16])

    def search(self, skill: str) -> Any:
        """Return the agents that could be invited for this skill, best first.

        In an async function, await the call.
        """
        return run_on_loop(self.context.loop, self.context.search_agents(skill))


def with_context(work: Work, **changes: Any) -> Work:
    """Return a copy of the work with these fields of its context changed."""
    return replace(work, context=replace(work.context, **changes))


def askers_files(work: Work) -> Sequence[Artifact]:
    """Return the files that the asker gave."""
    count = sum(1 for given in work.context.brief.inputs if given.artifact)
    return work.artifacts[:count]


def members_files(work: Work) -> Sequence[Artifact]:
    """Return the files that came with the prompt or from tasks."""
    return work.artifacts[len(askers_files(work)) :]
