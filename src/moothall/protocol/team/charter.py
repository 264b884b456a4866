"""A charter: a room's members, flow, checks and limits, as the hub records them.

The opening event holds the charter, so a log always replays under the team that it ran with.
"""

from collections.abc import Container
from operator import not_
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from moothall.errors import SetupError
from moothall.protocol.strings import Identifier, Reference, Schema
from moothall.protocol.team.cards import HUB, Examples, Handle, Name, address_of
from moothall.protocol.team.certificates import Certificate
from moothall.protocol.team.flow import Flow
from moothall.protocol.team.policy import POLICY_CHECK_PREFIX, Approvers, RoomPolicy
from moothall.protocol.values import Share, Value
from moothall.protocol.work.spending import Budget
from moothall.protocol.work.terms import ContainsTerms, JsonSchemaTerms, PythonTestsTerms, Terms
from moothall.protocol.work.verdicts import EvidenceKind

OUTPUT_CHECK = "output"
"""The name of the check that a team's `output` adds."""

CheckScope = Literal["answers", "messages", "tasks"]
"""What a check applies to.

`answers` only; answers and all other `messages`; or only the `tasks` and steps that name it.
"""


class Member(Value):
    """A seat in a room, and who does its work."""

    name: Name
    description: str = ""
    examples: Examples = ()
    """Tasks that it is good for, by which it is found while it is a reserve."""
    speaks: bool = True
    """False for a validator."""
    seated: bool = True
    """False until it accepts an invitation. Until then it sees nothing of the room but the goal."""
    person: bool = False
    """The asker plays it in person. Checks on messages do not apply to it."""
    agent: Handle | None = None
    """The registered agent that does its work. If absent, the room's asker does."""
    part: Handle | None = None
    """Which member of that agent, if it is a team. Set by the hub."""
    owner: Identifier = ""
    """The owner of whoever does its work. Set by the hub."""
    operator: bool = False
    """Whether the owner runs the hub. Set by the hub."""
    version: Identifier = Field("", exclude_if=not_)
    """The registered agent's, when it was seated. Set by the hub."""

    @property
    def address(self) -> str | None:
        return address_of(self.owner, self.agent) if self.agent else None


class GateCheck(Value):
    """A check, as the gate knows it. What it tests stays with its validator, or is in `terms`."""

    name: Identifier
    validator: Handle
    """The member that runs it."""
    kind: EvidenceKind
    scope: CheckScope = "answers"
    hidden: bool = False
    """Authors are told nothing of its verdicts but the outcome."""
    reads: Reference | None = None
    """The input that it works from. A room without that input goes without the check."""
    terms: Terms | None = None
    approvers: Approvers | None = None
    """People give this verdict, in place of its validator."""
    supplier: Identifier = ""
    """For a hidden check, the owner whose secret it is. Set by the hub."""

    @property
    def is_from_policy(self) -> bool:
        return self.name.startswith(POLICY_CHECK_PREFIX)

    @property
    def enforces_policy(self) -> bool:
        """Whether it is one of the policy's checks, other than an approval by people."""
        return self.is_from_policy and not self.approvers

    @property
    def is_for_answers_only(self) -> bool:
        """Whether it demands content of an answer, which no question or message would have."""
        return isinstance(self.terms, ContainsTerms | JsonSchemaTerms | PythonTestsTerms)


class Origin(Value):
    """Where the asker's team was loaded from, so that it can be resumed. The hub never reads it."""

    team: Identifier
    model: Identifier | None = None
    checks: tuple[str, ...] = ()
    """For `moothall ask`: the values of `--check`."""
    folder: Identifier | None = None
    """For `moothall ask`: the folder that it was run in."""


class ParentRoom(Value):
    """The room and the work that a child room serves. Set by the hub."""

    room: Identifier
    work: int
    depth: PositiveInt
    askers: tuple[Identifier, ...]
    """The askers of the rooms above, from the top."""
    above: tuple[Identifier, ...]
    """What waits for this room: registered agents by address, and teams on goals by digest."""
    checking: tuple[Identifier, ...]
    """The addresses of the agents that will check what this room delivers."""
    checked: tuple[Identifier, ...]
    """The addresses of the agents whose draft this room helps to check."""

    def reason_to_bar(self, address: str | None, *, speaks: bool) -> str | None:
        """Return why this agent cannot be a member of the child room, or None if it can."""
        if address in self.above:
            return "waits for this room in a room above"
        if address in self.checked or (speaks and address in self.checking):
            return "would check its own draft, by way of a room above"
        return None


class Charter(Value):
    """The team that a room runs under: its members, flow, checks and limits."""

    team: Identifier
    """The team's name."""
    members: dict[Handle, Member]
    flow: Flow
    checks: tuple[GateCheck, ...]
    """In the order in which they run. Empty only if the user opened the gate."""
    attempts: PositiveInt = 4
    """How many drafts a task may submit at one step before it fails."""
    min_score: Share = Field(0, exclude_if=not_)
    """An answer that passes its checks with a lower score is withheld."""
    budget: Budget = Budget()
    patience: Annotated[float, Field(gt=0)] = 300
    """Seconds that work waits for a member that is offline."""
    reply_seconds: Annotated[float, Field(gt=0, le=1e9)] = 7 * 86400
    """How long the room waits for its asker's reply."""
    stall: NonNegativeInt = 4
    """After this many messages that say nothing new, a conclusion is called for. 0 is never."""
    recruits: Annotated[int, Field(ge=0, le=100)] = 0
    """How many of the hub's agents may be brought in."""
    task_validator: Handle | None = None
    """The member that runs the rule checks that others attach to tasks."""
    parent: ParentRoom | None = None
    permits: RoomPolicy = RoomPolicy()
    """The part of the hub's policy that holds for this room. Set by the hub."""
    redact: tuple[Identifier, ...] = ()
    """The kinds of data that are replaced with placeholders."""
    output: Schema | None = None
    """The JSON Schema of a draft's data."""
    source: Identifier = ""
    """The digest of all that the team was built from."""
    version: Identifier = Field("", exclude_if=not_)
    """For certificates: a stricter digest, of all that could change an answer."""
    certificate: Certificate | None = Field(None, exclude_if=not_)
    """The one that held for this version when the room opened. Set by the hub."""
    origin: Origin | None = None

    @property
    def is_registered_team(self) -> bool:
        """Whether the team is one that is registered on the hub, whose owner does the work."""
        return any(member.part for member in self.members.values())

    @property
    def names(self) -> list[str]:
        """Every name by which a member or a step may be called."""
        return [*self.members, *(each.name for each in self.members.values()), *self.flow.steps]

    @property
    def team_owner(self) -> str:
        """The owner who serves the team, or an empty string if it is not a registered one."""
        return next((member.owner for member in self.members.values() if member.part), "")

    @property
    def team_handle(self) -> str:
        """The handle that the team is served under, or an empty string likewise."""
        return next((member.agent or "" for member in self.members.values() if member.part), "")

    @property
    def checks_answers(self) -> bool:
        """Whether an answer faces a check, other than of its shape, and so gets a receipt."""
        return any(check.name != OUTPUT_CHECK and check.scope != "tasks" for check in self.checks)

    @property
    def checks_messages(self) -> bool:
        return any(check.scope == "messages" for check in self.checks)

    @property
    def has_policy_checks(self) -> bool:
        return any(check.enforces_policy for check in self.checks)

    @property
    def speakers(self) -> tuple[str, ...]:
        """The handles of the members that are seated and are no validators."""
        return tuple(handle for handle, each in self.members.items() if each.speaks and each.seated)

    def asker_chain(self, opener: str) -> tuple[str, ...]:
        """Return the askers of the rooms above, from the top, and then whoever opens this one."""
        above = self.parent.askers if self.parent else ()
        return above if opener in above[-1:] else (*above, opener)

    def with_members(self, members: dict[str, Member]) -> Self:
        return self.model_copy(update={"members": self.members | members})

    def with_supplier(self, owner: str, inputs: Container[str | None] | None = None) -> Self:
        """Set the supplier of the hidden checks: of all, or of those that read `inputs`."""
        checks = tuple(
            check.model_copy(update={"supplier": owner})
            if check.hidden and (inputs is None or check.reads in inputs)
            else check
            for check in self.checks
        )
        return self.model_copy(update={"checks": checks})

    def without_secrets(self) -> Self:
        """Return a copy without its checks' terms, which may be hidden, and its origin's paths."""
        checks = tuple(check.model_copy(update={"terms": None}) for check in self.checks)
        return self.model_copy(update={"checks": checks, "origin": None})

    @model_validator(mode="after")
    def _validate_members(self) -> Self:
        """Refuse, above all, a team in which an author could check its own draft."""
        authors = {speaker for step in self.flow.steps.values() for speaker in step.speakers}
        validators = {check.validator for check in self.checks}
        validators |= {self.task_validator} if self.task_validator else set()
        if HUB in self.members:
            raise ValueError(f"no member can have the handle '{HUB}'")
        if strangers := (authors | validators) - self.members.keys():
            raise ValueError(f"{min(strangers)} has a part to play but is not a member")
        both = {handle for handle in validators if handle in authors or self.members[handle].speaks}
        if both:
            raise ValueError(f"{min(both)} would check its own drafts; name another validator")
        if mute := authors - set(self.speakers):
            raise ValueError(f"{min(mute)} has a step in the flow, so it must be seated and speak")
        serving = [(each.agent, each.part) for each in self.members.values() if each.agent]
        if len(set(serving)) < len(serving):
            raise ValueError("an agent is in the team twice, so it might check its own drafts")
        if len({check.name for check in self.checks}) < len(self.checks):
            raise ValueError("two checks have the same name")
        return self

    def for_inputs(self, names: Container[str]) -> Self:
        """Return a copy without the checks whose inputs were not given.

        Raise SetupError if that would leave the answer unchecked.
        """
        usable = tuple(each for each in self.checks if each.reads is None or each.reads in names)
        charter = self.model_copy(update={"checks": usable})
        if self.checks_answers and not charter.checks_answers:
            wanted = next(check.reads for check in self.checks if check.reads)
            raise SetupError(f"Nothing would check the answer. Give the input '{wanted}'.")
        return charter
