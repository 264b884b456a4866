"""Write the hub's policy into a room's charter, as further checks, limits and permissions."""

from collections.abc import Mapping, Sequence

from moothall.protocol.team.cards import handle_for
from moothall.protocol.team.charter import Charter, GateCheck, Member
from moothall.protocol.team.policy import POLICY_CHECK_PREFIX, Policy, RoomPolicy, matches
from moothall.protocol.values import digest_of

_APPROVERS = Member(name="approvers", speaks=False, owner="policy:", operator=True)


def policy_digest(policy: Policy) -> str:
    """Return the digest of what the policy sets, or an empty string if it sets nothing."""
    chosen = policy.model_dump(mode="json", exclude_defaults=True)
    return digest_of(chosen) if chosen else ""


def charter_under_policy(
    charter: Charter, policy: Policy, added: Sequence[tuple[Member, GateCheck]]
) -> Charter:
    """Return the charter under this policy, in place of any earlier one.

    `added` holds the policy's checks, each with its validator.
    """
    checks = [check for check in charter.checks if not check.is_from_policy]
    # The validators that served only the earlier policy leave with it.
    leaving = {check.validator for check in charter.checks}
    leaving -= {charter.task_validator, *(check.validator for check in checks)}
    members = {handle: each for handle, each in charter.members.items() if handle not in leaving}

    approval = GateCheck(name="approval", validator="approvers", kind="approved")
    approvals = [
        (_APPROVERS, approval.model_copy(update={"approvers": approvers}))
        for approvers in policy.approvals
        if matches(charter.team, approvers.answers)
    ]
    # A policy's validator may open rooms to reach its verdict. Those cannot wait for it in turn.
    above = charter.parent.above if charter.parent else ()
    works_for_policy = any(member.address in above for member, _ in added)
    for member, check in () if works_for_policy else (*added, *approvals):
        handle = _handle_of(members, member)
        members[handle] = member
        taken = {
            each.name.removeprefix(POLICY_CHECK_PREFIX) for each in checks if each.is_from_policy
        }
        name = POLICY_CHECK_PREFIX + handle_for(check.name, taken)
        checks.append(check.model_copy(update={"name": name, "validator": handle}))

    permits = RoomPolicy(
        digest=policy_digest(policy),
        models=policy.models,
        tools=policy.tools,
        approvals=policy.approvals,
    )
    return charter.model_copy(
        update={
            "members": members,
            # People are asked last, and only about what has passed all else.
            "checks": tuple(sorted(checks, key=lambda check: check.kind == "approved")),
            "budget": charter.budget.model_copy(update=policy.budget.exceeded_by(charter.budget)),
            "permits": permits,
        }
    )


def _handle_of(members: Mapping[str, Member], member: Member) -> str:
    """Return the handle for a policy's validator: the one it has already, or a new one."""
    for handle, other in members.items():
        if other == member or (other.agent and other.agent == member.agent):
            return handle
    return handle_for(member.agent or member.name, members)
