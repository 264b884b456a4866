"""Certify a team from rooms that it has run, and list what has been certified.

The hub reads each room's ending and score from its log, and does the statistics itself. Only
whether an answer was right is the owner's word, and the certificate names that owner.
"""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.hub.clock import now_ms
from moothall.hub.directory.certificates import conditions_of, holder_for, other_agents
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import ANYONE, PARTICIPANTS, Route, handles
from moothall.protocol import requests
from moothall.protocol.log.certifications import CaseOutcome, Standing, TeamVersion, Tested
from moothall.protocol.team.certificates import Certificate
from moothall.protocol.values import digest_of
from moothall.rules.certification.attempts import History, missing_cases_message
from moothall.rules.certification.thresholds import search_thresholds
from moothall.rules.gate.scores import lowest_score
from moothall.rules.governance.apply_policy import policy_digest
from moothall.rules.state.room import Room


class _Run(NamedTuple):
    """What the hub has read from the rooms of a request."""

    outcomes: list[CaseOutcome]
    conditions: set[str]
    agents: dict[str, str]


@handles(requests.Certify, PARTICIPANTS)
async def certify(caller: Caller, request: requests.Certify) -> Tested:
    directory = caller.hub.directory
    certificates = directory.certificates
    await directory.catch_up()
    run = await _read_rooms(caller, request)
    decided: list[Tested] = []

    def decide() -> Tested | None:
        own = certificates.held_by(holder_of(caller))
        tests = [certificates.standing(each, with_outcomes=True) for each in own]
        decided.append(_test(caller, request, run, History(tests, request.version)))
        return None if any(each.tested == decided[-1] for each in own) else decided[-1]

    await directory.record(caller.principal, decide)
    return decided[-1]


@handles(
    requests.ListCertifications, ANYONE, Route("GET", "/certificates", query=("team", "everyone"))
)
async def list_certifications(
    caller: Caller, request: requests.ListCertifications
) -> list[Standing]:
    await caller.hub.directory.catch_up()
    certificates = caller.hub.directory.certificates
    sees_all = request.everyone and caller.principal.is_overseer
    visible = certificates.by_id.values() if sees_all else certificates.held_by(holder_of(caller))
    return [
        certificates.standing(each, with_outcomes=request.with_outcomes)
        for each in visible
        if request.team in (None, each.tested.team)
    ]


def holder_of(caller: Caller) -> str:
    return holder_for(caller.principal.name, is_operator=caller.principal.is_operator)


async def _read_rooms(caller: Caller, request: requests.Certify) -> _Run:
    if len({grade.room for grade in request.grades}) < len(request.grades):
        raise Refusal("invalid", "Two cases have the same room. Run each case in its own.")
    run = _Run([], set(), {})
    for grade in request.grades:
        room = (await caller.visible_room(grade.room)).state
        if objection := _objection_to(room, caller, request.version):
            raise Refusal("invalid", f"Room {grade.room} cannot count. {objection}")
        answer = room.goal.result if room.status == "delivered" else None
        score = lowest_score(answer.verdicts) if answer else None
        run.outcomes.append(CaseOutcome(**dict(grade), delivered=bool(answer), score=score or 0))
        run.conditions.add(conditions_of(room))
        run.agents.update(other_agents(room.charter))
    return run


def _objection_to(room: Room, caller: Caller, version: TeamVersion) -> str | None:
    directory = caller.hub.directory
    agents = other_agents(room.charter)
    if room.asker != caller.principal.name or room.charter.version != version.base:
        return "You did not run it with this version of the team."
    if room.status == "running":
        return "It is still running. Wait for it to end."
    if not room.charter.checks_answers:
        return "A team without checks has no receipt to certify. Add a check."
    if not conditions_of(room):
        return "Someone stepped into it. Run the cases again."
    if unversioned := [handle for handle in agents if not agents[handle]]:
        return f"A change to {unversioned[0]} would go unnoticed. Join it with `moothall join`."
    has_same_policy = room.charter.permits.digest == policy_digest(directory.oversight.policy)
    if not (has_same_policy and directory.certificates.are_current(agents)):
        return "The policy or one of its agents has changed since. Run the cases again."
    return None


def _test(caller: Caller, request: requests.Certify, run: _Run, history: History) -> Tested:
    """Return the test of all of this version's cases, or the same test if it has been made."""
    aim = request.aim
    outcomes = _all_outcomes(run.outcomes, history)
    for same in history.own:
        if (same.aim, same.outcomes) == (aim, outcomes):
            return same.model_copy(update={"spot_checks": request.spot_checks})

    risk = history.next_risk(aim.confidence)
    passed = search_thresholds(outcomes, aim.max_wrong, risk).passed
    test_id = secrets.token_hex(8)
    certificate = passed and Certificate(
        id=test_id,
        wrong_at_most=aim.max_wrong,
        confidence=history.confidence_after(risk),
        cases=len(outcomes),
        cases_digest=digest_of(sorted([each.case, each.scoring] for each in outcomes)),
        labelled_by=caller.principal.name,
        time=now_ms(),
        **passed._asdict(),
    )
    return Tested(
        id=test_id,
        team=request.team,
        holder=holder_of(caller),
        version=request.version,
        aim=aim,
        attempt=len(history.tries) + 1,
        risk=risk,
        agents=history.own[-1].agents if history.own else run.agents,
        policy=policy_digest(caller.hub.directory.oversight.policy),
        outcomes=outcomes,
        conditions=tuple(sorted(run.conditions.union(*(each.conditions for each in history.own)))),
        certificate=certificate,
        spot_checks=request.spot_checks,
    )


def _all_outcomes(new: Sequence[CaseOutcome], history: History) -> tuple[CaseOutcome, ...]:
    """Add the new outcomes to those that stand. A case's first run counts, unless relabelled."""
    by_case = history.outcomes
    for outcome in new:
        known = by_case.get(outcome.case)
        if outcome.case in history.spent:
            cause = f"The case of room {outcome.room} has tested another team or version"
            raise Refusal("conflict", f"{cause}. Use new cases.")
        if known is None or known.scoring != outcome.scoring:
            by_case[outcome.case] = outcome
    if missing := history.owed - by_case.keys():
        raise Refusal("conflict", missing_cases_message(len(missing)))
    return tuple(by_case.values())
