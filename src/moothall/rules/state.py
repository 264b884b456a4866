"""The state of a room. It holds what the rules need next, so it does not grow with the log."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moothall.protocol.charter import Charter, GateCheck, Step
from moothall.protocol.content import Completion
from moothall.protocol.facts import Asked, Cause, Drafted, Given, Judged, Passed, Status
from moothall.protocol.spending import Call, Usage
from moothall.protocol.work import Rejection


@dataclass(frozen=True, slots=True)
class Job:
    """Work that has been offered and not yet completed."""

    work: int
    member: str
    check: GateCheck | None
    fence: int = 0
    holder: str | None = None
    calls: tuple[Call, ...] = ()
    failures: int = 0
    cause: Cause | None = None
    error: str = ""


@dataclass(frozen=True, slots=True)
class Room:
    charter: Charter
    asker: str
    request: str
    opened: int
    time: int
    """Of the last event."""
    step: str
    status: Status = "running"
    elapsed: int = 0
    """Milliseconds spent running, which leaves out the wait before each resume."""
    asked: Asked = field(default_factory=lambda: Asked(goal=""))
    inputs: tuple[Given, ...] = ()

    prompt: Completion = field(default_factory=Completion)
    """What was last said to whoever has the floor."""
    instruction: str = ""
    jobs: Mapping[int, Job] = field(default_factory=dict)

    held: Drafted | None = None
    """The draft at the gate."""
    verdicts: tuple[Judged, ...] = ()
    """The conclusive verdicts on the latest draft."""
    rejections: Mapping[str, tuple[Rejection, ...]] = field(default_factory=dict)
    """For each step, its drafts that were turned down since it last had one pass."""
    passed: Passed | None = None

    offers: int = 0
    drafts: int = 0
    turns: int = 0
    usage: Usage = field(default_factory=Usage)

    @property
    def floor(self) -> Step:
        return self.charter.flow.steps[self.step]
