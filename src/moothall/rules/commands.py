"""What can be asked of a room. The hub fills in `by` and `holder` from the connection."""

from dataclasses import dataclass

from moothall.protocol.charter import Charter
from moothall.protocol.facts import Asked, Cause, Given, Recalled
from moothall.protocol.moves import Move
from moothall.protocol.spending import Budget, Call


@dataclass(frozen=True)
class Open:
    by: str
    request: str
    charter: Charter
    asked: Asked
    inputs: tuple[Given, ...] = ()
    recalled: Recalled | None = None


@dataclass(frozen=True)
class Resume:
    by: str
    charter: Charter | None
    budget: Budget | None = None
    force: bool = False


@dataclass(frozen=True)
class Cancel:
    by: str


@dataclass(frozen=True)
class Tick:
    """Time has passed."""


@dataclass(frozen=True)
class Abandon:
    """The member that this work waits for has been offline for too long."""

    work: int


@dataclass(frozen=True)
class Take:
    work: int
    holder: str


@dataclass(frozen=True)
class Leased:
    """A command that only the holder of a lease may give."""

    work: int
    fence: int
    holder: str


@dataclass(frozen=True)
class Report(Leased):
    call: Call


@dataclass(frozen=True)
class Complete(Leased):
    move: Move


@dataclass(frozen=True)
class Drop(Leased):
    cause: Cause
    reason: str


Command = Open | Resume | Cancel | Tick | Abandon | Take | Report | Complete | Drop
