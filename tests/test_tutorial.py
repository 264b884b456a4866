"""The tutorial, followed from top to bottom, with a provider on loopback."""

import re
import shlex
from pathlib import Path

from support.commands import moothall, write
from support.machine import free_port

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
SOLUTION = "def is_palindrome(text):\n    return text == text[::-1]"


def tutorial_commands():
    """Yield each shell command, after writing the files that the tutorial shows before it."""
    for file, text in re.findall(r"(?ms)^```\w+ ?(\S*)\n(.*?)^```", TUTORIAL.read_text("utf-8")):
        if file:
            write(file, text)
        else:
            yield from text.splitlines()


def split_command(line):
    """Split a line as a shell would, with each `$(moothall …)` replaced by what it prints."""

    def output_of(match):
        return moothall(*shlex.split(match[1])).stdout.strip()

    return shlex.split(re.sub(r"\$\(moothall (.*?)\)", output_of, line))


def test_the_tutorial_goes_as_it_says(provider, spawn, monkeypatch):
    provider.will("def is_palindrome(text):\n    return True", SOLUTION)
    monkeypatch.setenv("MOOTHALL_MODEL", "openai-chat:gpt-6-luna")
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    port = str(free_port())

    ran = []
    for line in tutorial_commands():
        match split_command(line.replace("8470", port)):
            case ["export", *settings]:
                for setting in settings:
                    monkeypatch.setenv(*setting.split("=", 1))
            case ["moothall", "serve"]:
                assert any("Serving on" in said for said in spawn("serve", "--port", port).stderr)
            case ["moothall", "join", *arguments]:
                assert any("Joined" in said for said in spawn("join", *arguments).stderr)
            case ["moothall", command, "ROOM", *arguments]:
                [room] = re.findall(r"(?m)^\w{16}", ran[-1].stdout)
                ran.append(moothall(command, room, *arguments))
            case [program, *arguments]:
                assert program == "moothall"
                ran.append(moothall(*arguments))

    assert [command.returncode for command in ran] == [0, 0, 3, 0, 0, 0, 0, 0, 0]
    first_run, receipt, waiting_run, _, reply, search, hub_run, hub_receipt, report = ran
    assert "draft 1 rejected" in first_run.stderr
    assert first_run.stdout.strip() == reply.stdout.strip() == hub_run.stdout.strip() == SOLUTION
    assert "answer.txt, solution.py" in receipt.stdout
    assert "Do you approve this?" in waiting_run.stderr
    assert search.stdout.splitlines()[1].startswith("reviewer")
    assert re.findall(r"(\w+)\)\.", hub_receipt.stdout) == ["operator", "other_owner"]
    grades = dict(re.findall(r"(?m)^(right|wrong) +(\d)", report.stdout))
    assert grades == {"right": "1", "wrong": "1"}
