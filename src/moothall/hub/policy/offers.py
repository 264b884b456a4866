"""The charter for a room that names a registered team or agent, or checks its asker's draft."""

from collections.abc import Sequence

from moothall.errors import Refusal
from moothall.hub.directory.principal import Principal
from moothall.hub.hub import Hub
from moothall.hub.policy import admission
from moothall.hub.policy.admission import Agents
from moothall.protocol import requests
from moothall.protocol.log.directory import Registered, TeamOffer
from moothall.protocol.team.cards import AUTHOR, STOCK_VALIDATOR, handle_for
from moothall.protocol.team.charter import Charter, GateCheck, Member
from moothall.protocol.work.terms import Terms
from moothall.rules.flow.presets import FlowOptions, qav


def find_addressee(request: requests.Start, asker: Principal, hub: Hub) -> Registered | None:
    """The team or agent that is asked. A draft that only faces checks needs none."""
    if request.team:
        return admission.find_agent(hub.directory.agents, request.team, asker.name)
    return None if request.own_draft else admission.find_lead(hub.directory.agents)


def offer_for(
    request: requests.Start, agent: Registered | None, asker: Principal, hub: Hub
) -> TeamOffer:
    agents, extra = hub.directory.agents, request.checks
    author = Member(name=AUTHOR, owner=asker.name, operator=asker.is_operator)
    if agent is None:
        if not (extra or hub.default_checks):
            raise Refusal("invalid", "Nothing would check the draft. Name a team, or give checks.")
        charter = solo_charter(AUTHOR, author).model_copy(update={"attempts": 1})
        return TeamOffer(charter=_with_checks(charter, extra or hub.default_checks, agents))

    if agent.offer:
        charter = admission.admit_team(agent, agents)
        charter = _gate_of(charter, author) if request.own_draft else charter
        return agent.offer.model_copy(update={"charter": _with_checks(charter, extra, agents)})
    if agent.card.kind == "validator" or request.own_draft:
        what = "has no checks" if request.own_draft else "only checks drafts"
        raise Refusal("invalid", f"{agent.card.handle} is not a team, and {what}. Name a team.")
    charter = solo_charter(handle_for(agent.card.handle), admission.as_member(agent))
    return TeamOffer(charter=_with_checks(charter, (*hub.default_checks, *extra), agents))


def solo_charter(handle: str, member: Member) -> Charter:
    return Charter(
        team=member.name, members={handle: member}, flow=qav(FlowOptions([handle])), checks=()
    )


def _gate_of(team: Charter, author: Member) -> Charter:
    """The team's checks on answers, for one draft of an author from outside."""
    checks = tuple(check for check in team.checks if check.scope != "tasks")
    if any(check.kind == "approved" for check in checks):
        raise Refusal(
            "invalid", f"{team.team} would have you approve your own draft. Name another team."
        )
    members = {check.validator: team.members[check.validator] for check in checks}
    if not team.checks_answers or AUTHOR in members:
        raise Refusal("invalid", f"{team.team} has no checks for your draft. Name another team.")
    own = {
        "members": {AUTHOR: author, **members},
        "checks": checks,
        "flow": qav(FlowOptions([AUTHOR])),
    }
    return team.model_copy(update={**own, "attempts": 1, "recruits": 0, "task_validator": None})


def _with_checks(charter: Charter, wanted: Sequence[Terms], agents: Agents) -> Charter:
    """They come after the charter's own."""
    if not wanted:
        return charter
    validator = admission.stock_validator(agents)
    seated = (
        handle for handle, member in charter.members.items() if member.agent == STOCK_VALIDATOR
    )
    handle = next(seated, handle_for(STOCK_VALIDATOR, charter.members))
    checks = list(charter.checks)
    for terms in wanted:
        name = handle_for(terms.check, {check.name for check in checks})
        checks.append(GateCheck(name=name, validator=handle, kind=terms.kind, terms=terms))
    return charter.with_members({handle: validator}).model_copy(update={"checks": tuple(checks)})
