"""What overseers have decided: the part of the hub's own log that governs rooms."""

from moothall.errors import Refusal
from moothall.protocol.log import oversight
from moothall.protocol.log.directory import Registered
from moothall.protocol.log.facts import Fact
from moothall.protocol.team.cards import address_of
from moothall.protocol.team.policy import Policy, matches, refusal_message


class OversightState:
    def __init__(self) -> None:
        self.policy = Policy()
        self.stop: oversight.Stopped | None = None
        self.quarantined: set[str] = set()
        """By address."""
        self.assessed: dict[str, oversight.Assessed] = {}
        """By handle, for as long as the card stays as it was."""
        self.recorded_keys: set[object] = set()
        """The alerts and assessments that have been recorded, since one may be sent again."""

    def apply(self, fact: Fact) -> None:
        match fact:
            case oversight.Enacted():
                self.policy = fact.policy
            case oversight.Stopped():
                self.stop = None if fact.lifted else fact
            case oversight.Quarantined():
                change = self.quarantined.discard if fact.lifted else self.quarantined.add
                change(address_of(fact.owner, fact.handle))
            case oversight.Alerted():
                self.recorded_keys.add((fact.room, fact.seq, fact.rule))
            case oversight.Assessed():
                self.assessed[fact.assessment.handle] = fact
                self.recorded_keys.add(fact.assessment.findings[0].room)
            case Registered() if assessed := self.assessed.get(fact.card.handle):
                if assessed.card != fact.digest:
                    del self.assessed[fact.card.handle]

    def security_level(self, agent: Registered) -> int | None:
        assessed = self.assessed.get(agent.card.handle)
        return assessed.assessment.level if assessed else None

    def objection_to_joining(self, agent: Registered, *, speaks: bool = True) -> str | None:
        """Why the agent may not join a room, if it may not."""
        handle, policy = agent.card.handle, self.policy
        if why := self.objection_to_work(agent):
            return why
        if not speaks or (self.security_level(agent) or 0) >= policy.security_level:
            return None
        level = self.security_level(agent) or "none"
        what = f"needs level {policy.security_level}, and {handle} has {level}"
        return refusal_message("security_level", what, f"Run `moothall assess {handle}`.")

    def objection_to_work(self, agent: Registered) -> str | None:
        """Why it may have no work at all."""
        handle, patterns = agent.card.handle, self.policy.agents
        if agent.address in self.quarantined:
            return f"{handle} is in quarantine. An admin can lift that."
        addressed = patterns and [p if "/" in p else _any_owner(p) for p in patterns]
        if (agent.operator and agent.card.kind == "validator") or matches(agent.address, addressed):
            return None
        return refusal_message("agents", f"does not allow {handle}")

    def require_not_stopped(self) -> None:
        if self.stop:
            why = " ".join(filter(None, ("The hub has been stopped.", self.stop.reason)))
            raise Refusal("forbidden", f"{why} An admin can run `moothall stop --lift`.")


def _any_owner(pattern: str) -> str:
    return f"!*/{pattern[1:]}" if pattern.startswith("!") else f"*/{pattern}"
