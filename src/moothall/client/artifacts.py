"""Download the content of a room's files, which events and briefs name only by digest."""

from collections.abc import Iterable

from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log.facts import Given
from moothall.protocol.work.content import Artifact


async def fetch_artifacts(hub: Link, room: str, artifacts: Iterable[Artifact]) -> list[Artifact]:
    """Return the artifacts with their content."""
    fetched = []
    for artifact in artifacts:
        content = await hub.request(requests.ReadArtifact(room=room, digest=artifact.digest))
        fetched.append(artifact.with_content(content))
    return fetched


async def fetch_inputs(hub: Link, room: str, inputs: Iterable[Given]) -> list[Given]:
    """Return the asker's inputs, with the content of those that are files."""
    fetched = []
    for given in inputs:
        if given.artifact:
            [artifact] = await fetch_artifacts(hub, room, [given.artifact])
            given = given.model_copy(update={"artifact": artifact})
        fetched.append(given)
    return fetched
