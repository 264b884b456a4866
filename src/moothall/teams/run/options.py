"""The options of one run, and loading the inputs and files that they name."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypedDict

from moothall.config.inputs import InputFile, read_inputs
from moothall.protocol.log.facts import Given
from moothall.protocol.values import Json, JsonObject
from moothall.protocol.work.content import Artifact


class RunOptions(TypedDict, total=False):
    """What `Team.run` takes besides the goal."""

    inputs: Mapping[str, InputFile]
    """The team's inputs, by name. A string is text; a path or an Artifact is a file."""
    files: Iterable[InputFile]
    """Further files, images and folders, as paths or Artifacts."""
    workspace: str | PathLike[str] | None
    """A folder to work on. Authors get copies of it, and the answer comes with `changes.patch`."""
    allow_test_changes: bool
    """Authors may change the workspace's existing tests. The receipt then says so."""
    instruction: str
    """How to answer, as distinct from what."""
    data: Json
    """Structured data that comes with the goal, as `work.data`."""
    metadata: JsonObject
    """For agents' code, as `work.metadata`. No model is shown it."""
    budget: Mapping[str, float]
    """Limits that replace the team's for this room."""
    after: str | None
    """A room to follow up on. Its conversation, inputs and delivered work carry over."""
    key: str
    """The same key gives the same room, which is resumed if it has not finished."""
    hub: str | None
    """The URL of a hub to run on. By default MOOTHALL_HUB, or else a hub in this process."""
    token: str | None
    """The token for that hub. By default MOOTHALL_TOKEN."""


def list_files(options: RunOptions) -> list[InputFile]:
    """Return the option `files` as a list, also if a single file was given."""
    files = options.get("files", ())
    return [files] if isinstance(files, str | PathLike | Artifact) else list(files)


def load_inputs(options: RunOptions) -> list[Given]:
    """Read the named inputs, and then the further files."""
    return read_inputs(options.get("inputs", {}), list_files(options))
