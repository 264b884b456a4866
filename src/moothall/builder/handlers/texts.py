"""Handle the requests about what is on offer, and about team files that are being written."""

from moothall.builder import requests
from moothall.builder.builder import Builder, Compiled, find_builder
from moothall.builder.files.reading import MistakenTeam, source_of
from moothall.builder.handlers.access import builder_for, offered_source
from moothall.builder.views import Palette, Review, UnlistedTeam
from moothall.errors import Refusal
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import ANYONE, PARTICIPANTS, Route, handles
from moothall.protocol.log.saved_teams import TeamWritten
from moothall.threads import run_in_thread


@handles(requests.ListTemplates, ANYONE, Route("GET", "/templates"))
async def list_templates(caller: Caller, _: requests.ListTemplates) -> list[UnlistedTeam]:
    builder = find_builder(caller.hub)
    return await builder.list_templates() if builder else []


@handles(requests.ReadPalette, PARTICIPANTS, Route("GET", "/builder"))
async def read_palette(caller: Caller, _: requests.ReadPalette) -> Palette:
    builder = await builder_for(caller)
    return await run_in_thread(lambda: builder.palette)


@handles(requests.ReviewTeam, PARTICIPANTS, Route("POST", "/builder/reviews", body=("text",)))
async def review_team(caller: Caller, request: requests.ReviewTeam) -> Review:
    builder = await builder_for(caller)
    try:
        team = await builder.compile(source_of(request.text), request.text)
    except MistakenTeam as error:
        return Review(mistakes=error.mistakes)
    return Review(mistakes=[], team=team.unlisted, charter=team.offer.charter)


@handles(requests.StoreTeamText, PARTICIPANTS, Route("POST", "/builder/texts", body=("text",)))
async def store_team_text(caller: Caller, request: requests.StoreTeamText) -> UnlistedTeam:
    return (await store_text(caller, await builder_for(caller), request.text)).unlisted


@handles(requests.ReadTeamText, PARTICIPANTS, Route("GET", "/builder/texts/{source}"))
async def read_team_text(caller: Caller, request: requests.ReadTeamText) -> requests.StoredText:
    builder = await builder_for(caller, or_its_worker=True)
    source = offered_source(caller, request.source) or request.source
    if source not in builder.saved.texts:
        raise Refusal("unknown", f"No team file is stored as {source:.64}. Check the name.")
    return requests.StoredText(source=source, text=builder.saved.texts[source])


async def store_text(caller: Caller, builder: Builder, text: str) -> Compiled:
    """Store the text once, and return its team. Raise SetupError if it has a mistake."""
    source = source_of(text)
    team = await builder.compile(source, text)
    written = TeamWritten(source=source, text=text)
    saved = builder.saved
    await saved.record(caller.principal.name, lambda: None if source in saved.texts else written)
    return team
