"""A plain install, with no extras and no checkout. MOOTHALL_COMMAND names its `moothall`."""

import json
import os
import re
import subprocess
import urllib.request
from pathlib import Path

import pytest
from support.commands import write

COMMAND = Path(os.environ["MOOTHALL_COMMAND"]).absolute()
SOURCE = Path(__file__).parents[2] / "src" / "moothall"


def installed(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, timeout=240)


@pytest.fixture
def hub():
    command = [COMMAND, "console", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().partition("/#")[0]
        finally:
            process.terminate()


def test_it_has_every_file_of_the_source():
    def files(folder):
        found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder): path.read_bytes() for path in found}

    [package] = COMMAND.resolve().parents[1].glob("lib/*/site-packages/moothall")
    assert files(package) == files(SOURCE)


def test_it_delivers_a_checked_answer_with_a_receipt(provider, monkeypatch):
    right = "def double(n): return 2 * n"
    provider.will("def double(n): return n", right, "double(7)", right, right)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.root)
    write("test_it.py", "from solution import double\ndef test_it(): assert double(2) == 4")
    asked = ("code", "Write double(n)", "-i", "tests=@test_it.py", "--out", "out", "--json")
    ran = installed("run", *asked, "--model", "anthropic:claude-haiku-4-5")
    assert ran.returncode == 0, ran.stderr
    result = json.loads(ran.stdout)
    assert result["attempts"] == 2
    assert result["assurance"] == ["agreed", "executed"]
    assert installed("verify", "out/receipt.json").returncode == 0


def test_it_serves_the_console(hub):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    names = re.findall(r'(?:src|href)="/?([^"]+)"', direct.open(hub).read().decode())
    assert "console.js" in names
    for name in names:
        served = direct.open(f"{hub}/{name}").read()
        assert served == (SOURCE / "server/console/static" / name).read_bytes()


def test_the_local_model_and_a_sandbox_can_start():
    ran = installed("doctor")
    assert ran.returncode == 0, ran.stdout


def test_a_missing_extra_names_the_command_that_installs_it():
    ran = installed("mcp")
    assert ran.returncode == 2
    assert re.search(r"pip install .*mcp", ran.stderr)
