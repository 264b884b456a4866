"""Joining, leaving and being found."""

from moothall.errors import Refusal
from moothall.hub.directory.principal import may_use
from moothall.hub.handlers.caller import Caller
from moothall.hub.policy import admission
from moothall.protocol import requests
from moothall.protocol.log.directory import FoundAgents, Listing, OfferedTeam, Registered


async def register(caller: Caller, request: requests.Register) -> None:
    hub, by, card = caller.hub, caller.principal, request.card
    if (card.kind == "team") != (request.offer is not None):
        raise Refusal(
            "invalid", "A card of the kind `team` comes with an offer, and no other does."
        )
    agent = Registered(
        card=card, owner=by.name, operator=by.is_operator, allow=request.allow, offer=request.offer
    )
    if request.capacity:  # a process that is stopping must not bring back its older card
        await hub.redaction.register(agent, request.patterns)
        await hub.directory.register(by, agent, hub.limits)
    hub.dispatcher.serve(caller.worker, agent.address, request.capacity)


async def leave(caller: Caller, request: requests.Leave) -> None:
    await caller.hub.directory.remove(caller.principal, request.handle)


async def card(caller: Caller, request: requests.ReadCard) -> Listing:
    hub = caller.hub
    await hub.directory.catch_up()
    agent = admission.find_agent(hub.directory.agents, request.handle, caller.principal.name)
    await hub.records.refresh()
    return hub.listing(agent, caller.principal.name)


async def search(caller: Caller, request: requests.Search) -> FoundAgents:
    await caller.hub.directory.catch_up()
    return await caller.hub.discovery.search(request, caller.principal)


async def teams(caller: Caller, _: requests.ListTeams) -> list[OfferedTeam]:
    hub, offered = caller.hub, []
    await hub.directory.catch_up()
    await hub.records.refresh()
    for agent in hub.directory.agents.values():
        if (offer := agent.offer) and may_use(caller.principal.name, agent):
            charter, card = (
                offer.charter.without_secrets(),
                hub.listing(agent, caller.principal.name),
            )
            offered.append(OfferedTeam(card=card, charter=charter, goal=offer.goal))
    return sorted(offered, key=lambda team: team.card.handle)
