"""Run a program in Docker or Podman, which is the sandbox on machines other than Linux."""

import json
import logging
import os
import secrets
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from moothall.config.environment import Settings
from moothall.errors import SetupError
from moothall.formats.text import last_line
from moothall.protocol.limits import MB
from moothall.sandbox import launcher
from moothall.sandbox.program import Limits, Program, ProgramResult
from moothall.sandbox.staging import read_output, stage_files, start_process
from moothall.sandbox.watchdog import enforce_limits
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")

ENGINES = ("podman", "docker")

_SUPPORTED_LIMITS_QUERY = {
    "podman": "{{.Host.CgroupControllers}}",
    "docker": "{{if .MemoryLimit}}memory{{end}} {{if .PidsLimit}}pids{{end}}",
}
"""Asked beforehand, since an engine that cannot keep a limit only warns, and runs the program."""
_STOCK_IMAGE = "localhost/moothall-sandbox:1"
_DOCKERFILE = "FROM python:3.13-slim\nRUN pip install --no-cache-dir pytest pandas matplotlib\n"
_STAGE = "/stage"
_WORK = "/tmp/work"
_START_SECONDS = 30
"""Allowed to the engine, on top of the program's own time."""
_KILLED = 137


async def run_in_container(program: Program, engine: str) -> ProgramResult:
    """Run the program in a new container, and remove that afterwards."""
    image = await run_in_thread(_ensure_image, engine, Settings().sandbox_image)
    limits = program.limits
    name = f"moothall-{secrets.token_hex(8)}"
    with tempfile.TemporaryDirectory(prefix="moothall-", ignore_cleanup_errors=True) as temporary:
        stage = Path(temporary).resolve() / "stage"
        await run_in_thread(_stage_readable_copies, stage, program)
        work = str(program.folders.work) if program.folders else _WORK
        plan = {
            "command": list(program.command),
            "seed": f"{_STAGE}/seed",
            "given": f"{_STAGE}/given",
            "work": work,
            "seconds": limits.seconds,
            "landlock": False,
            "rlimits": limits.rlimits,
        }
        command = [
            *(engine, "run", "--rm", "--interactive", "--name", name, *_confinement_flags(limits)),
            *_access_flags(program, engine, work),
            *("--volume", f"{stage}:{_STAGE}:ro,z", "--entrypoint", "python", image),
            *("-I", "-S", f"{_STAGE}/launcher.py", json.dumps(plan)),
        ]
        # The container keeps the other limits. Seen from here, there is only the engine's client.
        outer = Limits(
            seconds=limits.seconds + _START_SECONDS,
            output_mb=limits.output_mb,
            disk_mb=limits.disk_mb,
        )
        with start_process(command, program.stdin) as (process, output):
            exceeded: str | None = "its time"
            try:
                exceeded = await enforce_limits(process, program.lasting_folders, output, outer)
            finally:
                if exceeded:
                    await run_in_thread(_call_engine, engine, "kill", name)
            text = read_output(output, limits)
    text = text.replace(f"{work}/", "").replace(f"{_STAGE}/given/", "")
    reached = {
        launcher.TIMED_OUT: f"{limits.seconds:g} seconds",
        _KILLED: f"{limits.memory_mb} MB of memory",
    }
    if process.returncode in (125, 126, 127) and text.startswith(("Error", "docker:")):
        raise SetupError(
            f"{engine} could not start {image} ({text.strip():.300}). Check its set-up."
        )
    return ProgramResult(process.returncode, text, exceeded or reached.get(process.returncode))


def _confinement_flags(limits: Limits) -> list[str]:
    memory = f"{limits.memory_mb * MB}b"
    variables = {"HOME": "/tmp", "TMPDIR": "/tmp", **launcher.ENVIRONMENT}
    for kind in ("http", "https", "ftp", "all", "no"):  # engines pass these on, passwords and all
        variables |= {f"{kind}_proxy": "", f"{kind}_proxy".upper(): ""}
    return [
        *("--pull", "never", "--log-driver", "none", "--network", "none", "--read-only"),
        *("--cap-drop", "ALL", "--security-opt", "no-new-privileges"),
        *("--memory", memory, "--memory-swap", memory, "--pids-limit", str(limits.processes + 1)),
        *("--ulimit", f"nofile={limits.open_files}:{limits.open_files}"),
        *("--ulimit", "nproc=4096:4096"),
        *("--tmpfs", f"/tmp:exec,mode=1777,size={limits.disk_mb * MB}"),
        *(word for pair in variables.items() for word in ("--env", "=".join(pair))),
    ]


def _access_flags(program: Program, engine: str, work: str) -> list[str]:
    """Return the flags for the program's user, its variables and its folders on this machine."""
    variables = dict(program.environment)
    if program.python_path:
        variables |= {"PYTHONPATH": f"{_STAGE}/python", "MOOTHALL_WORK": work}
    flags = [word for pair in variables.items() for word in ("--env", "=".join(pair))]
    if program.folders is None:
        return [*flags, "--user", "65534:65534"]
    # What the program writes must belong to the user, who has to read and remove it.
    flags += ["--user", f"{os.getuid()}:{os.getgid()}"]
    if engine == "podman" and os.getuid():
        flags += ["--userns", "keep-id"]
    for mode, paths in (("ro", program.folders.readable), ("rw", program.lasting_folders)):
        flags += [word for path in paths for word in ("--volume", f"{path}:{path}:{mode},z")]
    return flags


def _stage_readable_copies(stage: Path, program: Program) -> None:
    """Copy the files, so that the container's user can read them whoever owns the originals."""
    stage_files(stage, program, copy=True)
    shutil.copyfile(launcher.__file__, stage / "launcher.py")
    for path in (stage, *stage.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755)


def why_unavailable(engine: str) -> str | None:
    """Return why the engine cannot serve as a sandbox here, or None if it can."""
    if not shutil.which(engine):
        return "not installed"
    info = _call_engine(engine, "info", "--format", _SUPPORTED_LIMITS_QUERY[engine])
    if info.returncode:
        return "not running"
    if "memory" not in info.stdout or "pids" not in info.stdout:
        return "cannot limit memory and processes, which without root takes cgroups v2"
    return None


@cache
def _ensure_image(engine: str, named: str | None) -> str:
    """Return the name of the image to use, and build the stock one if it is missing."""
    image = named or _STOCK_IMAGE
    if not _call_engine(engine, "image", "inspect", image).returncode:
        return image
    if named:
        raise SetupError(f"{engine} has no image {named}. Pull or build it first.")
    log.info("Building the sandbox's image with %s. This happens once.", engine)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Dockerfile").write_text(_DOCKERFILE)
        built = _call_engine(engine, "build", "--tag", image, folder, seconds=1800)
    if built.returncode:
        cause = last_line(built.stderr)
        raise SetupError(
            f"The sandbox's image could not be built ({cause:.200}). Check the network, or name an "
            "image with Python and pytest in MOOTHALL_SANDBOX_IMAGE."
        )
    return image


def _call_engine(*command: str, seconds: int = 30) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, input="", capture_output=True, errors="replace", timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "it did not answer")
