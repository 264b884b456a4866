"""Run a program under bubblewrap, under Landlock, or with no isolation."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from moothall.errors import SetupError
from moothall.protocol.limits import MB
from moothall.sandbox import bubblewrap, interpreter, launcher
from moothall.sandbox.choice import Isolation
from moothall.sandbox.program import Exit, Program
from moothall.sandbox.watchdog import watch


async def run(program: Program, isolation: Isolation) -> Exit:
    if isolation == "monty":
        raise SetupError("Monty runs no programs. Use a Linux machine, or set `sandbox: none`.")
    with (
        tempfile.TemporaryDirectory(prefix="moothall-", ignore_cleanup_errors=True) as temporary,
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as output,
    ):
        stage = Path(temporary).resolve()
        _lay_out(stage, program)
        work = Path(bubblewrap.WORK) if isolation == "bubblewrap" else stage / "tmp" / "work"
        stdin.write(program.stdin)
        stdin.seek(0)
        process = subprocess.Popen(
            _command(program, isolation, stage),
            stdin=stdin,
            stdout=output,
            stderr=output,
            cwd=stage / "tmp" / "work",
            env=_environment(program, work.parent),
            start_new_session=True,
        )
        exceeded = await watch(process, stage / "tmp", output, program.limits)
        output.seek(0)
        text = output.read(int(program.limits.output_mb * MB)).decode(errors="replace")
    for folder in (work, stage / "given"):
        text = text.replace(f"{folder}{os.sep}", "")
    return Exit(process.returncode, text, exceeded)


def _lay_out(stage: Path, program: Program) -> None:
    for folder in ("given", "seed", "tmp/work"):
        (stage / folder).mkdir(parents=True)
    _fill(stage / "given", program.given)
    _fill(stage / "seed", {name: stage / "given" / name for name in program.given})
    _fill(stage / "seed", program.files)


def _fill(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    for name, content in files.items():
        path = folder / name
        if not path.resolve().is_relative_to(folder):
            raise ValueError(f"{name} would be written outside the working folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content.resolve(), target_is_directory=content.is_dir())
        else:
            path.write_bytes(content)


def _command(program: Program, isolation: Isolation, stage: Path) -> list[str]:
    if sys.platform != "linux":
        shutil.copytree(stage / "seed", stage / "tmp" / "work", symlinks=True, dirs_exist_ok=True)
        return list(program.command)
    limits = program.limits
    readable = [
        *launcher.SYSTEM,
        *interpreter.inspect(program.interpreter or Path(sys.executable)).readable,
        *(str(path.resolve()) for path in program.given.values() if isinstance(path, Path)),
        str(stage / "given"),
    ]
    plan = {
        "command": list(program.command),
        "seed": str(stage / "seed"),
        "landlock": isolation == "landlock",
        "readable": readable,
        "writable": [str(stage / "tmp")],
        "rlimits": {
            "RLIMIT_DATA": limits.memory_mb * MB,
            "RLIMIT_FSIZE": limits.disk_mb * MB,
            "RLIMIT_NOFILE": 256,
            "RLIMIT_CORE": 0,
        },
    }
    launch = [sys.executable, "-I", "-S", launcher.__file__, json.dumps(plan)]
    if isolation != "bubblewrap":
        return launch
    own = [*interpreter.inspect(Path(sys.executable)).readable, launcher.__file__]
    shown = [*readable, *own, str(stage / "seed")]
    return [*bubblewrap.arguments(shown, limits.disk_mb * MB), *launch]


def _environment(program: Program, home: Path) -> dict[str, str]:
    python = interpreter.inspect(program.interpreter or Path(sys.executable))
    folders = (str(Path(python.executable).parent), "/usr/local/bin", "/usr/bin", "/bin")
    return {
        **{name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ},
        "PATH": os.pathsep.join(folders),
        "HOME": str(home),
        "TMPDIR": str(home),
        "LANG": "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",  # its buffers for each core would use up the memory limit
    }
