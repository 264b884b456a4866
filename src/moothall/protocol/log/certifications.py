"""The facts about certificates, in the hub's own log, and what the hub reports of them."""

from typing import Annotated

from pydantic import Field

from moothall.protocol.log.facts import Fact
from moothall.protocol.strings import Identifier
from moothall.protocol.team.certificates import Certificate
from moothall.protocol.values import Digest, Share, Value, digest_of


class Aim(Value):
    """The bound that is to be shown."""

    max_wrong: Annotated[Share, Field(ge=0.0001, le=0.9999)]
    confidence: Annotated[Share, Field(ge=0.5, le=0.9999)] = 0.95


class TeamVersion(Value):
    """All that could change a team's answers, as its owner's process found it."""

    design: Digest
    """Of the team's settings, its loaded code and the files that it names."""
    software: Digest
    """Of Python, Moothall and the installed packages."""
    files: dict[Identifier, Identifier] = {}
    """The digests of the further files that its code read or imported, by their paths."""

    @property
    def base(self) -> str:
        """What is known of the version before the team has run. Rooms under test have this."""
        return digest_of([self.design, self.software])

    @property
    def digest(self) -> str:
        return digest_of([self.base, self.files])

    def continues(self, earlier: "TeamVersion") -> bool:
        """Whether it is the same team. It may have been seen to use more files since."""
        return self.base == earlier.base and earlier.files.items() <= self.files.items()

    def is_tuned_from(self, earlier: "TeamVersion") -> bool:
        """Whether more than the software differs, so that its maker may have learnt from a test."""
        return self.design != earlier.design or not earlier.files.items() <= self.files.items()


class CaseGrade(Value):
    """A case that has been run, with the grade that its owner's scorers gave."""

    case: Digest
    """Of what the team was given, apart from the goal's spacing and capitals."""
    scoring: Digest
    """Of the expected answer and the scorers."""
    room: Identifier
    right: bool


class CaseOutcome(CaseGrade):
    """A graded case, with what the hub read from its room."""

    delivered: bool
    score: Share = 0


class Tested(Fact):
    """A team was tested on labelled cases. No other version of a team can be tested on them."""

    id: Identifier
    team: Identifier
    holder: Identifier
    """Whose team it is. The hub's operators count as one."""
    version: TeamVersion
    aim: Aim
    attempt: int
    """How many tries this design has had at a certificate, counting this one."""
    risk: float
    """The chance of a false certificate that this try took."""
    agents: dict[Identifier, Identifier]
    """The versions of the hub's agents that the team names, by their handles."""
    policy: Identifier
    """The digest of the hub's policy."""
    outcomes: tuple[CaseOutcome, ...]
    """Those of all its attempts, so that none can be left out for being wrong."""
    conditions: tuple[Digest, ...]
    """The checks, instructions, members and policies that the cases ran under."""
    certificate: Certificate | None
    spot_checks: Share
    """The share of the certificate's rooms that people are asked to label."""


class Sampled(Fact):
    """A room was drawn, as it opened, to have its answer labelled."""

    certificate: Identifier
    room: Identifier


class Graded(Fact):
    """A person labelled a sampled room's answer. It replaces any earlier label of that room."""

    certificate: Identifier
    room: Identifier
    right: bool
    withdraws: bool
    """With this one, the labels contradict the certificate, which no receipt carries again."""


class Standing(Value):
    """A test, with what has become of its certificate."""

    tested: Tested
    withdrawn: bool
    agents_changed: bool
    policy_changed: bool
    labelled: int
    """How many live deliveries people have labelled."""
    labelled_wrong: int


class SpotCheck(Value):
    """A live delivery that waits for a label."""

    room: Identifier
    team: Identifier
    certificate: Identifier
    goal: str
    answer: str
