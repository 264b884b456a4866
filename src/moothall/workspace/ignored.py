"""What is left out of snapshots and drafts, unless git tracks it: caches, packages and secrets."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath

CACHES = (
    *("__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"),
    *(".coverage", ".coverage.*", ".tox", ".nox", "*.egg-info", ".eggs", ".ipynb_checkpoints"),
    *(".venv", "node_modules", ".eslintcache", ".gradle", ".cache", ".DS_Store"),
    *(".aider.*.history*", ".aider.tags.cache.*", ".*.swp"),
)
"""Patterns for the name of a file or folder that tools leave behind."""

FOLDER_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")
"""A folder that holds one of these is a virtual environment or a cache, whatever its name."""

_SECRETS = (".env", ".env.*", ".envrc")
_EXAMPLE_SUFFIXES = (".example", ".sample", ".template")


def is_cache(path: str) -> bool:
    """Whether the file is a cache, or lies in one."""
    parts = PurePosixPath(path).parts
    return any(fnmatchcase(part, pattern) for part in parts for pattern in CACHES)


def holds_secrets(path: str) -> bool:
    """Whether the file's name is one under which projects keep their keys."""
    name = path.rpartition("/")[2]
    is_secret = any(fnmatchcase(name, pattern) for pattern in _SECRETS)
    return is_secret and not name.endswith(_EXAMPLE_SUFFIXES)
