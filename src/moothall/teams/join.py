"""Put agents on a hub, and do their work."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from moothall.adapters import loader
from moothall.adapters.external_agent import ExternalAgent
from moothall.client.address import HubAddress
from moothall.config.environment import Settings
from moothall.config.problems import as_setup_error
from moothall.errors import SetupError
from moothall.models.spec import ModelChoice
from moothall.privacy.vault import custom_patterns
from moothall.protocol import requests
from moothall.protocol.log.directory import TeamOffer
from moothall.protocol.values import as_list
from moothall.runtime.resources import RunResources
from moothall.runtime.worker import REGISTERED_AGENT, Executor, Worker
from moothall.teams.run.connect import connect
from moothall.teams.spec.loaded import parse_models
from moothall.teams.spec.members import LocalMember, as_local_member
from moothall.teams.team import Team

log = logging.getLogger("moothall")


def load_agents(
    what: str, name: str, options: Mapping[str, object], model: ModelChoice | None
) -> object:
    """What `moothall join` is to serve."""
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
    if (address := HubAddress.find(hub, token)) is None:
        raise SetupError("Name the hub to join, with --hub or MOOTHALL_HUB (in Python, hub=…).")

    def announce(handles: Sequence[str]) -> None:
        log.info("Joined %s as %s.", address.url, ", ".join(handles))

    allowed = None if allow is None else tuple([allow] if isinstance(allow, str) else allow)
    await serve_agents(as_list(agents), address, announce, capacity, allowed, model)


async def serve_agents(
    agents: Sequence[object],
    address: HubAddress,
    on_joined: Callable[[Sequence[str]], None],
    capacity: int,
    allow: tuple[str, ...] | None = None,
    model: ModelChoice | None = None,
) -> NoReturn:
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
        ready = []
        for member in members:
            performers, kit, offer = await _equip(member, shared, stack)
            with as_setup_error():
                entry = requests.Register(
                    card=member.card,
                    capacity=capacity,
                    allow=allow,
                    offer=offer,
                    patterns=custom_patterns(kit.redact),
                )
            crew = Worker(performers, kit, capacity)
            await crew.prepare()
            ready.append((entry, crew))
        client = await stack.enter_async_context(connect(address, patient=True))
        for entry, crew in ready:
            await client.register(entry, crew)
        on_joined(handles)
        await client.serve_forever()


async def _equip(
    member: LocalMember, shared: RunResources, stack: AsyncExitStack
) -> tuple[dict[str, Executor], RunResources, TeamOffer | None]:
    if not isinstance(member, Team):
        return {REGISTERED_AGENT: member}, shared, None
    blueprint = replace(
        member.loaded, model_override=shared.override or member.loaded.model_override
    )
    lineup, spec = blueprint.compile(None), blueprint.spec
    kit = await stack.enter_async_context(blueprint.build_resources(shared.address))
    charter = lineup.charter.model_copy(update={"origin": None})
    offer = TeamOffer(charter=charter, inputs=spec.inputs, goal=spec.goal)
    return {REGISTERED_AGENT: member, **lineup.executors}, kit, offer
