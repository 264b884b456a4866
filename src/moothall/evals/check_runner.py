"""Put a given draft to one check, in a room that a stand-in brings the draft to."""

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
from moothall.config.environment import Settings
from moothall.evals.cases.case import Case
from moothall.evals.history import require_fair_ending
from moothall.models.replay import Replayer
from moothall.protocol import requests
from moothall.protocol.work.content import Completion
from moothall.protocol.work.tool_uses import Use
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.work import Work
from moothall.teams.run import start
from moothall.teams.run.connect import connect
from moothall.teams.run.options import load_inputs
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.spec.team_spec import TeamSpec


@dataclass(frozen=True)
class CheckRunner:
    """Its rooms are in a store of their own, unless a validator is on the user's hub."""

    scratch: Client
    hub: Client | None
    address: HubAddress | None
    team: LoadedTeam
    """It lends its models, sandbox, redaction and validators."""

    async def validate(self, check: Check, case: Case) -> None:
        """Raise a SetupError if the check could not run on this case."""
        blueprint = self._around(check, FunctionAgent(lambda _: ""), case)
        async with blueprint.build_resources(self.address) as kit:
            await start.prepare_team(blueprint, load_inputs(case.run_options), kit)

    async def run(
        self,
        check: Check,
        *,
        case: Case,
        draft: Completion,
        uses: Sequence[Use],
        replayer: Replayer,
        listener: EventListener,
        trial: str | None = None,
    ) -> Verdict:
        """`uses` are the tools' outcomes that the draft rests on, and `trial` is its room."""

        async def author(work: Work) -> Completion:
            for number, use in enumerate(uses):
                assert use.observation is not None
                own, hub, lease = {"key": str(number)}, work.context.client.hub, work.context.lease
                await hub.request(
                    requests.Act(lease=lease, intent=use.intent.model_copy(update=own))
                )
                seen = use.observation.model_copy(update={**own, "artifacts": ()})
                await hub.request(requests.Observe(lease=lease, observation=seen))
            return draft

        blueprint = replace(self._around(check, FunctionAgent(author), case), replayer=replayer)
        on_hub = any(member.agent for member in blueprint.compile(None).charter.members.values())
        client, address = (self.hub, self.address) if on_hub and self.hub else (self.scratch, None)
        attendant = RoomCallbacks(listener)
        copy_of = trial if client is self.hub else None
        result = await start.run_team_on(
            client, blueprint, case.goal, case.run_options, address, attendant, copy_of=copy_of
        )
        events = await client.hub.request(requests.ReadEvents(room=result.room))
        require_fair_ending(result, events, replayer)
        if result.status not in ("delivered", "rejected") or not result.verdicts:
            why = result.reason or f"The check {check.label} gave no verdict."
            return Verdict("inconclusive", why)
        return Verdict(result.verdicts[-1].outcome, result.verdicts[-1].reason)

    def _around(self, check: Check, author: FunctionAgent, case: Case) -> LoadedTeam:
        own = self.team.spec
        if isinstance(check, checks.Agent) and isinstance(name := check.validator, str):
            check = check.replace(validator=own.agents.get(name) or {"hub": name})
        needed = [check.reads] if check.reads else []
        inputs = dict.fromkeys(case.inputs if needed else (), "") | dict.fromkeys(needed, "")
        spec = TeamSpec(
            name="scoring",
            agents={"stand-in": author},
            checks=[check.replace(hidden=False, scope="answers")],
            inputs=inputs,
            attempts=1,
            model=self.team.build_resources(None).model_specs(),
            **{name: getattr(own, name) for name in ("goal", "sandbox", "redact")},
        )
        return LoadedTeam(spec)


@asynccontextmanager
async def open_check_runner(
    team: LoadedTeam, address: HubAddress | None
) -> AsyncIterator[CheckRunner]:
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory(prefix="moothall-")))
        scratch = await stack.enter_async_context(connect(settings=Settings(home=home, db=None)))
        hub = await stack.enter_async_context(connect(address)) if address else None
        yield CheckRunner(scratch, hub, address, team)
