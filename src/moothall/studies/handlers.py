"""Handle the requests about studies. A rater is told nothing that says whose an answer is."""

import secrets

from moothall.errors import Refusal
from moothall.hub.directory.principal import Principal
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import ANYONE, PARTICIPANTS, Route, handles
from moothall.protocol.log.studies import Labelled, Planned, Shelved, Wrote
from moothall.protocol.values import digest_of
from moothall.studies import items, requests
from moothall.studies.findings import build_findings
from moothall.studies.journal import studies_of
from moothall.studies.study import Rater, Study
from moothall.studies.views import Exhibit, Findings, StudySummary


@handles(
    requests.OpenStudy,
    PARTICIPANTS,
    Route("POST", "/studies", body=("plan",), body_schema="NewStudy", idempotent=True, status=201),
)
async def open_study(caller: Caller, request: requests.OpenStudy) -> StudySummary:
    studies = studies_of(caller.hub)
    owner = caller.principal.name
    usable = await items.usable_items(caller, request.plan.items)
    plan = request.plan.model_copy(update={"items": usable})
    await caller.hub.directory.catch_up()
    token_names = {token.name for token in caller.hub.directory.listed_tokens}
    for rater in plan.raters:
        if rater not in token_names:
            raise Refusal("invalid", f"No token is named {rater}. Have an admin create it first.")
    study_id = digest_of([owner, request.key])[:16]

    def decide() -> Planned | None:
        earlier = studies.open.get(study_id)
        if earlier and earlier.planned.plan == plan:
            return None
        if earlier or study_id in studies.shelved:
            raise Refusal("conflict", "That key already opened a different study. Use a new key.")
        return Planned(study=study_id, owner=owner, plan=plan, seed=secrets.token_hex(16))

    await studies.record(owner, decide)
    return _summarise(_find_study(caller, study_id), caller.principal)


@handles(requests.ListStudies, ANYONE, Route("GET", "/studies"))
async def list_studies(caller: Caller, _: requests.ListStudies) -> list[StudySummary]:
    studies = studies_of(caller.hub)
    await studies.catch_up()
    return [
        _summarise(study, caller.principal)
        for study in reversed(studies.open.values())
        if _may_see(caller.principal, study)
    ]


@handles(
    requests.ReadExhibit, ANYONE, Route("GET", "/studies/{study}/next", query=("model", "skip"))
)
async def read_exhibit(caller: Caller, request: requests.ReadExhibit) -> Exhibit | None:
    await studies_of(caller.hub).catch_up()
    study = _find_study(caller, request.study)
    rater = Rater(caller.principal.name, request.model)
    for number in study.items_left_for(rater)[request.skip :]:
        item = study.planned.plan.items[number]
        rooms = [await caller.hub.rooms.load(room_id) for room_id in items.room_ids(item)]
        if any(room.state.erased for room in rooms):
            study.erased.add(number)
            continue
        answers = [await items.read_answer(room) for room in rooms]
        return Exhibit(
            item=number,
            goal=rooms[0].state.asked.goal,
            inputs=await items.read_inputs(rooms[0]),
            answers=study.answers_for(rater, number, answers),
            rubric=study.planned.plan.rubric,
            left=len(study.items_left_for(rater)),
        )
    return None


@handles(
    requests.Label,
    ANYONE,
    Route(
        "POST", "/studies/{study}/labels", body=("item", "marks", "model"), body_schema="NewLabel"
    ),
)
async def label(caller: Caller, request: requests.Label) -> None:
    rater = Rater(caller.principal.name, request.model)
    if not rater.model:
        _require_person(caller.principal)

    def decide() -> Labelled | None:
        study = _find_study_to_rate(caller, request.study)
        return study.decide_label(rater, request.item, request.marks)

    await studies_of(caller.hub).record(rater.name, decide)


@handles(
    requests.WriteAnswer,
    ANYONE,
    Route("POST", "/studies/{study}/answers", body=("item", "text"), body_schema="NewAnswer"),
)
async def write_answer(caller: Caller, request: requests.WriteAnswer) -> None:
    _require_person(caller.principal)

    def decide() -> Wrote | None:
        study = _find_study_to_rate(caller, request.study)
        return study.decide_answer(caller.principal.name, request.item, request.text)

    await studies_of(caller.hub).record(caller.principal.name, decide)


@handles(requests.ReadFindings, ANYONE, Route("GET", "/studies/{study}"))
async def read_findings(caller: Caller, request: requests.ReadFindings) -> Findings:
    await studies_of(caller.hub).catch_up()
    study = _find_study(caller, request.study)
    if not _oversees(caller.principal, study):
        raise Refusal("forbidden", f"Only {study.planned.owner} and admins see its findings.")
    return build_findings(study)


@handles(requests.ShelveStudy, PARTICIPANTS, Route("DELETE", "/studies/{study}"))
async def shelve_study(caller: Caller, request: requests.ShelveStudy) -> None:
    by = caller.principal

    def decide() -> Shelved:
        owner = _find_study(caller, request.study).planned.owner
        if by.role != "admin" and by.name != owner:
            raise Refusal("forbidden", f"Only {owner} or an admin can shelve this study.")
        return Shelved(study=request.study)

    await studies_of(caller.hub).record(by.name, decide)


def _find_study(caller: Caller, study_id: str) -> Study:
    study = studies_of(caller.hub).open.get(study_id)
    if not (study and _may_see(caller.principal, study)):
        message = f"There is no study {study_id:.64}. `moothall study list` has yours."
        raise Refusal("unknown", message)
    return study


def _find_study_to_rate(caller: Caller, study_id: str) -> Study:
    study = _find_study(caller, study_id)
    if (
        caller.principal.role == "auditor"
        and caller.principal.name not in study.planned.plan.raters
    ):
        raise Refusal("forbidden", "An auditor labels only a study that names them as a rater.")
    return study


def _oversees(principal: Principal, study: Study) -> bool:
    return principal.is_overseer or principal.name == study.planned.owner


def _may_see(principal: Principal, study: Study) -> bool:
    return _oversees(principal, study) or principal.name in study.planned.plan.raters


def _require_person(principal: Principal) -> None:
    if principal.role == "agent":
        raise Refusal("forbidden", "An agent's token cannot speak for a person. Name the `model`.")


def _summarise(study: Study, reader: Principal) -> StudySummary:
    planned = study.planned
    return StudySummary(
        study=planned.study,
        title=planned.plan.title,
        owner=planned.owner,
        compares=study.compares,
        items=len(planned.plan.items),
        left=len(study.items_left_for(Rater(reader.name))),
        oversees=_oversees(reader, study),
    )
