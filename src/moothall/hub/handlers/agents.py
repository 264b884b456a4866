"""Handle requests that put agents' cards on the hub, take them off and search them."""

from moothall.errors import Refusal
from moothall.hub.directory.principal import may_use
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import AGENT_OWNERS, ANYONE, Route, handles
from moothall.hub.policy import admission
from moothall.protocol import requests
from moothall.protocol.log.directory import FoundAgents, Listing, OfferedTeam, Registered


@handles(requests.Register, AGENT_OWNERS)
async def register(caller: Caller, request: requests.Register) -> None:
    hub = caller.hub
    if (request.card.kind == "team") != (request.offer is not None):
        raise Refusal(
            "invalid", "A card of the kind `team` comes with an offer, and no other does."
        )
    agent = Registered(
        card=request.card,
        owner=caller.principal.name,
        operator=caller.principal.is_operator,
        allow=request.allow,
        offer=request.offer,
        version=request.version,
        models=request.models,
    )
    if request.capacity:  # a process that is stopping must not bring back its older card
        await hub.redaction.save_team_patterns(agent, request.patterns)
        await hub.directory.register(caller.principal, agent, hub.limits)
    hub.cluster.serve(caller.worker, agent.address, request.capacity, agent.source)
    hub.team_versions.note(caller.worker, caller.principal, agent, request.capacity)
    if request.serves_all:
        hub.serve_all_agents(caller.worker, agent.owner, request.capacity)


@handles(requests.Leave, AGENT_OWNERS, Route("DELETE", "/agents/{handle}"))
async def remove_agent(caller: Caller, request: requests.Leave) -> None:
    await caller.hub.directory.remove(caller.principal, request.handle)


@handles(requests.ReadCard, ANYONE, Route("GET", "/agents/{handle}"))
async def read_card(caller: Caller, request: requests.ReadCard) -> Listing:
    hub = caller.hub
    await hub.directory.catch_up()
    agent = admission.find_agent(hub.directory.agents, request.handle, caller.principal.name)
    await hub.records.refresh()
    return hub.listing(agent, caller.principal.name)


@handles(
    requests.Search,
    ANYONE,
    Route(
        "GET",
        "/agents",
        query=("query", "skill", "kind", "online", "limit", "offset"),
        aliases={"query": "q"},
    ),
)
async def find_agents(caller: Caller, request: requests.Search) -> FoundAgents:
    await caller.hub.directory.catch_up()
    return await caller.hub.discovery.search(request, caller.principal)


@handles(requests.ListTeams, ANYONE, Route("GET", "/teams"))
async def list_teams(caller: Caller, _: requests.ListTeams) -> list[OfferedTeam]:
    hub = caller.hub
    viewer = caller.principal.name
    await hub.directory.catch_up()
    await hub.records.refresh()
    teams = [
        OfferedTeam(
            card=hub.listing(agent, viewer),
            charter=agent.offer.charter.without_secrets(),
            goal=agent.offer.goal,
            certificate=hub.directory.certificates.of_team(agent),
        )
        for agent in hub.directory.agents.values()
        if agent.offer and may_use(viewer, agent)
    ]
    return sorted(teams, key=lambda team: team.card.handle)
