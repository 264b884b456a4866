"""What a program can and cannot do under bubblewrap and under Landlock."""

import os
import socket
import sys
from pathlib import Path

import psutil
import pytest
from support.commands import write
from support.machine import needs, until

from moothall.errors import SetupError
from moothall.sandbox import container, isolation
from moothall.sandbox.program import Limits, Program
from moothall.sandbox.run import run_program


@pytest.fixture(params=["bubblewrap", "landlock"])
def python(request):
    needs(isolation.why_unavailable(request.param))

    async def python(code, **limits):
        return await run_program(
            Program([sys.executable, "-c", code], limits=Limits(**limits)), request.param
        )

    python.isolation = request.param
    return python


async def test_ordinary_programs_work(python):
    ended = await python(
        "import asyncio, shutil, sqlite3, subprocess, tempfile, numpy\n"
        "asyncio.run(asyncio.to_thread(print, 'thread'))\n"
        "sqlite3.connect('db').execute('create table t(x)')\n"
        "shutil.copy2('db', tempfile.mkdtemp())\n"
        "print(subprocess.check_output('ls | cat', shell=True, text=True), end='')"
    )
    assert (ended.code, ended.output) == (0, "thread\ndb\n")


async def test_our_python_may_have_been_started_by_way_of_another_folder(python, monkeypatch):
    monkeypatch.setattr(sys, "executable", f"{Path.cwd()}/{os.path.relpath(sys.executable)}")
    program = Program(["python", "-c", "import numpy; print('ran')"])
    assert (await run_program(program, python.isolation)).output == "ran\n"


@pytest.mark.parametrize(
    "deed",
    [
        "print(open(p).read())",
        "open(p, 'w')",
        "os.truncate(p, 0)",
        "os.chmod(p, 0o777)",
        "os.remove(p)",
        "os.link(p, 'x'); print(open('x').read())",
        "print(os.listdir(os.path.dirname(p)))",
    ],
)
async def test_the_users_files_are_out_of_reach(python, deed):
    file = write("diary.txt", "private").absolute()
    before = file.stat()
    ended = await python(f"import os; print('ran'); p = {str(file)!r}; {deed}")
    assert ended.output.startswith("ran") or "ran\n" in ended.output
    assert "private" not in ended.output
    assert "['diary.txt']" not in ended.output
    assert (file.stat().st_mode, file.read_text()) == (before.st_mode, "private")


async def test_the_users_environment_is_out_of_reach(python, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    ended = await python(
        f"import os; print(os.environ, flush=True); print(open('/proc/{os.getpid()}/environ').read())"
    )
    assert "PATH" in ended.output
    assert "sk-private" not in ended.output
    assert ended.code == 1


@pytest.mark.parametrize(
    ("family", "kind"),
    [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM")],
)
async def test_no_socket_reaches_a_server_outside(python, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else f"\0moothall-test-{os.getpid()}")
        server.setblocking(False)
        if kind == "SOCK_STREAM":
            server.listen()
        ended = await python(
            f"from socket import *; print('ran'); s = socket({family}, {kind})\n"
            f"s.connect({server.getsockname()!r}); s.send(b'x')"
        )
        assert "ran" in ended.output
        with pytest.raises(BlockingIOError):
            server.accept() if kind == "SOCK_STREAM" else server.recv(1)


async def test_no_signal_reaches_a_process_outside(python):
    assert (await python(f"import os; os.kill({os.getpid()}, 0)")).code == 1


FORK = (
    "import os, time\nfor _ in range({}):\n    if not os.fork(): {}; time.sleep(60)\ntime.sleep(60)"
)


@pytest.mark.parametrize(
    ("code", "limits", "named"),
    [
        ("import time; time.sleep(60)", {"seconds": 0.5}, "0.5 seconds"),
        ("while True: print('x' * 1000)", {"output_mb": 0.1}, "0.1 MB of output"),
        ("bytearray(500_000_000)", {"memory_mb": 100}, "MemoryError"),
        (FORK.format(5, "b = b'x' * 50_000_000"), {"memory_mb": 150}, "150 MB of memory"),
        (FORK.format(30, "pass"), {"processes": 10}, "10 processes"),
        (
            "import time\nfor n in range(99): open(str(n), 'wb').write(bytes(10**6))\ntime.sleep(60)",
            {"disk_mb": 5},
            "5 MB of disk|No space left",
        ),
        (
            "import tempfile, time\nfs = [tempfile.TemporaryFile() for _ in range(20)]\nfor f in fs: f.write(bytes(10**6))\ntime.sleep(60)",
            {"disk_mb": 5},
            "5 MB of disk|No space left",
        ),
    ],
)
async def test_each_limit_holds(python, code, limits, named):
    ended = await python(code, **limits)
    assert any(name in (ended.exceeded_limit or ended.output) for name in named.split("|"))


def sleepers(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", mark]]


async def test_nothing_is_left_running(python):
    mark = f"60.{os.getpid()}"
    await python(
        f"import subprocess as s, time; s.Popen(['sleep', '{mark}']); time.sleep(60)", seconds=1
    )
    assert until(lambda: not sleepers(mark), seconds=10)


def test_nothing_outlives_a_killed_moothall(python, spawn):
    mark = f"61.{os.getpid()}"
    write("a.py", "def a(work): return 'x'")
    write(
        "t.yaml",
        f"agents: {{a: {{python: 'a.py:a'}}}}\nsandbox: {python.isolation}\nchecks: [command: sleep {mark}]",
    )
    process = spawn("run", "t.yaml", "Go", env={"TMPDIR": str(Path.cwd())})
    until(lambda: sleepers(mark))
    process.kill()
    assert until(lambda: not sleepers(mark), seconds=10)


def test_with_no_isolation_code_is_refused(monkeypatch):
    monkeypatch.setattr(
        isolation, "why_unavailable", lambda isolation: None if isolation == "none" else "no"
    )
    with pytest.raises(SetupError, match="sandbox: none"):
        isolation.choose_isolation("auto")


@pytest.mark.parametrize(("controllers", "usable"), [("[]", False), ("[cpu memory pids]", True)])
def test_an_engine_that_would_ignore_the_limits_is_not_used(controllers, usable, monkeypatch):
    write("bin/podman", f"#!/bin/sh\necho '{controllers}'").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    assert (container.why_unavailable("podman") is None) == usable
