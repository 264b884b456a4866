"""Agents that run in a process of their own, which is started for each task."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from moothall.adapters.frameworks import Task
from moothall.errors import MoothallError, SetupError
from moothall.protocol.limits import MB
from moothall.protocol.values import sha256
from moothall.runtime.work import Work

_WORKER = Path(__file__).with_name("interpreter_main.py")
_MOST_MB = 10


@dataclass(frozen=True)
class CommandRunner:
    """It reads the task on stdin and prints its answer. A string is run by the shell."""

    line: str | tuple[str, ...]
    folder: Path

    @property
    def program(self) -> str:
        words = self.line.split() if isinstance(self.line, str) else self.line
        return Path(next((word for word in words if "=" not in word), words[0])).stem

    def fingerprint(self) -> object:
        return self.line

    async def run(self, work: Work, task: Task) -> str:
        shell = ("cmd", "/c") if sys.platform == "win32" else ("sh", "-c")
        words = (*shell, self.line) if isinstance(self.line, str) else self.line
        started = _started(words, self.folder, subprocess.PIPE)
        async with started as process, asyncio.TaskGroup() as pipes:
            pipes.create_task(_feed(process.stdin, task.text))
            printed = pipes.create_task(_read(process.stdout))
            complaint = pipes.create_task(_tail(process.stderr))
            while process.returncode is None:  # `wait` would wait for the pipes too
                await asyncio.sleep(0.01)
            _kill(process)  # what it has left running may hold them open
        answer = printed.result().decode(errors="replace").strip()
        if process.returncode:
            why = complaint.result() or answer[-500:]
            raise MoothallError(f"{self.program} exited with {process.returncode}. {why}")
        return answer


@dataclass(frozen=True)
class InterpreterRunner:
    """An object in a Python file, under another interpreter."""

    interpreter: Path
    file: Path
    name: str
    calls_models = True

    @classmethod
    def locate(cls, reference: str, interpreter: str, folder: Path) -> "InterpreterRunner":
        file, _, name = reference.rpartition(":")
        if not (name.isidentifier() and (folder / file).is_file()):
            raise SetupError(f"'{reference}' names no object in a file. Write FILE.py:NAME.")
        path = (folder / Path(interpreter).expanduser()).absolute()
        places = (path / "bin" / "python", path / "Scripts" / "python.exe", path, interpreter)
        if not (found := next(filter(None, (shutil.which(str(p)) for p in places)), None)):
            raise SetupError(f"{interpreter} is no Python. Name one, such as .venv/bin/python.")
        return cls(Path(found).absolute(), (folder / file).absolute(), name)

    def fingerprint(self) -> object:
        return [self.name, sha256(self.file.read_bytes())]

    def describe(self) -> tuple[str | None, str | None]:
        pipe = subprocess.PIPE
        with subprocess.Popen(self._words, stdin=pipe, stdout=pipe, env=_environment()) as process:
            assert process.stdin
            assert process.stdout
            with suppress(OSError):
                process.stdin.write(self._order())
                process.stdin.flush()
            line = process.stdout.readline()
        told: Any = json.loads(line) if line.startswith(b"{") else {"error": "nothing at all"}
        if "error" in told:
            raise SetupError(
                f"Loading {self.file.name}:{self.name} under {self.interpreter} gave "
                f"{told['error']:.300}. Mend that file, or its environment."
            )
        name, description = told["answer"]
        return name, description

    async def run(self, work: Work, task: Task) -> object:
        async with _started(self._words, Path(), None) as process:
            assert process.stdin
            assert process.stdout
            process.stdin.write(
                self._order(text=task.text, goal=task.goal, inputs=dict(task.inputs))
            )
            while line := await _line(process.stdout):
                match json.loads(line):
                    case {"spent": call}:
                        task.spend(*call)
                    case {"ended": reply}:
                        task.ended(*reply)
                    case {"answer": answer}:
                        return answer
                    case {"error": error}:
                        raise MoothallError(error)
            raise MoothallError(f"Its process ended with {await process.wait()}, and no answer.")

    @property
    def _words(self) -> list[str]:
        return [str(self.interpreter), str(_WORKER)]

    def _order(self, **more: object) -> bytes:
        return f"{json.dumps({'file': str(self.file), 'name': self.name, **more})}\n".encode()


@asynccontextmanager
async def _started(
    words: Sequence[str], folder: Path, stderr: int | None
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Nothing of it is left running afterwards."""
    starting = asyncio.create_task(
        asyncio.create_subprocess_exec(
            *words,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd=folder,
            env=_environment(),
            limit=_MOST_MB * MB,
            start_new_session=True,
        )
    )
    try:
        # Cancelled at this point, asyncio would kill the program and not what that has started.
        process = await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(OSError):
            await _end(await starting)
        raise
    except OSError as error:
        raise SetupError(f"Cannot run {words[0]}: {error.strerror}. Check the command.") from None
    try:
        yield process
    finally:
        await _end(process)


async def _end(process: asyncio.subprocess.Process) -> None:
    _kill(process)
    with suppress(TimeoutError):
        async with asyncio.timeout(2):
            await process.communicate()


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "MOOTHALL_TOKEN"}


async def _feed(stdin: asyncio.StreamWriter | None, text: str) -> None:
    assert stdin
    with suppress(ConnectionError):  # it need not read it all
        stdin.write(text.encode())
        await stdin.drain()
    stdin.close()


async def _read(stream: asyncio.StreamReader | None) -> bytes:
    assert stream
    try:
        await stream.readexactly(_MOST_MB * MB)
    except asyncio.IncompleteReadError as ended:
        return ended.partial
    raise MoothallError(f"It printed over {_MOST_MB} MB. Have it print only its answer.")


async def _line(stream: asyncio.StreamReader) -> bytes:
    try:
        return await stream.readline()
    except ValueError:
        raise MoothallError(f"Its answer is over {_MOST_MB} MB. Have it write less.") from None


async def _tail(stream: asyncio.StreamReader | None) -> str:
    assert stream
    tail = b""
    while more := await stream.read(65_536):
        tail = (tail + more)[-500:]
    return tail.decode(errors="replace").strip()
