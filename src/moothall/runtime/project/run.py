"""Run a command in a working copy, in the sandbox."""

import asyncio
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from moothall.errors import SetupError
from moothall.protocol.limits import MB
from moothall.runtime.project.environment import USUAL_NAMES, Environment, find_environment
from moothall.runtime.project.installed import Links, find_installed, find_programs
from moothall.runtime.project.overlay import find_import_roots, write_overlay
from moothall.runtime.project.result import CommandResult, TestReport, without_colours
from moothall.runtime.project.setup_faults import find_setup_fault
from moothall.runtime.resources import RunResources
from moothall.sandbox.program import Folders, Limits, Program
from moothall.sandbox.run import run_program
from moothall.threads import run_in_thread
from moothall.workspace.working_copy import WorkingCopy

SUITE_LIMITS = Limits(
    seconds=900, memory_mb=8000, processes=512, disk_mb=4000, output_mb=50, open_files=8192
)
"""For a command in a repository, wherever the user has set no limit."""

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")
_MAX_REPORT_MB = 200


@dataclass(frozen=True)
class ProjectCommand:
    """A command, and how it is run."""

    run: str | tuple[str, ...]
    """A line for the shell, or a list of words."""
    interpreter: Path | None = None
    """By default, the project's own."""
    limits: Limits = field(default_factory=Limits)
    """Those that are set replace the ones in `SUITE_LIMITS`."""
    given: tuple[Path, ...] = ()
    """Files and folders that appear at the top of the copy, read-only."""

    @property
    def line(self) -> str:
        return self.run if isinstance(self.run, str) else shlex.join(self.run)

    @property
    def all_limits(self) -> Limits:
        return SUITE_LIMITS.replace(**self.limits.model_dump(exclude_unset=True))


@dataclass(frozen=True)
class Scrutiny:
    """What a check wants to know of a run. With it, a runner goes on past a failure."""

    watched: Collection[str] = ()
    """Files that the run ought to leave alone."""
    changed: Collection[str] = ()
    """Files whose code is reported on."""
    traced: Collection[str] = ()
    """Test functions, classes and files whose calls into that code are followed."""
    only_files: Collection[str] = ()
    """If there are any, pytest runs the tests of these files alone."""
    only_functions: Collection[str] = ()
    """Likewise, for pytest and unittest."""
    python_path: Mapping[str, bytes] = field(default_factory=dict)


async def run_in_copy(
    copy: WorkingCopy,
    command: ProjectCommand,
    resources: RunResources,
    *,
    stdin: bytes = b"",
    scrutiny: Scrutiny | None = None,
) -> CommandResult:
    """Run the command at the top of the copy, where what it writes stays.

    Commands in one copy take turns. Raise SetupError if this machine has no sandbox for it.
    """
    isolation = resources.isolation
    if sys.platform == "win32":
        raise SetupError("A command cannot run in a repository on Windows. Use WSL.")
    project = resources.project.resolve() if resources.project else None
    environment = await find_environment(command.interpreter, project, isolation)
    watched = scrutiny.watched if scrutiny else ()
    async with copy.repository.cache.setdefault(("turn", copy.path), asyncio.Lock()):
        with tempfile.TemporaryDirectory(prefix="moothall-", ignore_cleanup_errors=True) as folder:
            stage = _Stage(Path(folder).resolve(), copy, command, environment, project)
            program = await run_in_thread(stage.build_program, stdin, scrutiny)
            before = await run_in_thread(_identities, copy.path, watched)
            # Opened first, since the program could put a link or a pipe in its place.
            with stage.report.open("rb") as report:
                links = Links(copy, project)
                try:
                    links.remove_later(program.given)
                    links.add(stage.installed)
                    result = await run_program(program, isolation)
                finally:
                    links.remove()
                lines = report.read(_MAX_REPORT_MB * MB).splitlines()
            after = await run_in_thread(_identities, copy.path, watched)
    result = replace(result, output=without_colours(result.output))
    tests = await run_in_thread(TestReport.parse, lines)
    setup_fault = await run_in_thread(find_setup_fault, result, tests, environment, copy.repository)
    return CommandResult(
        code=result.code,
        output=stage.with_familiar_paths(result.output),
        exceeded_limit=result.exceeded_limit,
        tests=tests,
        setup_fault=setup_fault,
        touched=frozenset(name for name in before if before[name] != after.get(name)),
        borrowed=tuple(stage.installed),
    )


class _Stage:
    """The temporary folder of one run, with its overlay and its report."""

    def __init__(
        self,
        folder: Path,
        copy: WorkingCopy,
        command: ProjectCommand,
        environment: Environment,
        project: Path | None,
    ) -> None:
        self._copy = copy
        self._work = copy.path.resolve()
        self._command = command
        self._environment = environment
        self._project = project
        self._overlay = folder / "venv"
        self.report = folder / "report" / "tests.jsonl"
        self.installed: dict[str, Path] = {}
        """What to link to from the copy."""

    def build_program(self, stdin: bytes, scrutiny: Scrutiny | None) -> Program:
        environment = self._environment
        roots, installed = self._survey()
        limits = self._command.all_limits
        self.report.parent.mkdir()
        self.report.touch()
        plan = {
            "root": str(self._work),
            "report": str(self.report),
            "test_seconds": limits.test_seconds,
            "runs_all": scrutiny is not None,
            "changed": list(scrutiny.changed) if scrutiny else [],
            "only_files": list(scrutiny.only_files) if scrutiny else [],
            "only_functions": list(scrutiny.only_functions) if scrutiny else [],
            "traced": list(scrutiny.traced) if scrutiny else [],
        }
        moved = {self._project: self._work} if self._project else {}
        folders = [self._work / root for root in roots]
        packages = write_overlay(self._overlay, environment, folders, moved, plan)
        self.installed = installed | dict.fromkeys(self._environment_names(), self._overlay)
        programs = list(find_programs()) if environment.is_local else []
        readable = [self._overlay, self._copy.repository.objects, *packages, *programs]
        return Program(
            command=self._words(),
            given={path.resolve().name: path for path in self._command.given},
            stdin=stdin,
            interpreter=Path(environment.python.executable) if environment.is_local else None,
            limits=limits,
            python_path=scrutiny.python_path if scrutiny else {},
            folders=Folders(
                work=self._work,
                writable=[self.report.parent],
                readable=[*readable, *installed.values()],
                private=self._project,
            ),
            environment=self._variables(programs),
        )

    def with_familiar_paths(self, output: str) -> str:
        return output.replace(str(self._overlay), self._environment_names()[0])

    def _survey(self) -> tuple[list[str], dict[str, Path]]:
        """Return the import roots, and what is installed. Both are found once for a repository."""
        environment = self._environment
        repository = self._copy.repository
        key = ("survey", environment.executable, self._project)
        if key not in repository.cache:
            paths = set(repository.paths())
            roots = find_import_roots(paths, environment)
            installed = {}
            if environment.is_local:  # what was built for this machine may not suit an image
                installed = find_installed(paths, self._project, environment.packages, roots)
            repository.cache[key] = (roots, installed)
        roots, installed = repository.cache[key]
        return roots, installed

    def _environment_names(self) -> list[str]:
        """Return the names that a command or a Makefile may know the environment by."""
        folder = self._environment.folder
        own = [folder.name] if folder and folder.parent.resolve() == self._project else [".venv"]
        mentioned = re.findall(r"([\w.-]+)/bin/", self._command.line)
        return own + [name for name in mentioned if name in USUAL_NAMES]

    def _words(self) -> list[str]:
        run = self._command.run
        shell = "bash" if self._environment.is_local and Path("/bin/bash").exists() else "sh"
        words = [shell, "-c", run] if isinstance(run, str) else list(run)
        moved = ((self._environment.folder, self._overlay), (self._project, self._work))
        for real, stand_in in moved:
            if real:
                words = [word.replace(f"{real}/", f"{stand_in}/") for word in words]
        return words

    def _variables(self, programs: list[Path]) -> dict[str, str]:
        folders = [
            self._overlay / "bin",
            self._work / "node_modules" / ".bin",
            *(folder if folder.name == "bin" else folder / "bin" for folder in programs),
            Path(self._environment.python.executable).parent,
            *_SYSTEM_PATH,
        ]
        return {
            "PATH": os.pathsep.join(map(str, folders)),
            "VIRTUAL_ENV": str(self._overlay),
            "USER": "user",
            "GIT_CONFIG_NOSYSTEM": "1",  # under Landlock, git sees that file and cannot read it
        }


def _identities(folder: Path, names: Collection[str]) -> dict[str, tuple[int, int]]:
    """Return, for each file, what changes if it is written to or replaced."""
    identities = {}
    for name in names:
        with suppress(OSError):
            status = (folder / name).lstat()
            identities[name] = (status.st_ino, status.st_ctime_ns)
    return identities
