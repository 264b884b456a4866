"""`join`: register agents and teams on a hub, and do their work until cancelled."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from moothall.adapters import loader
from moothall.adapters.external_agent import ExternalAgent
from moothall.client.address import HubAddress
from moothall.client.client import Client
from moothall.config.environment import Settings
from moothall.config.problems import as_setup_error
from moothall.errors import SetupError
from moothall.models.spec import ModelChoice, ModelSpec
from moothall.privacy.vault import custom_patterns
from moothall.protocol import requests
from moothall.protocol.log.certifications import TeamVersion
from moothall.protocol.log.directory import TeamOffer
from moothall.protocol.values import as_list
from moothall.runtime.executor import Executor
from moothall.runtime.resources import RunResources
from moothall.runtime.worker import REGISTERED_AGENT, Worker
from moothall.teams.run.certified import certified_version
from moothall.teams.run.connect import connect
from moothall.teams.spec.loaded import LoadedTeam, parse_models
from moothall.teams.spec.members import as_local_member
from moothall.teams.team import Team
from moothall.teams.version.digest import joined_version, wait_for_change
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")


def load_agents(
    what: str, name: str, options: Mapping[str, object], model: ModelChoice | None
) -> object:
    """Load what `moothall join` names: Python code, a team, an A2A agent or a command."""
    entry = {key: value for key, value in options.items() if value is not None}
    if bool(what) == ("command" in entry):
        raise SetupError(
            "Say what is to join: FILE.py:NAME, a team, an address, or --command LINE."
        )
    if "://" in what:
        entry["a2a"] = what
    elif ".py:" in what or what.endswith(".py"):
        entry["python"] = what
    elif what and (entry or name):
        raise SetupError(f"{what} is a team. Set its name and its options in its file.")
    elif what:
        return Team.load(what, model=model)
    agents = loader.load_entry(name, entry, Path().absolute())
    if name and not isinstance(agents, ExternalAgent):
        raise SetupError(f"{what} is Moothall's own. Name it in its code, and leave out --name.")
    return agents


async def join(
    agents: object,
    *,
    hub: str | None = None,
    token: str | None = None,
    capacity: int = 4,
    allow: Iterable[str] | None = None,
    model: ModelChoice | None = None,
) -> NoReturn:
    """Serve any framework's agent, a function, a check, a Team or a list of these, until cancelled.

    `capacity` is how much work each takes at once. `allow` names who may give them work besides
    you; by default, everyone with a token may. Only a refusal from the hub raises.
    """
    address = HubAddress.find(hub, token)
    if address is None:
        raise SetupError("Name the hub to join, with --hub or MOOTHALL_HUB (in Python, hub=…).")

    def announce(handles: Sequence[str]) -> None:
        log.info("Joined %s as %s.", address.url, ", ".join(handles))

    if isinstance(allow, str):
        allow = [allow]
    allowed = None if allow is None else tuple(allow)
    await serve_agents(as_list(agents), address, announce, capacity, allowed, model)


async def serve_agents(
    agents: Sequence[object],
    address: HubAddress,
    on_joined: Callable[[Sequence[str]], None],
    capacity: int,
    allow: tuple[str, ...] | None = None,
    model: ModelChoice | None = None,
    choices: Mapping[str, ModelSpec] | None = None,
) -> NoReturn:
    """Do what `join` does, and give the agents' handles to `on_joined` once all are registered.

    `choices` are the models that a branch of a team's room may use in place of the team's own.
    """
    if capacity < 1:
        raise SetupError(f"A capacity of {capacity} takes no work. Make it 1 or more.")
    members = [as_local_member(agent) for agent in agents]
    handles = [member.card.handle for member in members]
    if not members or len(set(handles)) < len(handles):
        raise SetupError(
            "Give at least one agent to join, and each a name of its own. "
            "`moothall.adapt(agent, name=…)` names another framework's."
        )
    async with AsyncExitStack() as stack:
        shared = RunResources(
            parse_models(Settings().model), override=parse_models(model), address=address
        )
        await stack.enter_async_context(shared)
        # Every agent is prepared before any is registered, so a wrong setup leaves no card behind.
        ready = []
        for member in members:
            executors: dict[str, Executor] = {REGISTERED_AGENT: member}
            resources = shared
            offer = None
            team = None
            if isinstance(member, Team):
                override = shared.override or member.loaded.model_override
                team = replace(member.loaded, model_override=override)
                compiled = team.compile(None)
                executors |= compiled.executors
                resources = await stack.enter_async_context(team.build_resources(address))
                resources.choices = dict(choices or {})
                charter = compiled.charter.model_copy(update={"origin": None})
                offer = TeamOffer(charter=charter, inputs=team.spec.inputs, goal=team.spec.goal)
            with as_setup_error():
                registration = requests.Register(
                    card=member.card,
                    capacity=capacity,
                    allow=allow,
                    offer=offer,
                    version=await run_in_thread(joined_version, member, shared.override or ()),
                    models=tuple(resources.choices),
                    patterns=custom_patterns(resources.redact),
                )
            worker = Worker(executors, resources, capacity)
            await worker.prepare()
            ready.append((registration, worker, team))
        client = await stack.enter_async_context(connect(address, patient=True))
        for registration, worker, team in ready:
            if team and (version := await certified_version(client.hub, team)):
                await client.register(_with_version(registration, version.digest), worker)
                watch = _register_again_on_change(client, registration, worker, team, version)
                stack.callback(asyncio.create_task(watch).cancel)
            else:
                await client.register(registration, worker)
        on_joined(handles)
        await client.serve_forever()


def _with_version(registration: requests.Register, version: str) -> requests.Register:
    assert registration.offer is not None
    charter = registration.offer.charter.model_copy(update={"version": version})
    offer = registration.offer.model_copy(update={"charter": charter})
    return registration.model_copy(update={"offer": offer})


async def _register_again_on_change(
    client: Client,
    uncertified: requests.Register,
    worker: Worker,
    team: LoadedTeam,
    version: TeamVersion,
) -> None:
    """Give up a served team's certificate once one of its files changes, as its documents may."""
    await wait_for_change(team, version)
    log.warning("A file of %s has changed, so its certificate has lapsed.", team.spec.name)
    await client.register(uncertified, worker)
