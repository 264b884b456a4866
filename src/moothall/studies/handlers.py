"""Studies. A rater is told nothing that says whose an answer is."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from moothall.errors import Refusal
from moothall.formats.text import completion_text, decode_artifact, shorten
from moothall.hub.directory.principal import Principal
from moothall.hub.handlers.caller import Caller
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol import labelling
from moothall.protocol.log.studies import Exhibit, Findings, Item, Planned, Shelved, StudySummary
from moothall.protocol.values import digest_of
from moothall.protocol.work.content import Artifact, Completion
from moothall.rules.state.room import Room
from moothall.rules.studies import Study
from moothall.rules.views.readers import OVERSEER, OwnerReader

_MOST_SHOWN = 100_000
_UNSHOWN = "(A file that is not text)"


async def open_study(caller: Caller, request: labelling.OpenStudy) -> StudySummary:
    studies, by = caller.hub.studies, caller.principal
    plan = request.plan.model_copy(update={"items": await _usable(caller, request.plan.items)})
    await caller.hub.directory.catch_up()
    known = {token.name for token in caller.hub.directory.listed_tokens}
    if stranger := next((name for name in plan.raters if name not in known), None):
        raise Refusal("invalid", f"No token is named {stranger}. Have an admin create it first.")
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
    while (left := study.items_left_for(rater))[request.skip :]:
        item = plan.items[number := left[request.skip]]
        rooms = [caller.hub.room(room) for room in (item.room, item.rival) if room]
        for room in rooms:
            await room.catch_up()
        if any(room.state.erased for room in rooms):
            study.erased.add(number)
            continue
        answers = [await _answer(room) for room in rooms]
        return Exhibit(
            item=number,
            goal=rooms[0].state.asked.goal,
            inputs=await _materials(rooms[0]),
            answers=study.answers_for(rater, number, answers),
            rubric=plan.rubric,
            left=len(left),
        )
    return None


async def label(caller: Caller, request: labelling.Label) -> None:
    rater = (caller.principal.name, request.model)
    if not request.model:
        _require_person(caller.principal)
    await caller.hub.studies.record(
        rater[0],
        lambda: _find(caller, request.study, to_write=True).decide_label(
            rater, request.item, request.marks
        ),
    )


async def write(caller: Caller, request: labelling.WriteAnswer) -> None:
    _require_person(by := caller.principal)
    await caller.hub.studies.record(
        by.name,
        lambda: _find(caller, request.study, to_write=True).decide_answer(
            by.name, request.item, request.text
        ),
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


async def _usable(caller: Caller, items: Sequence[Item]) -> tuple[Item, ...]:
    """Those whose rooms have answers to the very same request, and are in no earlier item."""
    usable, used = list[Item](), set[str]()
    for item in items:
        names = [item.room, *([] if item.rival is None else [item.rival])]
        states = [await _shareable(caller, name) for name in names]
        if item.written and states[0].charter.redact:
            why = "An answer without placeholders would stand out. Have raters write theirs."
            raise Refusal("invalid", f"Room {item.room} is redacted. {why}")
        answered = all(state.status == "delivered" and not state.erased for state in states)
        is_new = len(set(names) - used) == len(names)
        if answered and is_new and len(set(map(_request, states))) == 1:
            usable.append(item)
            used.update(names)
    if not usable:
        raise Refusal("invalid", "No item has delivered answers to one same request. Name others.")
    return tuple(usable)


async def _shareable(caller: Caller, room_id: str) -> Room:
    room, reader = await caller.visit(room_id)
    if isinstance(reader, OwnerReader):
        raise Refusal("forbidden", f"Only {room.state.asker} can show room {room_id} to others.")
    return room.state


def _request(room: Room) -> str:
    shown = {
        i.name: i.artifact.digest if i.artifact else i.text for i in room.inputs if not i.hidden
    }
    return digest_of([room.asked.goal, room.asked.instruction, room.asked.data, shown])


async def _materials(room: LiveRoom) -> dict[str, str]:
    asked = room.state.asked
    shown = {"Instruction": asked.instruction, "Data": completion_text(Completion(data=asked.data))}
    for given in (given for given in room.state.inputs if not given.hidden):
        text = decode_artifact(await _whole(room, given.artifact)) if given.artifact else given.text
        shown[given.name] = _UNSHOWN if text is None else shorten(text, _MOST_SHOWN)
    return {name: text for name, text in shown.items() if text}


async def _answer(room: LiveRoom) -> str:
    assert room.state.goal.result is not None
    content = room.state.goal.result.content
    files = tuple([await _whole(room, file) for file in content.artifacts])
    return shorten(completion_text(replace(content, artifacts=files)), _MOST_SHOWN) or _UNSHOWN


async def _whole(room: LiveRoom, file: Artifact) -> Artifact:
    return file.with_content(await room.artifact(OVERSEER, file.digest))


def _find(caller: Caller, name: str, *, to_write: bool = False) -> Study:
    study, who = caller.hub.studies.open.get(name), caller.principal
    if not (study and _rates(who, study)):
        raise Refusal("unknown", f"There is no study {name:.64}. `moothall study list` has yours.")
    if to_write and who.role == "auditor" and who.name not in study.planned.plan.raters:
        raise Refusal("forbidden", "An auditor labels only a study that names them as a rater.")
    return study


def _oversees(who: Principal, study: Study) -> bool:
    return who.is_overseer or who.name == study.planned.owner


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
        left=len(study.items_left_for((reader.name, None))),
        oversees=_oversees(reader, study),
    )
