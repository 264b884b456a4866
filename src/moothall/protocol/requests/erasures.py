"""Requests that erase a room, and that list which rooms have been erased."""

from typing import Annotated, Literal

from pydantic import Field

from moothall.protocol.requests.request import Request
from moothall.protocol.strings import Identifier
from moothall.protocol.values import Value, sha256

ERASURES_PER_PAGE = 1000


class Erasure(Value):
    """What an erasure took with it."""

    follow_ups: tuple[Identifier, ...]
    """The rooms that followed up on it, and have been erased with it."""


class Erase(Request[Erasure]):
    """Destroy the content of a room, of its child rooms and follow-ups, and every copy of it.

    It is refused as `unavailable` for as long as any of that is still in the hub's files.
    """

    type: Literal["erase"] = "erase"
    room: Identifier


class ListErased(Request[list[Identifier]]):
    """List the SHA-256 digests of the ids of the next 1,000 erased rooms."""

    type: Literal["list_erased"] = "list_erased"
    after: Annotated[Identifier, Field(max_length=64)] = ""
    """The last digest that you have dealt with."""


def erasure_digest(room: str) -> str:
    """Return the name under which a room's erasure is announced.

    Anyone may learn of an erasure, but can tell its room only by knowing the id already.
    """
    return sha256(room.encode(errors="replace"))
