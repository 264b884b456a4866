"""What an agent returns, besides the completion of a task."""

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


def _described(check: Any) -> Any:
    return check.terms() if hasattr(check, "terms") else check


def _spelt_out(given: Any) -> Any:
    if not isinstance(given, Mapping):
        return given
    return {
        to: [Task(task) if isinstance(task, str) else task for task in as_list(tasks)]
        for to, tasks in given.items()
    }


if TYPE_CHECKING:
    Names = Sequence[str]
    Checks = Sequence[Any]
else:
    Names = Annotated[tuple[Reference, ...], BeforeValidator(as_list), Field(max_length=100)]
    Checks = Annotated[
        tuple[Annotated[Reference | RuleTerms, BeforeValidator(_described)], ...],
        BeforeValidator(as_list),
        Field(max_length=20),
    ]


@dataclass(frozen=True, config=STRICT)
class Say:
    """Speak, and pass the floor `to` a member or a step. `instruction` goes with it to a task."""

    text: str
    to: Reference | None = None
    instruction: str = field(default="", kw_only=True)
    type: Literal["say"] = field(default="say", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Task:
    """A task that needs more than its text."""

    text: str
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
    Tasks = Annotated[dict[Reference, tuple[Task, ...]], BeforeValidator(_spelt_out)]


@dataclass(frozen=True, config=STRICT)
class Assign:
    """Give members tasks, which run at once. With `wait`, the talk rests until they have ended."""

    tasks: Tasks
    wait: bool = True
    to: Reference | None = field(default=None, kw_only=True)
    """Who speaks next. By default, you do."""
    type: Literal["assign"] = field(default="assign", repr=False, kw_only=True)

    @property
    def pairs(self) -> list[tuple[str, Task]]:
        return [(to, task) for to, tasks in self.tasks.items() for task in as_list(tasks)]

    @property
    def text(self) -> str:
        """All the words that it would put before another member."""
        parts = ([task.name, task.text, *_rules(task)] for _, task in self.pairs)
        return "\n\n".join(" ".join(filter(None, words)) for words in parts)


def _rules(task: Task) -> list[str]:
    rules = (check for check in task.checks if not isinstance(check, str))
    return [str(value) for rule in rules for value in rule.model_dump().values()]


@dataclass(frozen=True, config=STRICT)
class Wait:
    """Rest until these tasks, or all, have ended. A member's handle stands for its tasks."""

    tasks: Names | None = None
    to: Reference | None = field(default=None, kw_only=True)
    type: Literal["wait"] = field(default="wait", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Conclude:
    """Send an answer to the gate. With no content, it is the result of `task`, or the last one."""

    text: str = ""
    data: Json = None
    artifacts: tuple[Artifact, ...] = ()
    task: Reference | None = field(default=None, kw_only=True)
    type: Literal["conclude"] = field(default="conclude", repr=False, kw_only=True)

    @property
    def completion(self) -> Completion:
        return Completion(self.text, self.data, self.artifacts)


@dataclass(frozen=True, config=STRICT)
class Invite:
    """Ask reserves, or agents on the hub, to join the room. `text` says what for."""

    agents: Names
    text: str = ""
    type: Literal["invite"] = field(default="invite", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Ask:
    """Put a question to the asker. The same work comes back with the reply."""

    text: str
    key: Reference = ""
    """Comes back with the reply. By default, the text."""
    type: Literal["ask"] = field(default="ask", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Bid:
    """Accept an invitation, or offer to do an announced task. A bid of 1 claims it at once."""

    confidence: Annotated[float, Field(gt=0, le=1)] = 0.5
    type: Literal["bid"] = field(default="bid", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Vote:
    """Back one of a poll's options, counted from 1."""

    option: PositiveInt = 1
    type: Literal["vote"] = field(default="vote", repr=False, kw_only=True)


@dataclass(frozen=True, config=STRICT)
class Decline:
    """Say no to a task, an invitation or a poll. The work is not offered to you again."""

    reason: Annotated[str, Field(max_length=10_000)] = ""
    type: Literal["decline"] = field(default="decline", repr=False, kw_only=True)

    @property
    def text(self) -> str:
        return self.reason


MessageMove = Say | Assign | Ask | Decline
"""The moves that carry a message, which a check on messages can hold back."""

AnyMove = Completion | Conclude | MessageMove | Wait | Invite | Bid | Vote
Move = Annotated[AnyMove, Field(discriminator="type")]


def artifacts_of(move: AnyMove) -> tuple[Artifact, ...]:
    return move.artifacts if isinstance(move, Completion | Conclude) else ()
