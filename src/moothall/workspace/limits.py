"""How large a workspace and a change to it may be."""

from moothall.errors import SetupError
from moothall.protocol.limits import MB

MAX_FILES = 100_000
MAX_MB = 1000
MAX_PATCH_MB = 15
"""A patch is one file, and this is within a hub's default limit for that."""


def require_within_limits(name: object, files: int, size: int) -> None:
    """Raise SetupError if a workspace of so many files and bytes is too large."""
    if files > MAX_FILES or size > MAX_MB * MB:
        raise SetupError(
            f"{name} holds over {MAX_FILES:,} files or {MAX_MB:,} MB. Give a part of it, or name "
            "what is not needed in a .gitignore."
        )


def require_patch_within_limit(patch: bytes) -> None:
    """Raise ValueError, with words for the patch's author, if it is too large."""
    if len(patch) > MAX_PATCH_MB * MB:
        raise ValueError(
            f"The change is over {MAX_PATCH_MB} MB. Remove the large files, or ignore them in git."
        )
