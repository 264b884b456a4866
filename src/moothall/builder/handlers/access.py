"""Let a caller into the builder, and show them a saved team."""

from moothall.builder.builder import Builder, find_builder
from moothall.builder.views import Case, SavedTeam
from moothall.errors import Refusal
from moothall.hub.handlers.caller import Caller
from moothall.protocol.team.owners import BUILDER_OWNER


async def builder_for(caller: Caller, *, or_its_worker: bool = False) -> Builder:
    """Return the builder, up to date. Raise Refusal unless the caller may build."""
    builder = find_builder(caller.hub)
    if builder is None:
        raise Refusal("forbidden", "This hub has no team builder. Serve it with `--builder FILE`.")
    if not (or_its_worker and caller.principal.name == BUILDER_OWNER):
        builder.require_may_build(caller.principal)
    await builder.saved.catch_up()
    await caller.hub.directory.catch_up()
    return builder


def offered_source(caller: Caller, handle: str) -> str | None:
    """Return the source of the version that the hub offers, if this is a team of the builder's."""
    agent = caller.hub.directory.agents.get(handle)
    is_built = agent and agent.owner == BUILDER_OWNER
    return agent.offer.charter.source if is_built and agent and agent.offer else None


def summarise(caller: Caller, builder: Builder, handle: str) -> SavedTeam:
    versions = builder.saved.find(handle).versions
    source = offered_source(caller, handle)
    offered = max((each.number for each in versions if each.source == source), default=None)
    return SavedTeam(handle=handle, versions=versions, offered=offered)


async def describe(caller: Caller, builder: Builder, handle: str) -> SavedTeam:
    """Return the team with its cases, but for those whose rooms have been erased."""
    cases = []
    for saved in list(builder.saved.find(handle).cases.values()):
        room = (await caller.hub.rooms.load(saved.room)).state
        if not room.erased:
            cases.append(Case(room=saved.room, goal=room.asked.goal, expected=saved.expected))
    return summarise(caller, builder, handle).model_copy(update={"cases": cases})
