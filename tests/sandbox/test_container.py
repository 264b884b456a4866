"""With a real Podman, and an image that is made of this machine's own Python."""

import os
import re
import site
import socket
import subprocess
import sys
import sysconfig
import tarfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from support.commands import write
from support.machine import needs, until
from support.repositories import write_files
from support.teams import using, verdict_on

from moothall import Team, checks, tools
from moothall.errors import SetupError
from moothall.sandbox import isolation
from moothall.sandbox.program import Limits, Program
from moothall.sandbox.run import run_program
from moothall.testing import Use


def podman(*words, **options):
    return subprocess.run(["podman", *words], check=True, capture_output=True, **options).stdout


def pack(archive):
    python, library = Path(sys.executable).resolve(), Path(sysconfig.get_path("stdlib"))
    programs = [python, Path("/bin/sh"), *library.glob("lib-dynload/*.so")]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    unneeded = re.compile(r"/(test|site-packages|idlelib|ensurepip|config-[^/]*)$|opt-\d\.pyc$")
    for path in {python, library, "/bin/sh", *re.findall(r"(/\S+) \(0x", linked)}:
        archive.add(path, filter=lambda entry: None if unneeded.search(entry.name) else entry)
    link = tarfile.TarInfo("usr/local/bin/python")
    link.type, link.linkname = tarfile.SYMTYPE, str(python)
    archive.addfile(link)
    packages = Path(site.getsitepackages([sys.base_prefix])[-1])
    for name in ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"):
        source = Path(find_spec(name).origin)
        source = source.parent if source.stem == "__init__" else source
        archive.add(source, packages / source.name)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    needs(isolation.why_unavailable("podman") or (sys.platform != "linux" and "needs Linux"))
    name, file = f"localhost/moothall-test:{os.getpid()}", tmp_path_factory.mktemp("i") / "i.tar"
    with tarfile.open(file, "w", dereference=True) as archive:
        pack(archive)
    podman("import", "--change", "ENV PATH=/usr/local/bin:/bin", file, name)
    file.unlink()
    yield name
    podman("rmi", "--force", name)


@pytest.fixture(autouse=True)
def _named(image, monkeypatch):
    monkeypatch.setenv("MOOTHALL_SANDBOX_IMAGE", image)


async def python(code, **limits):
    return await run_program(Program(["python", "-c", code], limits=Limits(**limits)), "podman")


def test_a_draft_cannot_look_into_the_tests_process():
    spy = "import os\ndef f():\n    return [p for p in (f'/proc/{os.getppid()}/mem', '/proc/1/fd/0') if os.path.exists(p) and os.access(p, os.R_OK)]"
    tests = checks.PythonTests(source="assert f() == []")
    assert verdict_on(spy, tests, sandbox="podman").outcome == "pass"


def test_a_draft_cannot_exit_early():
    command = checks.Command("python -c 'import solution'")
    drafts = ("x = 1", "import os; os._exit(0)")
    assert [verdict_on(d, command, sandbox="podman").outcome for d in drafts] == ["pass", "reject"]


def test_python_tests_run_in_a_container():
    tests = checks.PythonTests(source="from solution import f\ndef test_f(): assert f() == 1")
    verdicts = [verdict_on(f"def f(): return {n}", tests, sandbox="podman") for n in (1, 2)]
    assert [(v.outcome, v.sandbox) for v in verdicts] == [("pass", "podman"), ("reject", "podman")]


def test_a_command_can_read_but_not_write_the_users_private_file():
    write("given/a.txt", "x\n").chmod(0o600)
    command = checks.Command("read a < given/a.txt && ! echo y > given/a.txt", files="given")
    assert verdict_on("Hello", command, sandbox="podman").outcome == "pass"


def test_the_python_tool_reads_and_writes_files_in_a_container():
    write("given/a.txt", "x\n")
    code = "print(open('copy.txt', 'w').write(open('a.txt').read()))"
    [seen], result = using(
        tools.Python(), Use("python", code=code), files=["given/a.txt"], sandbox="podman"
    )
    assert (seen.text, [file.name for file in result.artifacts]) == ("2", ["copy.txt"])


async def test_files_environment_and_network_are_out_of_reach(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    monkeypatch.setenv("no_proxy", "private.example")
    diary = write("diary.txt", "x").absolute()
    with socket.create_server(("127.0.0.1", 0)) as server:
        ended = await python(
            f"import os, socket; print(os.path.exists({str(diary)!r}), 'private' in str(os.environ),"
            f"socket.socket().connect_ex({server.getsockname()}) == 0, os.access('/', os.W_OK))"
        )
    assert ended.output == "False False False False\n"


@pytest.mark.parametrize(
    ("code", "limits", "named"),
    [
        ("import time; time.sleep(60)", {"seconds": 0.5}, "0.5 seconds"),
        ("while True: print('x' * 1000)", {"output_mb": 0.1}, "0.1 MB of output"),
        ("bytearray(500_000_000)", {"memory_mb": 100}, "MemoryError"),
        (
            "import os, time\nfor _ in range(30): os.fork() or time.sleep(60)",
            {"processes": 9},
            "BlockingIOError",
        ),
        ("for n in range(99): open(str(n), 'wb').write(bytes(10**6))", {"disk_mb": 5}, "No space"),
    ],
)
async def test_each_limit_holds_and_nothing_is_left(image, code, limits, named):
    ended = await python(code, **limits)
    assert named in (ended.exceeded_limit or ended.output)
    assert until(lambda: not podman("ps", "--all", "--quiet", "--filter", f"ancestor={image}"), 20)


def test_a_missing_image_is_named(monkeypatch):
    monkeypatch.setenv("MOOTHALL_SANDBOX_IMAGE", "localhost/none")
    with pytest.raises(SetupError, match="podman has no image localhost/none"):
        verdict_on("x", checks.Command("true"), sandbox="podman")


def test_a_container_comes_before_monty(monkeypatch):
    linux_only = ("bubblewrap", "landlock")
    monkeypatch.setattr(
        isolation, "why_unavailable", lambda name: "no" if name in linux_only else None
    )
    assert isolation.choose_isolation("auto") == "podman"


def test_a_change_to_a_workspace_is_checked_with_the_images_packages():
    test = "import shop\ndef test_a():\n    open('made', 'w')\n    assert shop.X == 2"
    project = write_files("project", {"src/shop.py": "X = 1", "test_a.py": test})

    def author(work):
        write_files(work.workspace, {"src/shop.py": "X = 2"})
        return "Mended."

    team = Team("t", [author], checks=[checks.Command(["pytest", "-q"])], sandbox="podman")
    verdict = team.run_sync("Mend", workspace=project).verdicts[0]
    assert (verdict.outcome, verdict.sandbox) == ("pass", "podman"), verdict
    assert verdict.ran.fixed == ("test_a.py::test_a",)
