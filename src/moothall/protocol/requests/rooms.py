"""Requests with which an asker opens, hosts, answers, resumes and cancels rooms."""

from operator import not_
from typing import Annotated, Literal

from pydantic import Field

from moothall.protocol.log.facts import Asked, Given, Recalled
from moothall.protocol.requests.request import Patterns, Request
from moothall.protocol.strings import Identifier
from moothall.protocol.team.charter import Charter
from moothall.protocol.values import JsonObject, Value, sha256
from moothall.protocol.views.brief import Lease
from moothall.protocol.views.results import Offshoots
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.spending import Budget
from moothall.protocol.work.terms import Terms
from moothall.protocol.work.tool_uses import StepKey
from moothall.protocol.work.workspace import Snapshot

Folder = Annotated[Identifier, Field(max_length=4096)]


class Opening(Value):
    """The room that a request has opened, or found under its key."""

    room: str
    new: bool
    """False if this key had opened it before."""


class Open(Request[Opening]):
    """Open a room under your own charter. The same key gives the same room."""

    type: Literal["open"] = "open"
    key: StepKey
    charter: Charter
    asked: Asked
    inputs: tuple[Given, ...] = ()
    recalled: Recalled | None = None
    workspace: Snapshot | None = None
    """The room begins once you have sent each of its parts with `upload`."""
    project: Folder | None = None
    """Your own folder that the work is about, for you to read back from the log."""
    parent: Lease | None = None
    """Your work, if this is a child room for it."""
    share: Annotated[float, Field(gt=0, le=1)] = 1
    """For a child room: how much it may reserve of what that work has left."""
    blobs: tuple[bytes, ...] = ()
    """The content of each artifact among the inputs."""
    traceparent: StepKey | None = None
    patterns: Patterns = ()


class Start(Request[Opening]):
    """Open a room for a registered team or agent. The same key gives the same room."""

    type: Literal["start"] = "start"
    key: StepKey
    team: Identifier | None = None
    """Without one, the hub's own lead forms a team. A lone agent faces the hub's own checks."""
    asked: Asked
    inputs: tuple[Given, ...] = ()
    recalled: Recalled | None = None
    inherited: Annotated[tuple[Given, ...], Field(exclude_if=not_)] = ()
    """In a follow-up: the earlier room's inputs and files, which `inputs` take the place of."""
    workspace: Snapshot | None = None
    """The room begins once you have sent each of its parts with `upload`."""
    project: Folder | None = None
    """Your own folder that the work is about, for you to read back from the log."""
    checks: Annotated[tuple[Terms, ...], Field(max_length=20)] = ()
    """Further checks, for the hub's stock validator."""
    own_draft: bool = False
    """You are the `author`, and host that member. Of the team, only its checks are used."""
    blobs: tuple[bytes, ...] = ()
    traceparent: StepKey | None = None


class Branch(Request[Opening]):
    """Open a room that goes on from a point of yours. It is paused, for you to guide and resume."""

    type: Literal["branch"] = "branch"
    key: StepKey
    room: Identifier
    at: int | None = None
    """The number of an event. By default, the point just before the last draft."""
    model: Identifier = ""
    """For a team on the hub: one out of `list_branch_models`, in place of the team's own."""


class ListBranchModels(Request[list[str]]):
    """List the models that a branch of this room may choose."""

    type: Literal["list_branch_models"] = "list_branch_models"
    room: Identifier


class ListOffshoots(Request[Offshoots]):
    """List those of a room's follow-ups and branches that you may read."""

    type: Literal["list_offshoots"] = "list_offshoots"
    room: Identifier


class Upload(Request[None]):
    """As a room's asker, send a part of the snapshot that you opened it with."""

    type: Literal["upload"] = "upload"
    room: Identifier
    part: Artifact
    blobs: tuple[bytes]
    """The part's content."""


def room_id_for(asker: str, key: str) -> str:
    """Return the id of the room that this asker opens with this key."""
    return sha256(ascii((asker, key)).encode())[:16]


def attached_files(request: Open | Start) -> list[Artifact]:
    """Return the files among the inputs whose content was sent along, with that content."""
    contents = {sha256(blob): blob for blob in request.blobs}
    inputs = (*request.inputs, *(request.inherited if isinstance(request, Start) else ()))
    files = (given.artifact for given in inputs if given.artifact)
    return [file.with_content(contents[file.digest]) for file in files if file.digest in contents]


class Resume(Request[None]):
    """Carry on a room that was interrupted, paused, ran out of budget, failed or went unchecked."""

    type: Literal["resume"] = "resume"
    room: Identifier
    charter: Charter | None = None
    budget: Budget | None = None
    force: bool = False
    """Go on under `charter` even though the team's source has changed."""
    parent: Lease | None = None
    """A child room goes on only for whoever holds the work that it was opened for."""
    since: int | None = None
    """When the room's status last changed, as you saw it. If it has stopped anew, it stays so."""
    version: Identifier = Field("", exclude_if=not_)
    """That of the team which you now run. Under another, the room loses its certificate."""
    patterns: Patterns = ()


class Reply(Request[None]):
    """As a room's asker, reply to one of its questions."""

    type: Literal["reply"] = "reply"
    room: Identifier
    question: int
    text: str
    metadata: JsonObject = {}


class Cancel(Request[None]):
    """End a room for good, with its child rooms."""

    type: Literal["cancel"] = "cancel"
    room: Identifier


class Host(Request[None]):
    """As a room's asker, take the work of the members that you brought to it."""

    type: Literal["host"] = "host"
    room: Identifier
    stop: bool = False
    """Take no more of that work."""


class Claim(Request[bool]):
    """Become the one process that is to `host` a running room. False while another is alive."""

    type: Literal["claim"] = "claim"
    room: Identifier


class IsHosted(Request[bool]):
    """Ask whether a live process does the work of your room's own members."""

    type: Literal["is_hosted"] = "is_hosted"
    room: Identifier
