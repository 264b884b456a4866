"""Read and write the few parts of a patch's text that git does not handle for us."""

import re
from collections.abc import Iterable

_FILE_START = re.compile(rb"(?m)^(?=diff --git )")
_HEADER = re.compile(rb"(?:Builds-on: [0-9a-f]{64}\n)*")


def parents_of(patch: bytes) -> list[str]:
    """Return the digests of the patches that this one's author went on from."""
    header = _HEADER.match(patch)
    return re.findall(r"[0-9a-f]{64}", header[0].decode()) if header else []


def with_parents(diff: bytes, parents: Iterable[str]) -> bytes:
    return "".join(f"Builds-on: {digest}\n" for digest in parents).encode() + diff


def has_changes(patch: bytes) -> bool:
    """Whether it does more than name its parents, as a patch that undoes them all does."""
    return not _HEADER.fullmatch(patch)


def split_by_file(patch: bytes) -> list[bytes]:
    return _FILE_START.split(patch)[1:]
