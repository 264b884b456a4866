"""Studies. A rater is told nothing that says whose an answer is."""

import json
import secrets

from moothall.errors import Refusal
from moothall.hub.access import Principal
from moothall.hub.handlers.caller import Caller
from moothall.hub.room import LiveRoom
from moothall.protocol import labelling
from moothall.protocol.studies import Exhibit, Findings, Planned, Shelved, StudySummary
from moothall.protocol.values import digest_of
from moothall.rules.studies import Study


async def open_study(caller: Caller, request: labelling.OpenStudy) -> StudySummary:
    studies, by, plan = caller.hub.studies, caller.principal, request.plan
    for item in plan.items:
        rooms = [await _delivered(caller, room) for room in (item.room, item.rival) if room]
        if len({room.state.asked.goal for room in rooms}) > 1:
            raise Refusal("invalid", f"{item.room} and {item.rival} differ in goal. Pair others.")
    name = digest_of([by.name, request.key])[:16]

    def decide() -> Planned | None:
        if (earlier := studies.open.get(name)) and earlier.planned.plan == plan:
            return None
        if earlier or name in studies.shelved:
            raise Refusal("conflict", "That key already opened a different study. Use a new key.")
        return Planned(study=name, owner=by.name, plan=plan, seed=secrets.token_hex(16))

    await studies.record(by.name, decide)
    return _summary(_find(caller, name), by)


async def listed(caller: Caller, _: labelling.ListStudies) -> list[StudySummary]:
    await (studies := caller.hub.studies).catch_up()
    by = caller.principal
    return [_summary(study, by) for study in reversed(studies.open.values()) if _rates(by, study)]


async def exhibit(caller: Caller, request: labelling.ReadExhibit) -> Exhibit | None:
    await caller.hub.studies.catch_up()
    study, rater = _find(caller, request.study), (caller.principal.name, request.model)
    plan = study.planned.plan
    while (left := study.left_for(rater))[request.skip :]:
        item = plan.items[number := left[request.skip]]
        rooms = [caller.hub.room(room) for room in (item.room, item.rival) if room]
        for room in rooms:
            await room.catch_up()
        if any(room.state.erased for room in rooms):
            study.erased.add(number)
            continue
        state = rooms[0].state
        return Exhibit(
            item=number,
            goal=state.asked.goal,
            inputs={i.name: i.text or "(a file)" for i in state.inputs if not i.hidden},
            answers=study.shown(rater, number, list(map(_answer, rooms))),
            rubric=plan.rubric,
            left=len(left),
        )
    return None


async def label(caller: Caller, request: labelling.Label) -> None:
    rater = (caller.principal.name, request.model)
    if not request.model:
        _require_person(caller.principal)
    await caller.hub.studies.record(
        rater[0], lambda: _find(caller, request.study).label(rater, request.item, request.marks)
    )


async def write(caller: Caller, request: labelling.WriteAnswer) -> None:
    _require_person(by := caller.principal)
    await caller.hub.studies.record(
        by.name, lambda: _find(caller, request.study).answer(by.name, request.item, request.text)
    )


async def findings(caller: Caller, request: labelling.ReadFindings) -> Findings:
    await caller.hub.studies.catch_up()
    if not _oversees(caller.principal, study := _find(caller, request.study)):
        raise Refusal("forbidden", f"Only {study.planned.owner} and admins see its findings.")
    return study.findings


async def shelve(caller: Caller, request: labelling.ShelveStudy) -> None:
    def decide() -> Shelved:
        owner = _find(caller, request.study).planned.owner
        if by.role != "admin" and by.name != owner:
            raise Refusal("forbidden", f"Only {owner} or an admin can shelve this study.")
        return Shelved(study=request.study)

    await caller.hub.studies.record((by := caller.principal).name, decide)


async def _delivered(caller: Caller, room_id: str) -> LiveRoom:
    room, reader = await caller.visit(room_id)
    if not reader.sees_all:
        raise Refusal("forbidden", f"Only {room.state.asker} can show room {room_id} to others.")
    if room.state.status != "delivered" or room.state.erased:
        raise Refusal("invalid", f"Room {room_id} has no answer. Leave it out.")
    return room


def _answer(room: LiveRoom) -> str:
    assert room.state.goal.result is not None
    content = room.state.goal.result.content
    return content.text.strip() or json.dumps(content.data, ensure_ascii=False, indent=2)


def _find(caller: Caller, name: str) -> Study:
    if (study := caller.hub.studies.open.get(name)) and _rates(caller.principal, study):
        return study
    raise Refusal("unknown", f"There is no study {name:.64}. `moothall study list` has yours.")


def _oversees(who: Principal, study: Study) -> bool:
    return who.oversees or who.name == study.planned.owner


def _rates(who: Principal, study: Study) -> bool:
    return _oversees(who, study) or who.name in study.planned.plan.raters


def _require_person(who: Principal) -> None:
    if who.role == "agent":
        raise Refusal("forbidden", "An agent's token cannot speak for a person. Name the `model`.")


def _summary(study: Study, reader: Principal) -> StudySummary:
    planned = study.planned
    return StudySummary(
        study=planned.study,
        title=planned.plan.title,
        owner=planned.owner,
        compares=study.compares,
        items=len(planned.plan.items),
        left=len(study.left_for((reader.name, None))),
        oversees=_oversees(reader, study),
    )
