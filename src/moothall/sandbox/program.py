"""Describe a program to run in a sandbox, its limits, and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import PositiveFloat, PositiveInt

from moothall.config.options import Options
from moothall.protocol.limits import MB


class Limits(Options):
    """A program that exceeds one is stopped."""

    seconds: PositiveFloat = 30
    """By the clock."""
    memory_mb: PositiveInt = 2000
    """For all of its processes."""
    processes: PositiveInt = 64
    """At one time."""
    disk_mb: PositiveInt = 200
    """For all of its files."""
    output_mb: PositiveFloat = 2
    """Of what it prints."""
    open_files: PositiveInt = 256
    """For each of its processes."""
    test_seconds: PositiveFloat = 60
    """For each test that a command runs in a repository."""

    @property
    def rlimits(self) -> dict[str, int]:
        """The limits that the kernel enforces on each process, by their names in `resource`."""
        return {
            "RLIMIT_DATA": self.memory_mb * MB,
            "RLIMIT_FSIZE": self.disk_mb * MB,
            "RLIMIT_NOFILE": self.open_files,
            "RLIMIT_CORE": 0,
        }


@dataclass(frozen=True)
class Folders:
    """Folders of this machine that a program uses where they are, under their own paths."""

    work: Path
    """The working folder. What the program writes there stays."""
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    private: Path | None = None
    """Kept from the program even if it lies among the system's folders, as /usr/src/app does."""


@dataclass(frozen=True)
class Program:
    """A command, with the files and the limits that it runs with."""

    command: Sequence[str]
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Put into the working folder, where the program may change them."""
    given: Mapping[str, bytes | Path] = field(default_factory=dict)
    """Read-only, in a folder of their own, and linked to from the working folder."""
    stdin: bytes = b""
    interpreter: Path | None = None
    """The Python that is `python` on the program's PATH; by default this one."""
    limits: Limits = field(default_factory=Limits)
    python_path: Mapping[str, bytes] = field(default_factory=dict)
    """Read-only files in a folder that is on PYTHONPATH. They find the working folder in the
    variable MOOTHALL_WORK."""
    folders: Folders | None = None
    """By default, the working folder is a new one, which is removed afterwards."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables besides the sandbox's own, or in their place."""

    @property
    def lasting_folders(self) -> list[Path]:
        """The folders of this machine that the program may write to, its working folder first."""
        return [self.folders.work, *self.folders.writable] if self.folders else []


@dataclass(frozen=True)
class ProgramResult:
    """How a program ended. `output` is its stdout and stderr together."""

    code: int
    output: str
    exceeded_limit: str | None = None
    """The limit that the program was stopped for, such as "30 seconds"."""
