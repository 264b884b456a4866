"""A charter under a policy."""

from collections.abc import Mapping, Sequence

from moothall.protocol.team.cards import handle_for
from moothall.protocol.team.charter import Charter, GateCheck, Member
from moothall.protocol.team.policy import POLICY_CHECK_PREFIX, Policy, RoomPolicy, matches
from moothall.protocol.values import digest_of

_PEOPLE = Member(name="approvers", speaks=False, owner="policy:", operator=True)


def policy_digest(policy: Policy) -> str:
    chosen = policy.model_dump(mode="json", exclude_defaults=True)
    return digest_of(chosen) if chosen else ""


def charter_under_policy(
    charter: Charter, policy: Policy, added: Sequence[tuple[Member, GateCheck]]
) -> Charter:
    """In place of any earlier policy. `added` are this one's checks, each with its validator."""
    checks = [check for check in charter.checks if not check.is_from_policy]
    earlier = {check.validator for check in charter.checks}
    earlier -= {charter.task_validator, *(check.validator for check in checks)}
    members = {h: m for h, m in charter.members.items() if h not in earlier}

    people = GateCheck(name="approval", validator="approvers", kind="approved")
    approvals = [
        (_PEOPLE, people.model_copy(update={"approvers": approvers}))
        for approvers in policy.approvals
        if matches(charter.team, approvers.answers)
    ]
    # A policy's validator may open rooms to reach its verdict. Those cannot wait for it in turn.
    above = charter.parent.above if charter.parent else ()
    works_for_policy = any(member.address in above for member, _ in added)
    for member, check in () if works_for_policy else (*added, *approvals):
        members[handle := _seat(members, member)] = member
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


def _seat(members: Mapping[str, Member], member: Member) -> str:
    same = (h for h, m in members.items() if m == member or (m.agent and m.agent == member.agent))
    return next(same, handle_for(member.agent or member.name, members))
