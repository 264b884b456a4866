"""Take a team's version, and find the certificate that still holds for it."""

import asyncio
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import to_jsonable_python

from moothall.adapters.external_agent import ExternalAgent
from moothall.config.environment import Settings
from moothall.formats.text import replace_surrogates
from moothall.models.spec import ModelSpec
from moothall.protocol.log.certifications import Standing, TeamVersion
from moothall.protocol.values import digest_of
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.spec.members import LocalMember
from moothall.teams.version import user_files
from moothall.teams.version.inventory import Inventory
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")

_WATCH_SECONDS = 2
_MODEL_SETTINGS = {
    *("model", "embeddings", "embeddings_multilingual", "reranker", "entailment"),
    *("entailment_multilingual", "names_model", "sandbox_image"),
}
_values_before: dict[str, str] = {}
"""By the digest of the values that a team's code holds after a run, that of those it began with."""


def take_version(subject: object) -> TeamVersion:
    """Return the version of a team or an agent, as far as it is known without running it."""
    inventory = Inventory(subject)
    values = _values_before.get(inventory.digest, inventory.digest)
    models = Settings().model_dump(include=_MODEL_SETTINGS)
    return TeamVersion(
        design=digest_of([values, digests_of(inventory.files), models]),
        software=digest_of(user_files.installed_software()),
    )


def joined_version(agent: LocalMember, models: Sequence[ModelSpec]) -> str:
    """Return the version of an agent that joins a hub, or no text if that cannot be known."""
    if isinstance(agent, ExternalAgent) and agent.is_remote:
        return ""
    settings = to_jsonable_python([agent.fingerprint(), models], fallback=repr)
    return digest_of([take_version(agent).base, settings, digests_of(user_files.loaded_modules())])


def digests_of(files: Iterable[Path]) -> dict[str, str]:
    return {replace_surrogates(str(path)): user_files.file_digest(path) for path in files}


@contextmanager
def keeping_version(team: LoadedTeam) -> Iterator[None]:
    """Count what the team's own code stores meanwhile, such as a cache, as no change to it."""
    before = Inventory(team).digest
    try:
        yield
    finally:
        _values_before.setdefault(Inventory(team).digest, _values_before.get(before, before))


def find_changed_file(version: TeamVersion) -> str | None:
    """Return a file that the team's code used in its test, and that is no longer the same."""
    files = version.files.items()
    return next((path for path, was in files if user_files.file_digest(Path(path)) != was), None)


async def wait_for_change(team: LoadedTeam, version: TeamVersion) -> None:
    """Return once a file that the team names or uses has been changed, added or removed."""

    def stamps() -> object:
        paths = {*Inventory(team).files, *map(Path, version.files)}
        return {path: user_files.file_stamp(path) for path in paths}

    first = await run_in_thread(stamps)
    while await run_in_thread(stamps) == first:
        await asyncio.sleep(_WATCH_SECONDS)


def find_current(team: LoadedTeam, certified: list[Standing]) -> TeamVersion | None:
    """Return the latest certified version that the team still is. Warn if there is none."""
    base = take_version(team).base
    alike = [each.tested.version for each in certified if each.tested.version.base == base]
    for version in reversed(alike):
        if not find_changed_file(version):
            return version
    what = find_changed_file(alike[-1]) if alike else "its settings, its code or the software"
    log.warning(
        "The certificate of %s does not apply: there is a change in %s.", team.spec.name, what
    )
    return None
