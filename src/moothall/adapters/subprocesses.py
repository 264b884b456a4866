"""Run an agent in a new process for each task: a command, or Python under another interpreter.

The process gets a session of its own, so that all it has started can be killed with it. It never
sees the hub's token.
"""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from moothall.adapters.frameworks import Task
from moothall.adapters.in_workspace import anchor_programs, environment_in
from moothall.adapters.runner import Runner
from moothall.errors import MoothallError, SetupError
from moothall.protocol.limits import MB
from moothall.protocol.values import sha256
from moothall.runtime.work import Work
from moothall.threads import gather_or_cancel, run_in_thread

_CHILD_SCRIPT = Path(__file__).with_name("interpreter_main.py")
_MAX_OUTPUT_MB = 10


@dataclass(frozen=True)
class CommandRunner(Runner):
    """Runs a program that reads the task on stdin and prints its answer."""

    line: str | tuple[str, ...]
    """A line for the shell, or the program and its arguments."""
    folder: Path

    @property
    def program(self) -> str:
        """The program's name, after any variables that the line sets."""
        words = self.line.split() if isinstance(self.line, str) else self.line
        return Path(next((word for word in words if "=" not in word), words[0])).stem

    def fingerprint(self) -> object:
        return self.line

    async def run(self, work: Work, task: Task) -> str:
        line = self.line
        if copy := work.context.copy:
            line = await run_in_thread(anchor_programs, line, self.folder, copy.repository)
        shell = ("cmd", "/c") if sys.platform == "win32" else ("sh", "-c")
        argv = (*shell, line) if isinstance(line, str) else line
        environment = _environment(task.workspace)
        folder = task.workspace or self.folder
        async with _running(argv, folder, environment, subprocess.PIPE) as process:
            steps: list[Coroutine[Any, Any, Any]] = [
                _read_all(process.stdout),
                _read_tail(process.stderr),
                _write_and_close(process.stdin, task.text),
                _kill_leftovers(process),
            ]
            stdout, stderr, *_ = await gather_or_cancel(steps)
        answer: str = stdout.decode(errors="replace").strip()
        if process.returncode:
            cause = stderr or answer[-500:]
            raise MoothallError(f"{self.program} exited with {process.returncode}. {cause}")
        return answer


@dataclass(frozen=True)
class InterpreterRunner(Runner):
    """Runs an object from a Python file under another interpreter, by `interpreter_main.py`."""

    interpreter: Path
    file: Path
    name: str
    calls_models = True

    @classmethod
    def locate(cls, reference: str, interpreter: str, folder: Path) -> Self:
        """Find `FILE.py:NAME` and the interpreter, which may be an environment's folder."""
        file, _, name = reference.rpartition(":")
        if not (name.isidentifier() and (folder / file).is_file()):
            raise SetupError(f"'{reference}' names no object in a file. Write FILE.py:NAME.")
        path = (folder / Path(interpreter).expanduser()).absolute()
        candidates = (path / "bin" / "python", path / "Scripts" / "python.exe", path, interpreter)
        for candidate in candidates:
            if found := shutil.which(str(candidate)):
                return cls(Path(found).absolute(), (folder / file).absolute(), name)
        raise SetupError(f"{interpreter} is no Python. Name one, such as .venv/bin/python.")

    def fingerprint(self) -> object:
        return [self.name, sha256(self.file.read_bytes())]

    def describe(self) -> tuple[str | None, str | None]:
        """Load the agent once, and return its own name and description."""
        pipe = subprocess.PIPE
        with subprocess.Popen(self._argv, stdin=pipe, stdout=pipe, env=_environment()) as process:
            assert process.stdin
            assert process.stdout
            with suppress(OSError):
                process.stdin.write(self._encode_order())
                process.stdin.flush()
            line = process.stdout.readline()
        reply: Any = json.loads(line) if line.startswith(b"{") else {"error": "nothing at all"}
        if "error" in reply:
            raise SetupError(
                f"Loading {self.file.name}:{self.name} under {self.interpreter} gave "
                f"{reply['error']:.300}. Mend that file, or its environment."
            )
        name, description = reply["answer"]
        return name, description

    async def run(self, work: Work, task: Task) -> object:
        order = self._encode_order(
            text=task.text,
            goal=task.goal,
            inputs=dict(task.inputs),
            workspace=task.workspace and str(task.workspace),
        )
        async with _running(self._argv, Path(), _environment(task.workspace), None) as process:
            assert process.stdin
            assert process.stdout
            process.stdin.write(order)
            while line := await _read_line(process.stdout):
                match json.loads(line):
                    case {"spent": call}:
                        task.spend(*call)
                    case {"ended": reply}:
                        task.note_finish_reason(*reply)
                    case {"answer": answer}:
                        return answer
                    case {"error": error}:
                        raise MoothallError(error)
            raise MoothallError(f"Its process ended with {await process.wait()}, and no answer.")

    @property
    def _argv(self) -> list[str]:
        return [str(self.interpreter), str(_CHILD_SCRIPT)]

    def _encode_order(self, **task: object) -> bytes:
        return f"{json.dumps({'file': str(self.file), 'name': self.name, **task})}\n".encode()


@asynccontextmanager
async def _running(
    argv: Sequence[str], folder: Path, environment: dict[str, str], stderr: int | None
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Start a program, and leave nothing of it running afterwards."""
    starting = asyncio.create_task(
        asyncio.create_subprocess_exec(
            *argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd=folder,
            env=environment,
            limit=_MAX_OUTPUT_MB * MB,
            start_new_session=True,
        )
    )
    try:
        # If cancelled here, asyncio would kill the program and not what that has started.
        process = await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(OSError):
            await _stop(await starting)
        raise
    except OSError as error:
        raise SetupError(f"Cannot run {argv[0]}: {error.strerror}. Check the command.") from None
    try:
        yield process
    finally:
        await _stop(process)


async def _stop(process: asyncio.subprocess.Process) -> None:
    _kill_group(process)
    with suppress(TimeoutError):
        async with asyncio.timeout(2):
            await process.communicate()


async def _kill_leftovers(process: asyncio.subprocess.Process) -> None:
    """Once the process has ended, kill what it has left running, which may hold its pipes open."""
    while process.returncode is None:  # `wait` would wait for the pipes too
        await asyncio.sleep(0.01)
    _kill_group(process)


def _kill_group(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _environment(workspace: Path | None = None) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if name != "MOOTHALL_TOKEN"}
    return environment_in(workspace, variables) if workspace else variables


async def _write_and_close(stdin: asyncio.StreamWriter | None, text: str) -> None:
    assert stdin
    with suppress(ConnectionError):  # the program need not read it all
        stdin.write(text.encode())
        await stdin.drain()
    stdin.close()


async def _read_all(stream: asyncio.StreamReader | None) -> bytes:
    assert stream
    try:
        await stream.readexactly(_MAX_OUTPUT_MB * MB)
    except asyncio.IncompleteReadError as ended_within_limit:
        return ended_within_limit.partial
    raise MoothallError(f"It printed over {_MAX_OUTPUT_MB} MB. Have it print only its answer.")


async def _read_line(stream: asyncio.StreamReader) -> bytes:
    try:
        return await stream.readline()
    except ValueError:
        raise MoothallError(
            f"Its answer is over {_MAX_OUTPUT_MB} MB. Have it write less."
        ) from None


async def _read_tail(stream: asyncio.StreamReader | None) -> str:
    assert stream
    tail = b""
    while chunk := await stream.read(65_536):
        tail = (tail + chunk)[-500:]
    return tail.decode(errors="replace").strip()
