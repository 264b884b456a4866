"""Apply the hub's policy to a room when it opens or resumes, and to an asker's daily spending."""

from moothall.errors import Refusal
from moothall.hub.clock import now_ms
from moothall.hub.directory.directory import Directory
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.policy import admission
from moothall.protocol.team.cards import STOCK_VALIDATOR
from moothall.protocol.team.charter import Charter, GateCheck, Member
from moothall.protocol.team.policy import Policy, PolicyValidator, refusal_message
from moothall.protocol.work.spending import Budget
from moothall.protocol.work.terms import Terms
from moothall.rules.governance import apply_policy
from moothall.store.tables.indexes import Indexes


def enforce_policy(charter: Charter, asker: str, directory: Directory) -> Charter:
    """Vet a charter that a client or a team's owner wrote, and return it under the policy."""
    for check in charter.checks:
        if check.is_from_policy or check.approvers:
            raise Refusal(
                "invalid", f"Only the policy has checks such as '{check.name}'. Rename it."
            )
    require_allowed_members(charter, directory)
    return add_policy(charter, asker, directory)


def add_policy(charter: Charter, asker: str, directory: Directory) -> Charter:
    """Return the charter with the policy's checks, their validators and its limits."""
    policy = directory.oversight.policy
    added = [_build_policy_check(wanted, asker, directory) for wanted in policy.checks]
    authors = {member.agent for member in charter.members.values() if member.speaks}
    for validator, _ in added:
        if validator.agent and validator.agent in authors:
            message = refusal_message("checks", f"needs {validator.agent}", "It cannot write too.")
            raise Refusal("forbidden", message)
    return apply_policy.charter_under_policy(charter, policy, added)


def require_runnable_checks(policy: Policy, directory: Directory) -> None:
    """Refuse a policy with a check that cannot run, since that would stop every room."""
    from moothall.checks.stock_validator import build_check

    for check in policy.checks:
        if not isinstance(check, PolicyValidator):
            build_check(check)
        elif check.handle == STOCK_VALIDATOR:
            raise Refusal("invalid", "checks: Name what the stock validator is to run, as `judge`.")
        else:
            agent = directory.agents.get(check.handle)
            if agent and not agent.operator:
                cause = f"{check.handle} belongs to {agent.owner}, who is no admin"
                raise Refusal("invalid", f"checks: {cause}. Join it with an admin's token.")


def require_allowed_members(charter: Charter, directory: Directory) -> None:
    """Refuse a charter with a member that the policy or a quarantine keeps out."""
    oversight = directory.oversight
    policy = oversight.policy
    allows_own = policy.own_agents
    if allows_own is None:  # an asker's own agent would get round a policy that vets cards
        allows_own = policy.agents is None and policy.security_level == 0
    for member in charter.members.values():
        agent = directory.agents.get(member.agent or "")
        objection = oversight.objection_to_joining(agent, speaks=member.speaks) if agent else None
        if objection:
            raise Refusal("forbidden", objection)
        if member.speaks and not (member.agent or allows_own):
            what = f"does not allow {member.name}"
            remedy = "Join it to the hub, and name it there."
            raise Refusal("forbidden", refusal_message("own_agents", what, remedy))


def require_within_ceiling(budget: Budget, directory: Directory) -> None:
    """Refuse a budget that is above the policy's ceiling for one room."""
    for limit, most in directory.oversight.policy.budget.exceeded_by(budget).items():
        what = f"allows a room at most {most:g}"
        raise Refusal("forbidden", refusal_message(f"budget.{limit}", what, "Ask for less."))


async def daily_limit_reason(asker: str, directory: Directory, indexes: Indexes) -> str | None:
    """Return why the asker may spend no more today, or None if they may."""
    limits = {name: most for name, most in directory.oversight.policy.daily if most is not None}
    spent = await indexes.spent_today(asker, now_ms()) if limits else {}
    for name, most in limits.items():
        if spent[name] >= most and spent[name]:  # a limit of $0 still lets free models work
            what = f"allows {asker} {most:g} a day, and that is spent"
            return refusal_message(f"daily.{name}", what, "Go on after midnight UTC.")
    return None


def _build_policy_check(
    wanted: Terms | PolicyValidator, asker: str, directory: Directory
) -> tuple[Member, GateCheck]:
    """Return one of the policy's checks, with the member that is to run it."""
    if isinstance(wanted, PolicyValidator):
        agent = directory.agents.get(wanted.handle)
        if not (agent and agent.operator) or agent.card.takes_terms or asker == LOCAL_ADMIN.name:
            what = f"needs the operator's validator {wanted.handle} on a running hub"
            raise Refusal("forbidden", refusal_message("checks", what))
        check = GateCheck(
            name=wanted.handle, validator=wanted.handle, kind=agent.card.evidence_kind
        )
        return admission.as_member(agent).model_copy(update={"speaks": False}), check
    check = GateCheck(name=wanted.check, validator="policy", kind=wanted.kind, terms=wanted)
    if asker == LOCAL_ADMIN.name:  # it is the operator, and has no stock validator but its own
        return Member(name="policy", speaks=False, owner=asker, operator=True), check
    return admission.stock_validator(directory.agents), check
