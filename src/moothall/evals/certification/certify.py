"""`certify`: run a team on the cases that can still test it, and have the hub certify it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike

from pydantic_core import to_jsonable_python

from moothall.adapters.external_agent import ExternalAgent
from moothall.agents.model_agent import Agent
from moothall.client.address import HubAddress
from moothall.config.problems import as_setup_error
from moothall.errors import SetupError
from moothall.evals.cases.case import Case, CaseSource, load_cases
from moothall.evals.certification.report import Certification
from moothall.evals.checkpoint.file_tracker import FileTracker, track_files
from moothall.evals.reports import EvalReport, Trial
from moothall.evals.run.runner import EvalOptions, TeamCases, completed_case, run_evals
from moothall.protocol import requests
from moothall.protocol.log.certifications import Aim, CaseGrade, Standing, TeamVersion
from moothall.protocol.values import digest_of
from moothall.protocol.work.spending import Usage
from moothall.rules.certification.attempts import History, missing_cases_message
from moothall.rules.certification.bounds import fewest_deliveries
from moothall.teams.run.connect import connect
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.spec.members import HubMember
from moothall.teams.spec.team_spec import TeamSpec
from moothall.teams.team import Team
from moothall.teams.version.digest import (
    digests_of,
    find_changed_file,
    keeping_version,
    take_version,
)
from moothall.teams.version.inventory import Inventory
from moothall.threads import run_blocking, run_in_thread


def certify(
    team: Team,
    cases: CaseSource,
    *,
    max_wrong: float,
    confidence: float = 0.95,
    spot_checks: float = 0,
    score: object = (),
    limit: int | None = None,
    concurrency: int | None = None,
    budget: Mapping[str, float] | None = None,
    recording: str | PathLike[str] | None = None,
    hub: str | None = None,
    token: str | None = None,
) -> Certification:
    """Show that at most `max_wrong` of the team's answers are wrong, for goals like these cases.

    The options are those of `moothall certify`. The call blocks until every case has been run.
    """
    options = EvalOptions(
        score=score, concurrency=concurrency, budget=budget or {}, recording=recording
    )
    loaded = load_cases(cases, team.loaded.spec.inputs, limit)
    request = build_request(team.loaded, max_wrong, confidence, spot_checks)
    address = HubAddress.find(hub, token)
    return run_blocking(run_test(team.loaded, loaded, request, options, address, lambda _: None))


def build_request(
    team: LoadedTeam, max_wrong: float, confidence: float, spot_checks: float
) -> requests.Certify:
    """Return the request, still without grades. Raise a SetupError if the team is unfit."""
    for objection in _objections(team.spec, is_member=False):
        raise SetupError(f"{team.spec.name} cannot be certified. {objection}")
    with as_setup_error():
        return requests.Certify(
            team=team.spec.name,
            version=take_version(team),
            aim=Aim(max_wrong=max_wrong, confidence=confidence),
            grades=(),
            spot_checks=spot_checks,
        )


async def run_test(
    team: LoadedTeam,
    given: Sequence[Case],
    request: requests.Certify,
    options: EvalOptions,
    address: HubAddress | None,
    on_trial: Callable[[Trial], object],
) -> Certification:
    """Run the cases that this version has not run and may, and return what all its cases show."""
    cases = _without_repeats([completed_case(case, team, options) for case in given])
    async with connect(address) as client:
        tests = await client.hub.request(requests.ListCertifications(with_outcomes=True))
    version = await run_in_thread(_with_known_files, request.version, tests)
    history = History(tests, version)
    spent = cases.keys() & history.spent
    scored_as = {key: outcome.scoring for key, outcome in history.outcomes.items()}
    left_out = {"repeated": len(given) - len(cases), "spent": len(spent)}
    if missing := history.owed - scored_as.keys() - cases.keys():
        raise SetupError(missing_cases_message(len(missing)))

    count = len(scored_as.keys() | (cases.keys() - spent))
    needed = fewest_deliveries(request.aim.max_wrong, 1 - request.aim.confidence)
    if count < needed:
        report = Certification.too_few(request.team, request.aim, count, needed)
        return report.model_copy(update=left_out)
    if count > requests.MAX_CERTIFIED_CASES:
        raise SetupError(f"At most {requests.MAX_CERTIFIED_CASES:,} cases can count. Give a limit.")

    scoring = await run_in_thread(_scoring_keys, cases)
    to_run = {
        key: case
        for key, case in cases.items()
        if key not in spent and scored_as.get(key) != scoring[key]
    }
    grades: list[CaseGrade] = []
    usage = Usage()
    if to_run:
        run, version = await _run_cases(
            team, version, [*to_run.values()], options, address, on_trial
        )
        usage = run.usage
        grades = [
            CaseGrade(case=key, scoring=scoring[key], room=trial.room, right=trial.grade == "right")
            for key, trial in zip(to_run, run.trials, strict=True)
        ]
    async with connect(address) as client:
        graded = request.model_copy(update={"version": version, "grades": tuple(grades)})
        tested = await client.hub.request(graded)
    return Certification.from_test(tested).model_copy(update={**left_out, "usage": usage})


async def _run_cases(
    team: LoadedTeam,
    version: TeamVersion,
    cases: Sequence[Case],
    options: EvalOptions,
    address: HubAddress | None,
    on_trial: Callable[[Trial], object],
) -> tuple[EvalReport, TeamVersion]:
    """Return the eval's report, and the version with the files that the team was seen to use."""
    evals = [TeamCases(replace(team, version_under_test=version.base), cases)]
    with track_files() as tracker, keeping_version(team):
        [report] = await run_evals(evals, options, address, on_trial)
    if report.unfinished:
        raise SetupError(f"{' '.join(report.shortfalls())} The same command carries on.")
    if take_version(team).base != version.base:
        raise SetupError("The team changed while it was tested. Leave it as it is, and try again.")
    return report, with_tracked_files(version, tracker)


def with_tracked_files(version: TeamVersion, tracker: FileTracker) -> TeamVersion:
    """Add the files that the team's code has read. Those that it writes are only its state."""
    used, written = tracker.take_new_files()
    read = (tracker.as_opened.get(path, path) for path in set(used) - set(written))
    files = digests_of(path for path in read if path.exists())
    return version.model_copy(update={"files": files | version.files})


def _with_known_files(version: TeamVersion, tests: Sequence[Standing]) -> TeamVersion:
    """Add the files that this same design was seen to use before, if they are unchanged."""
    alike = (each.tested.version for each in tests if each.tested.version.design == version.design)
    files = dict(version.files)
    for earlier in alike:
        if not find_changed_file(earlier):
            files |= earlier.files
    return version.model_copy(update={"files": files})


def _without_repeats(cases: Sequence[Case]) -> dict[str, Case]:
    """Return the first of each different case, by a key without capitals, spacing or metadata."""
    different: dict[str, Case] = {}
    for case in cases:
        if not case.score:
            raise SetupError(f"Case {case.id} has no `expected` and no scorer. Give it a label.")
        plain = case.replace(goal=" ".join(case.goal.casefold().split()), metadata={})
        different.setdefault(plain.digest, case)
    return different


def _scoring_keys(cases: Mapping[str, Case]) -> dict[str, str]:
    """Return a digest of how each case is graded: its label, its scorers and their code."""
    code_digests: dict[int, str] = {}

    def digest_of_code(function: object) -> str:
        if id(function) not in code_digests:
            code_digests[id(function)] = Inventory(function).digest
        return code_digests[id(function)]

    def key_of(case: Case) -> str:
        scorers = [[scorer.label, dict(scorer)] for scorer in case.score]
        graded_by = [case.expected, case.extra, scorers]
        return digest_of(to_jsonable_python(graded_by, fallback=digest_of_code))

    return {key: key_of(case) for key, case in cases.items()}


def _objections(spec: TeamSpec, *, is_member: bool) -> Iterator[str]:
    """Yield each reason why the team could change without a new version, or has no receipt."""
    if not (spec.checks or is_member):
        yield "Without checks it has no receipt. Add a check."
    if spec.recruits:
        yield "It may invite any agent of a hub. Set `recruits: 0`."
    for name, member in (spec.agents | spec.reserves).items():
        if isinstance(member, Agent) and member.learns:
            yield f"{name} learns from room to room. Remove its `memory` or its `reflexion`."
        elif isinstance(member, ExternalAgent) and member.is_remote:
            yield f"A change to {name} would go unnoticed, since it is only an address."
        elif isinstance(member, HubMember) and is_member:
            yield f"A change to {name} would go unnoticed. Make it a member of the team itself."
        elif isinstance(member, Team):
            yield from _objections(member.loaded.spec, is_member=True)
