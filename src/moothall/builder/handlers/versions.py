"""Handle the requests that save a team's versions, and that put one of them on the hub."""

from moothall.builder import requests
from moothall.builder.handlers.access import builder_for, describe, offered_source, summarise
from moothall.builder.handlers.texts import store_text
from moothall.builder.views import SavedTeam
from moothall.errors import Refusal
from moothall.hub.clock import now_ms
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import PARTICIPANTS, Route, handles
from moothall.protocol.log.saved_teams import TeamDeleted, TeamSaved
from moothall.protocol.team.cards import DEFAULT_TEAM, STOCK_VALIDATOR
from moothall.protocol.team.owners import BUILDER_OWNER, UNLISTED_TEAMS

_RESERVED_HANDLES = (DEFAULT_TEAM, STOCK_VALIDATOR, UNLISTED_TEAMS)


@handles(requests.ListSavedTeams, PARTICIPANTS, Route("GET", "/builder/teams"))
async def list_saved_teams(caller: Caller, _: requests.ListSavedTeams) -> list[SavedTeam]:
    builder = await builder_for(caller)
    return [summarise(caller, builder, handle) for handle in sorted(builder.saved.teams)]


@handles(requests.ReadSavedTeam, PARTICIPANTS, Route("GET", "/builder/teams/{team}"))
async def read_saved_team(caller: Caller, request: requests.ReadSavedTeam) -> SavedTeam:
    return await describe(caller, await builder_for(caller), request.team)


@handles(
    requests.SaveTeam,
    PARTICIPANTS,
    Route("POST", "/builder/teams", body=("text", "layout", "team", "after")),
)
async def save_team(caller: Caller, request: requests.SaveTeam) -> SavedTeam:
    builder = await builder_for(caller)
    by = caller.principal.name
    team = await store_text(caller, builder, request.text)
    handle = team.card.handle
    source = team.offer.charter.source
    if handle in _RESERVED_HANDLES:
        raise Refusal("invalid", f"The hub keeps the name {handle} for itself. Choose another.")

    def decide() -> TeamSaved | None:
        record = builder.saved.teams.get(handle)
        newest = record.versions[-1] if record else None
        if newest and (newest.source, newest.layout) == (source, request.layout):
            return None
        if newest and request.team != handle:
            raise Refusal("invalid", f"A team is saved as {handle} already. Choose another name.")
        if newest and newest.number != request.after:
            cause = f"{newest.by} has saved version {newest.number} in the meantime"
            raise Refusal("conflict", f"{cause}. Look at it before you save.")
        return TeamSaved(
            team=handle,
            name=team.card.name,
            number=builder.saved.last_numbers.get(handle, 0) + 1,
            source=source,
            layout=request.layout,
            by=by,
            time=now_ms(),
        )

    await builder.saved.record(by, decide)
    return await describe(caller, builder, handle)


@handles(
    requests.OfferVersion,
    PARTICIPANTS,
    Route("PUT", "/builder/teams/{team}/offer", body=("version",)),
    Route("DELETE", "/builder/teams/{team}/offer", name="withdraw_saved_team"),
)
async def offer_version(caller: Caller, request: requests.OfferVersion) -> SavedTeam:
    builder = await builder_for(caller)
    by = caller.principal
    record = builder.saved.find(request.team)
    if request.version is None:
        await _withdraw(caller, request.team)
    else:
        team = await builder.compile(record.version(request.version).source)
        agent = await builder.as_agent(team, team.card, operator=by.is_operator)
        await caller.hub.directory.register(by, agent, caller.hub.limits)
    return await describe(caller, builder, request.team)


@handles(requests.DeleteSavedTeam, PARTICIPANTS, Route("DELETE", "/builder/teams/{team}"))
async def delete_saved_team(caller: Caller, request: requests.DeleteSavedTeam) -> None:
    saved = (await builder_for(caller)).saved
    await _withdraw(caller, request.team)
    deleted = TeamDeleted(team=request.team)
    await saved.record(
        caller.principal.name, lambda: deleted if request.team in saved.teams else None
    )


async def _withdraw(caller: Caller, handle: str) -> None:
    if offered_source(caller, handle):
        await caller.hub.directory.remove(caller.principal, handle, for_owner=BUILDER_OWNER)
