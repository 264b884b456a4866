"""Find out whether a team is about to run as the very version that was certified."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log.certifications import TeamVersion
from moothall.teams.spec.loaded import LoadedTeam
from moothall.threads import run_in_thread


async def certified_version(hub: Link, team: LoadedTeam) -> TeamVersion | None:
    """Return the team's version, if the hub has certified it."""
    tests = await hub.request(requests.ListCertifications(team=team.spec.name))
    certified = [each for each in tests if each.tested.certificate]
    if not certified:
        return None
    from moothall.teams.version.digest import find_current

    return await run_in_thread(find_current, team, certified)


@asynccontextmanager
async def as_certified(hub: Link, team: LoadedTeam) -> AsyncIterator[str]:
    """Yield the version for the charter of a room that runs within the block, or no text."""
    version = None if team.version_under_test else await certified_version(hub, team)
    if version is None:
        yield team.version_under_test
        return
    from moothall.teams.version.digest import keeping_version

    with keeping_version(team):
        yield version.digest
