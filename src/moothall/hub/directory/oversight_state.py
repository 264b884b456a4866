"""Fold what overseers have decided: the policy, a stop, quarantines and assessments."""

from moothall.errors import Refusal
from moothall.protocol.log import oversight
from moothall.protocol.log.directory import Registered
from moothall.protocol.log.facts import Fact
from moothall.protocol.team.cards import address_of
from moothall.protocol.team.policy import Policy, matches, refusal_message


class OversightState:
    """The part of the hub's own journal that governs rooms and agents."""

    def __init__(self) -> None:
        self.policy = Policy()
        self.stop: oversight.Stopped | None = None
        self.quarantined: set[str] = set()
        """The addresses of the agents that are in quarantine."""
        self.assessed: dict[str, oversight.Assessed] = {}
        """By handle, for as long as the card stays as it was."""
        self.recorded_keys: set[object] = set()
        """Identifies each alert and assessment on record, since one may be sent again."""

    def apply(self, fact: Fact) -> None:
        match fact:
            case oversight.Enacted():
                self.policy = fact.policy
            case oversight.Stopped():
                self.stop = None if fact.lifted else fact
            case oversight.Quarantined(lifted=True):
                self.quarantined.discard(address_of(fact.owner, fact.handle))
            case oversight.Quarantined():
                self.quarantined.add(address_of(fact.owner, fact.handle))
            case oversight.Alerted():
                self.recorded_keys.add((fact.room, fact.seq, fact.rule))
            case oversight.Assessed():
                self.assessed[fact.assessment.handle] = fact
                self.recorded_keys.add(fact.assessment.findings[0].room)
            case Registered():
                assessed = self.assessed.get(fact.card.handle)
                if assessed and assessed.card != fact.digest:
                    del self.assessed[fact.card.handle]

    def security_level(self, agent: Registered) -> int | None:
        assessed = self.assessed.get(agent.card.handle)
        return assessed.assessment.level if assessed else None

    def objection_to_joining(self, agent: Registered, *, speaks: bool = True) -> str | None:
        """Return why the agent may not join a room, or None if it may."""
        if objection := self.objection_to_work(agent):
            return objection
        level = self.security_level(agent)
        if not speaks or (level or 0) >= self.policy.security_level:
            return None
        handle = agent.card.handle
        what = f"needs level {self.policy.security_level}, and {handle} has {level or 'none'}"
        return refusal_message("security_level", what, f"Run `moothall assess {handle}`.")

    def objection_to_work(self, agent: Registered) -> str | None:
        """Return why the agent may have no work at all, or None if it may."""
        handle = agent.card.handle
        if agent.address in self.quarantined:
            return f"{handle} is in quarantine. An admin can lift that."
        if agent.operator and agent.card.kind == "validator":
            return None
        patterns = self.policy.agents
        if patterns is None or matches(agent.address, list(map(_as_address_pattern, patterns))):
            return None
        return refusal_message("agents", f"does not allow {handle}")

    def require_not_stopped(self) -> None:
        if self.stop:
            cause = f"The hub has been stopped. {self.stop.reason}".rstrip()
            raise Refusal("forbidden", f"{cause} An admin can run `moothall stop --lift`.")


def _as_address_pattern(pattern: str) -> str:
    """Make a pattern that names no owner match the handle under any owner."""
    if "/" in pattern:
        return pattern
    return f"!*/{pattern[1:]}" if pattern.startswith("!") else f"*/{pattern}"
