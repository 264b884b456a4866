"""Run a program under bubblewrap, under Landlock, in a container, or with no isolation."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from moothall.errors import SetupError
from moothall.protocol.limits import MB
from moothall.sandbox import bubblewrap, container, interpreter, launcher
from moothall.sandbox.isolation import Isolation
from moothall.sandbox.program import Program, ProgramResult
from moothall.sandbox.staging import read_output, stage_files, start_process
from moothall.sandbox.watchdog import enforce_limits


async def run_program(program: Program, isolation: Isolation) -> ProgramResult:
    """Run the program to its end or its limit. The sandbox's own paths are cut from the output."""
    if isolation == "monty":
        raise SetupError("Monty runs no programs. Start Docker or Podman, or set `sandbox: none`.")
    if isolation in container.ENGINES:
        return await container.run_in_container(program, isolation)
    with tempfile.TemporaryDirectory(prefix="moothall-", ignore_cleanup_errors=True) as temporary:
        stage = Path(temporary).resolve()
        stage_files(stage, program, copy=sys.platform != "linux")
        (stage / "tmp" / "work").mkdir(parents=True)
        home = Path(bubblewrap.WORK).parent if isolation == "bubblewrap" else stage / "tmp"
        work = program.folders.work if program.folders else home / "work"
        cwd = work if program.folders else stage / "tmp" / "work"
        command = _build_command(program, isolation, stage, cwd)
        environment = _build_environment(program, home)
        if program.python_path:
            environment["PYTHONPATH"] = str(stage / "python")
            environment["MOOTHALL_WORK"] = str(work)
        watched = [stage / "tmp", *program.lasting_folders]
        with start_process(command, program.stdin, cwd=cwd, env=environment) as (process, output):
            exceeded = await enforce_limits(process, watched, output, program.limits)
            text = read_output(output, program.limits)
    for path in (work, stage / "given"):
        text = text.replace(f"{path}{os.sep}", "")
    return ProgramResult(process.returncode, text, exceeded)


def _build_command(program: Program, isolation: Isolation, stage: Path, cwd: Path) -> list[str]:
    if sys.platform != "linux":
        for folder in ("given", "seed"):
            shutil.copytree(stage / folder, cwd, dirs_exist_ok=True)
        return list(program.command)
    limits = program.limits
    folders = program.folders
    private = folders.private if folders else None
    python = interpreter.inspect_local(program.interpreter or Path(sys.executable))
    readable = [
        *_around(private, [*launcher.SYSTEM, *python.readable]),
        *(str(path.resolve()) for path in program.given.values() if isinstance(path, Path)),
        *map(str, folders.readable if folders else ()),
        str(stage / "given"),
        str(stage / "python"),
    ]
    lasting = list(map(str, program.lasting_folders))
    plan = {
        "command": list(program.command),
        "seed": str(stage / "seed"),
        "given": str(stage / "given"),
        "landlock": isolation == "landlock",
        "readable": readable,
        "writable": [str(stage / "tmp"), *lasting],
        "rlimits": limits.rlimits,
    }
    own_python = interpreter.inspect_local(Path(sys.executable))
    launch = [own_python.executable, "-I", "-S", launcher.__file__, json.dumps(plan)]
    if isolation != "bubblewrap":
        return launch
    shown = [*readable, *_around(private, own_python.readable), launcher.__file__]
    shown.append(str(stage / "seed"))
    stand_ins = bubblewrap.write_system_files(stage / "etc") if folders else None
    return [*bubblewrap.build_command(shown, limits.disk_mb * MB, lasting, stand_ins), *launch]


def _around(private: Path | None, paths: Iterable[str]) -> Iterator[str]:
    """Yield the paths, and in place of one that holds the private folder, all else that it holds.

    Landlock can only grant access, so a folder cannot be taken out of a larger one afterwards.
    """
    for path in paths:
        real = Path(path).resolve()
        if private is None or not private.is_relative_to(real):
            yield path
        elif real != private and real == Path(path):  # a link could lead round in a circle
            yield from _around(private, (str(entry) for entry in Path(path).iterdir()))


def _build_environment(program: Program, home: Path) -> dict[str, str]:
    python = interpreter.inspect_local(program.interpreter or Path(sys.executable))
    folders = (str(Path(python.executable).parent), "/usr/local/bin", "/usr/bin", "/bin")
    return {
        **{name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ},
        "PATH": os.pathsep.join(folders),
        "HOME": str(home),
        "TMPDIR": str(home),
        **launcher.ENVIRONMENT,
        **program.environment,
    }
