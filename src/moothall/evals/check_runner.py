"""Run one check on a given draft, in a room whose only author hands in that draft."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from moothall import checks
from moothall.agents.function_agent import FunctionAgent
from moothall.checks.check import Check
from moothall.client.address import HubAddress
from moothall.client.client import Client
from moothall.client.room import EventListener, RoomCallbacks
from moothall.client.room_log import RoomLog
from moothall.config.environment import Settings
from moothall.evals.cases.case import Case
from moothall.evals.outages import raise_if_outage
from moothall.models.replay import Replayer
from moothall.protocol.log.facts import Recalled
from moothall.protocol.work.content import Completion
from moothall.protocol.work.tool_uses import Use
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.work import Work
from moothall.teams.run.connect import connect
from moothall.teams.run.options import load_inputs
from moothall.teams.run.start import prepare_team, run_team_on
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.spec.team_spec import TeamSpec


@dataclass(frozen=True)
class CheckRunner:
    """Runs checks for scorers and for calibration, just as a team's gate would run them."""

    scratch: Client
    """A client of a temporary store, which keeps what scorers hold out of the user's own."""
    hub: Client | None
    """A client of the user's hub, for a check whose validator is there."""
    address: HubAddress | None
    team: LoadedTeam
    """The team that lends its models, sandbox, redaction and validators."""

    async def validate(self, check: Check, case: Case) -> None:
        """Raise a SetupError if the check could not run on this case."""
        team = self._build_team(check, FunctionAgent(lambda _: ""), case)
        async with team.build_resources(self.address) as resources:
            await prepare_team(team, load_inputs(case.run_options), resources)

    async def run(
        self,
        check: Check,
        *,
        case: Case,
        draft: Completion,
        uses: Sequence[Use],
        replayer: Replayer,
        on_event: EventListener,
        trial_room: str | None = None,
    ) -> Verdict:
        """Return the check's verdict on a draft that rests on these uses of tools.

        If the check has to run on the hub, its room is erased whenever `trial_room` is.
        """

        async def author(work: Work) -> Completion:
            for number, use in enumerate(uses):
                assert use.observation is not None
                key = str(number)
                await work.context.record_intent(use.intent.model_copy(update={"key": key}))
                observation = use.observation.model_copy(update={"key": key, "artifacts": ()})
                await work.context.record_observation(observation)
            return draft

        team = replace(self._build_team(check, FunctionAgent(author), case), replayer=replayer)
        needs_hub = any(member.agent for member in team.compile(None).charter.members.values())
        hub = self.hub if needs_hub else None
        client = hub or self.scratch
        result = await run_team_on(
            client,
            team,
            case.goal,
            case.run_options,
            self.address if hub else None,
            RoomCallbacks(on_event),
            recalled=Recalled(room=trial_room, messages=()) if hub and trial_room else None,
        )
        raise_if_outage(result, await RoomLog.read(client.hub, result.room), replayer)
        if result.status not in ("delivered", "rejected") or not result.verdicts:
            why = result.reason or f"The check {check.label} gave no verdict."
            return Verdict("inconclusive", why)
        return Verdict(result.verdicts[-1].outcome, result.verdicts[-1].reason)

    def _build_team(self, check: Check, author: FunctionAgent, case: Case) -> LoadedTeam:
        """Return a team of this author and this check, with one attempt."""
        lender = self.team.spec
        if isinstance(check, checks.Agent) and isinstance(check.validator, str):
            name = check.validator
            check = check.replace(validator=lender.agents.get(name) or {"hub": name})
        # A check's input must be declared, and a team that declares any takes no others.
        declared = [*case.inputs, check.reads] if check.reads else []
        spec = TeamSpec(
            name="scoring",
            agents={"stand-in": author},
            checks=[check.replace(hidden=False, scope="answers")],
            inputs=dict.fromkeys(declared, ""),
            attempts=1,
            model=self.team.build_resources(None).model_specs(),
            goal=lender.goal,
            sandbox=lender.sandbox,
            redact=lender.redact,
        )
        return LoadedTeam(spec)


@asynccontextmanager
async def open_check_runner(
    team: LoadedTeam, address: HubAddress | None
) -> AsyncIterator[CheckRunner]:
    """Yield a CheckRunner, and delete its temporary store afterwards."""
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory(prefix="moothall-")))
        scratch = await stack.enter_async_context(connect(settings=Settings(home=home, db=None)))
        hub = await stack.enter_async_context(connect(address)) if address else None
        yield CheckRunner(scratch, hub, address, team)
