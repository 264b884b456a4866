"""The moves with which an agent completes a turn or answers a poll."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, field
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt
from pydantic.dataclasses import dataclass

from moothall.protocol.strings import Reference
from moothall.protocol.values import STRICT, Json, as_list
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.terms import RuleTerms

ANYONE = "anyone"
"""In place of a member's handle: announce the task, and let the members bid."""


def _as_terms(check: Any) -> Any:
    return check.terms() if hasattr(check, "terms") else check


def _as_task_lists(given: Any) -> Any:
    if not isinstance(given, Mapping):
        return given
    return {
        to: [Task(task) if isinstance(task, str) else task for task in as_list(tasks)]
        for to, tasks in given.items()
    }


# Type checkers see what a caller may pass, and pydantic sees what is stored.
if TYPE_CHECKING:
    Names = Sequence[str]
    Checks = Sequence[Any]
else:
    Names = Annotated[tuple[Reference, ...], BeforeValidator(as_list), Field(max_length=100)]
    Checks = Annotated[
        tuple[Annotated[Reference | RuleTerms, BeforeValidator(_as_terms)], ...],
        BeforeValidator(as_list),
        Field(max_length=20),
    ]


@dataclass(frozen=True, config=STRICT)
class Say:
    """Speak, and pass the floor on."""

    text: str
    """The message, which every member reads."""
    to: Reference | None = None
    """The member or step that is next. By default, the flow chooses."""
    instruction: str = field(default="", kw_only=True)
    """How to answer, if the next step is a task."""
    type: Literal["say"] = field(default="say", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Task:
    """A task to assign, with a name, predecessors or checks of its own."""

    text: str
    """What is to be done. It must hold all that the member needs to know."""
    _: KW_ONLY
    name: Annotated[Reference, Field(max_length=100)] = ""
    """By default, its member's handle."""
    after: Names = ()
    """Tasks that must be done before it starts."""
    checks: Checks = ()
    """Names of the team's checks, and rule checks such as `checks.Contains`."""


if TYPE_CHECKING:
    Tasks = Mapping[str, str | Task | Sequence[str | Task]]
else:
    Tasks = Annotated[dict[Reference, tuple[Task, ...]], BeforeValidator(_as_task_lists)]


@dataclass(frozen=True, config=STRICT)
class Assign:
    """Give members tasks, which run at once."""

    tasks: Tasks
    """By the member's handle. Tasks for `anyone` go to the best bid."""
    wait: bool = True
    """Whether the conversation waits until these tasks have ended."""
    to: Reference | None = field(default=None, kw_only=True)
    """Who speaks next. By default, you do."""
    type: Literal["assign"] = field(default="assign", repr=False, kw_only=True)

    @property
    def pairs(self) -> list[tuple[str, Task]]:
        """Each task with the name of its member."""
        return [(to, task) for to, tasks in self.tasks.items() for task in as_list(tasks)]

    @property
    def text(self) -> str:
        """All the words that the move would show to other members, for the checks on messages."""
        parts = ([task.name, task.text, *_rule_texts(task)] for _, task in self.pairs)
        return "\n\n".join(" ".join(filter(None, words)) for words in parts)


def _rule_texts(task: Task) -> list[str]:
    rules = (check for check in task.checks if not isinstance(check, str))
    return [str(value) for rule in rules for value in rule.model_dump().values()]


@dataclass(frozen=True, config=STRICT)
class Wait:
    """Wait until some tasks have ended."""

    tasks: Names | None = None
    """By default, all. A member's handle stands for its tasks."""
    to: Reference | None = field(default=None, kw_only=True)
    """Who speaks next. By default, you do."""
    type: Literal["wait"] = field(default="wait", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Conclude:
    """Send an answer to the gate. With no content, the answer is an earlier task's result."""

    text: str = ""
    """The answer in words."""
    data: Json = None
    """The answer as JSON data."""
    artifacts: tuple[Artifact, ...] = ()
    """The files that come with the answer."""
    task: Reference | None = field(default=None, kw_only=True)
    """The task whose result is the answer. By default, the last one to be done."""
    type: Literal["conclude"] = field(default="conclude", repr=False, kw_only=True)

    @property
    def completion(self) -> Completion:
        return Completion(self.text, self.data, self.artifacts)


@dataclass(frozen=True, config=STRICT)
class Invite:
    """Ask reserves, or agents on the hub, to join the room."""

    agents: Names
    """Their handles."""
    text: str = ""
    """What they are wanted for. By default, the goal."""
    type: Literal["invite"] = field(default="invite", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Ask:
    """Put a question to the asker. The same work comes back with the reply."""

    text: str
    key: Reference = ""
    """Identifies the reply when it comes back. By default, the text."""
    once: bool = field(default=False, repr=False, kw_only=True)
    """The reply permits one action, so a branch of the room has to ask again."""
    type: Literal["ask"] = field(default="ask", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Bid:
    """Accept an invitation, or offer to do an announced task."""

    confidence: Annotated[float, Field(gt=0, le=1)] = 0.5
    """Above 0, and at most 1. The highest bid wins a task, and a bid of 1 claims it at once."""
    type: Literal["bid"] = field(default="bid", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Vote:
    """Back one of a poll's options."""

    option: PositiveInt = 1
    """Its place among the poll's options, counted from 1."""
    type: Literal["vote"] = field(default="vote", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Decline:
    """Refuse a task, an invitation or a poll. The work is not offered to you again."""

    reason: Annotated[str, Field(max_length=10_000)] = ""
    """Why, for whoever gave the work."""
    type: Literal["decline"] = field(default="decline", repr=False, kw_only=True)

    @property
    def text(self) -> str:
        return self.reason


MessageMove = Say | Assign | Ask | Decline
"""The moves that carry a message, which a check on messages can hold back."""

AnyMove = Completion | Conclude | MessageMove | Wait | Invite | Bid | Vote
Move = Annotated[AnyMove, Field(discriminator="type")]


def artifacts_of(move: AnyMove) -> tuple[Artifact, ...]:
    """Return the files that come with a move."""
    return move.artifacts if isinstance(move, Completion | Conclude) else ()
