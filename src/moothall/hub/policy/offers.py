"""Build the charter for a `start` request: for a registered team, an agent or the asker's draft."""

from collections.abc import Sequence

from moothall.errors import Refusal
from moothall.hub.directory.principal import Principal
from moothall.hub.policy import admission
from moothall.hub.policy.admission import Agents
from moothall.protocol import requests
from moothall.protocol.log.directory import Registered, TeamOffer
from moothall.protocol.team.cards import AUTHOR, STOCK_VALIDATOR, handle_for
from moothall.protocol.team.charter import Charter, GateCheck, Member
from moothall.protocol.work.terms import Terms
from moothall.rules.flow.presets import FlowOptions, qav


def offer_for(
    request: requests.Start,
    addressee: Registered | None,
    asker: Principal,
    agents: Agents,
    default_checks: Sequence[Terms],
) -> TeamOffer:
    """Return the admitted charter for the request, with the inputs and goal that it declares."""
    author = Member(name=AUTHOR, owner=asker.name, operator=asker.is_operator)
    if addressee is None:
        checks = request.checks or default_checks
        if not checks:
            raise Refusal("invalid", "Nothing would check the draft. Name a team, or give checks.")
        charter = solo_charter(AUTHOR, author).model_copy(update={"attempts": 1})
        return TeamOffer(charter=_with_checks(charter, checks, agents))

    if addressee.offer:
        charter = admission.admit_team(addressee, agents)
        if request.own_draft:
            charter = _checks_only(charter, author)
        charter = _with_checks(charter, request.checks, agents)
        return addressee.offer.model_copy(update={"charter": charter})

    card = addressee.card
    if card.kind == "validator" or request.own_draft:
        what = "has no checks" if request.own_draft else "only checks drafts"
        raise Refusal("invalid", f"{card.handle} is not a team, and {what}. Name a team.")
    charter = solo_charter(handle_for(card.handle), admission.as_member(addressee))
    return TeamOffer(charter=_with_checks(charter, (*default_checks, *request.checks), agents))


def solo_charter(handle: str, member: Member) -> Charter:
    """Return a charter in which one member answers alone, with no checks yet."""
    return Charter(
        team=member.name, members={handle: member}, flow=qav(FlowOptions([handle])), checks=()
    )


def _checks_only(team: Charter, author: Member) -> Charter:
    """Cut the team down to its checks on answers, for one draft of an author from outside."""
    checks = tuple(check for check in team.checks if check.scope != "tasks")
    if any(check.kind == "approved" for check in checks):
        raise Refusal(
            "invalid", f"{team.team} would have you approve your own draft. Name another team."
        )
    members = {check.validator: team.members[check.validator] for check in checks}
    if not team.checks_answers or AUTHOR in members:
        raise Refusal("invalid", f"{team.team} has no checks for your draft. Name another team.")
    changes = {
        "members": {AUTHOR: author, **members},
        "checks": checks,
        "flow": qav(FlowOptions([AUTHOR])),
        "attempts": 1,
        "recruits": 0,
        "task_validator": None,
        "version": "",  # a certificate is for the team's own drafts
    }
    return team.model_copy(update=changes)


def _with_checks(charter: Charter, wanted: Sequence[Terms], agents: Agents) -> Charter:
    """Return the charter with further checks after its own, which the stock validator runs."""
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
