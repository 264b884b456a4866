"""Fold the tests of teams and their spot checks, and say which certificate holds for a room."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from moothall.hub.directory.oversight_state import OversightState
from moothall.protocol.log.certifications import Graded, Sampled, Standing, Tested
from moothall.protocol.log.directory import Registered
from moothall.protocol.log.facts import Asked, Fact
from moothall.protocol.team.certificates import Certificate
from moothall.protocol.team.charter import Charter
from moothall.protocol.team.owners import LOCAL_OWNER
from moothall.protocol.values import digest_of
from moothall.rules.certification.thresholds import cut_at
from moothall.rules.governance.apply_policy import policy_digest
from moothall.rules.state.room import Room


def holder_for(owner: str, *, is_operator: bool) -> str:
    """Return whose certificates an owner has. One admin may certify what another serves."""
    return LOCAL_OWNER if is_operator else owner


@dataclass
class Certification:
    """One test, with the labels of its certificate's rooms."""

    tested: Tested
    is_withdrawn: bool = False
    refuted_by: str | None = None
    """The room whose label has withdrawn it."""
    labels: dict[str, bool | None] = field(default_factory=dict)
    """For each sampled room in order, whether its answer was right, or None without a label."""


class Certificates:
    """The part of the hub's own journal that is about certificates."""

    def __init__(self, agents: Mapping[str, Registered], oversight: OversightState) -> None:
        self.by_id: dict[str, Certification] = {}
        """Oldest first."""
        self.by_sampled_room: dict[str, Certification] = {}
        self.undelivered: set[str] = set()
        """The sampled rooms that are known to have ended with nothing to label."""
        self._agents = agents
        self._oversight = oversight

    def apply(self, fact: Fact) -> None:
        match fact:
            case Tested() if fact.id in self.by_id:  # only its share of spot checks has changed
                self.by_id[fact.id].tested = fact
            case Tested():
                for earlier in self.held_by(fact.holder):
                    earlier.is_withdrawn |= _is_refuted(earlier.tested, fact)
                self.by_id[fact.id] = Certification(fact)
            case Sampled():
                self.by_sampled_room[fact.room] = self.by_id[fact.certificate]
                self.by_id[fact.certificate].labels[fact.room] = None
            case Graded():
                graded = self.by_id[fact.certificate]
                graded.labels[fact.room] = fact.right
                if fact.withdraws:
                    for each in self.held_by(graded.tested.holder):
                        each.is_withdrawn |= each.tested.version.base == graded.tested.version.base
                    graded.refuted_by = fact.room

    def held_by(self, holder: str) -> list[Certification]:
        return [each for each in self.by_id.values() if each.tested.holder == holder]

    def standing(self, of: Certification, *, with_outcomes: bool = False) -> Standing:
        tested = of.tested
        given = [right for right in of.labels.values() if right is not None]
        return Standing(
            tested=tested if with_outcomes else tested.model_copy(update={"outcomes": ()}),
            withdrawn=of.is_withdrawn,
            agents_changed=not self.are_current(tested.agents),
            policy_changed=tested.policy != policy_digest(self._oversight.policy),
            labelled=len(given),
            labelled_wrong=given.count(False),
        )

    def are_current(self, versions: Mapping[str, str]) -> bool:
        """Whether these agents are on the hub in these versions."""
        agents = self._agents
        return all(each in agents and agents[each].version == versions[each] for each in versions)

    def for_opening(self, holder: str, charter: Charter, asked: Asked) -> Certification | None:
        """Return the latest test that certified this version, if it covers such a room."""
        for each in reversed(self.held_by(holder) if charter.version else []):
            tested = each.tested
            if tested.certificate and tested.version.digest == charter.version:
                return each if _conditions(charter, asked) in tested.conditions else None
        return None

    def of_team(self, team: Registered) -> Certificate | None:
        """Return the certificate of the version that is served, unless anything has voided it."""
        version = team.offer.charter.version if team.offer else ""
        tests = self.held_by(holder_for(team.owner, is_operator=team.operator))
        for each in reversed(tests):
            if each.tested.certificate and each.tested.version.digest == version:
                standing = self.standing(each)
                is_void = standing.withdrawn or standing.agents_changed or standing.policy_changed
                return None if is_void else each.tested.certificate
        return None

    def for_receipt(self, room: Room) -> Certificate | None:
        """Return the certificate that the room opened with, unless anything has voided it since."""
        charter = room.charter
        known = self.by_id.get(charter.certificate.id) if charter.certificate else None
        if known is None or known.is_withdrawn or known.tested.version.digest != charter.version:
            return None
        served_by = (self._agents.get(m.agent or "") for m in charter.members.values() if m.part)
        offers = (team.offer if team else None for team in served_by)
        if not all(offer and offer.charter.version == charter.version for offer in offers):
            return None
        is_covered = conditions_of(room) in known.tested.conditions
        return charter.certificate if is_covered and self.are_current(known.tested.agents) else None


def conditions_of(room: Room) -> str:
    """Return the conditions of a room as it stands. No test ran with anyone stepping in."""
    stepped_in = room.guidance or room.dismissed or room.former_agents
    return "" if stepped_in else _conditions(room.charter, room.asked)


def other_agents(charter: Charter) -> dict[str, str]:
    """Return the versions of the hub's agents that the team itself names."""
    of_policy = {check.validator for check in charter.checks if check.is_from_policy}
    own = (member for handle, member in charter.members.items() if handle not in of_policy)
    return {member.agent: member.version for member in own if member.agent and not member.part}


def _conditions(charter: Charter, asked: Asked) -> str:
    """Return a digest of all that can change an answer, and that the version leaves out."""
    checks = [check.name for check in charter.checks if not check.is_from_policy]
    budget = charter.budget.model_dump(mode="json")
    policy = charter.permits.digest
    return digest_of([checks, asked.instruction, budget, policy, other_agents(charter)])


def _is_refuted(earlier: Tested, later: Tested) -> bool:
    """Whether further cases have brought the share of wrong answers above the earlier bound."""
    certificate = earlier.certificate
    if not (certificate and later.version.continues(earlier.version)):
        return False
    cut = cut_at(later.outcomes, certificate.threshold)
    return cut.wrong > certificate.wrong_at_most * cut.delivered
