"""Handle the requests that keep a saved team's cases, run them and score their answers."""

from moothall.builder import requests
from moothall.builder.files.reading import TEXT_PREFIX
from moothall.builder.handlers.access import builder_for, describe
from moothall.builder.views import CaseResult, SavedTeam
from moothall.errors import Refusal
from moothall.evals.scoring.matching import is_expected_in
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.opening import open_room
from moothall.hub.handlers.registry import PARTICIPANTS, Route, handles
from moothall.protocol.log.saved_teams import CaseRemoved, CaseSaved, CasesRun
from moothall.protocol.requests import Start
from moothall.protocol.values import digest_of
from moothall.rules.views.readers import OVERSEER

_MAX_CASES = 50
_CASE = "/builder/teams/{team}/cases/{case}"
_RUNS = "/builder/teams/{team}/runs"


@handles(requests.SaveCase, PARTICIPANTS, Route("PUT", _CASE, body=("expected",)))
async def save_case(caller: Caller, request: requests.SaveCase) -> SavedTeam:
    builder = await builder_for(caller)
    room = (await caller.visible_room(request.case)).state
    if room.asker != caller.principal.name or not room.charter.source.startswith(TEXT_PREFIX):
        raise Refusal("invalid", "A case is one of your own trials. Try the team first.")
    if room.charter.redact:
        raise Refusal("invalid", "A redacted room cannot be a case. Try the team without `redact`.")
    declared = (await builder.compile(room.charter.source)).offer.inputs
    defaults = {(name, each.default) for name, each in declared.items() if each.default is not None}
    inputs = tuple(each.name for each in room.inputs if (each.name, each.text) not in defaults)
    case = CaseSaved(team=request.team, room=request.case, inputs=inputs, expected=request.expected)
    unerased = {each.room for each in (await describe(caller, builder, request.team)).cases}

    def decide() -> CaseSaved | None:
        cases = builder.saved.find(request.team).cases
        if len(unerased | {case.room}) > _MAX_CASES:
            cause = f"A team has at most {_MAX_CASES} cases here"
            raise Refusal("limit", f"{cause}. For more, download it and use `moothall eval`.")
        return None if cases.get(case.room) == case else case

    await builder.saved.record(caller.principal.name, decide)
    return await describe(caller, builder, request.team)


@handles(requests.RemoveCase, PARTICIPANTS, Route("DELETE", _CASE))
async def remove_case(caller: Caller, request: requests.RemoveCase) -> SavedTeam:
    builder = await builder_for(caller)

    def decide() -> CaseRemoved | None:
        is_case = request.case in builder.saved.find(request.team).cases
        return CaseRemoved(team=request.team, room=request.case) if is_case else None

    await builder.saved.record(caller.principal.name, decide)
    return await describe(caller, builder, request.team)


@handles(requests.RunCases, PARTICIPANTS, Route("POST", _RUNS, body=("version",), idempotent=True))
async def run_cases(caller: Caller, request: requests.RunCases) -> None:
    builder = await builder_for(caller)
    record = builder.saved.find(request.team)
    source = record.version(request.version).source
    rooms: dict[str, str] = {}

    def decide() -> CasesRun | None:
        is_new = rooms and builder.saved.find(request.team).runs.get(request.version) != rooms
        return CasesRun(team=request.team, version=request.version, rooms=rooms) if is_new else None

    try:
        for case in list(record.cases.values()):
            if start := await _request_for(caller, case, source, request.key):
                rooms[case.room] = (await open_room(caller, start)).room
                await caller.hub.logs.erasures.record_case_run(rooms[case.room], case.room)
    finally:  # the rooms that have opened are paid for, even if another was refused
        await builder.saved.record(caller.principal.name, decide)


@handles(requests.ReadCaseResults, PARTICIPANTS, Route("GET", _RUNS, query=("version",)))
async def read_case_results(caller: Caller, request: requests.ReadCaseResults) -> list[CaseResult]:
    record = (await builder_for(caller)).saved.find(request.team)
    results = []
    for case, room_id in record.runs.get(request.version, {}).items():
        room = await caller.hub.rooms.load(room_id)
        saved = record.cases.get(case)
        if saved is None or room.state.erased:
            continue
        result = room.result(OVERSEER)
        right = None
        if result.answer is not None:
            right = is_expected_in(result.answer, saved.expected, room.state.asked.goal)
        results.append(
            CaseResult(
                case=case,
                room=room_id,
                status=result.status,
                right=right,
                caught=[each.check for each in result.verdicts if each.outcome == "reject"],
                usage=result.usage,
            )
        )
    return results


async def _request_for(caller: Caller, case: CaseSaved, source: str, key: str) -> Start | None:
    """Return the request that asks the same of this version, unless the case has been erased."""
    room = await caller.hub.rooms.load(case.room)
    if room.state.erased:
        return None
    inputs = tuple(given for given in room.state.inputs if given.name in case.inputs)
    files = [given.artifact for given in inputs if given.artifact]
    return Start(
        key=digest_of([key, source, case.room]),
        team=source,
        asked=room.state.asked,
        inherited=inputs,
        blobs=tuple([await room.artifact(OVERSEER, file.digest) for file in files]),
    )
