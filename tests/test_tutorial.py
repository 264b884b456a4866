"""The tutorial, followed from top to bottom in a shell, with a provider on loopback."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from support.commands import write
from support.machine import free_port

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
SOLUTION = "def is_palindrome(text):\n    return text == text[::-1]"


def test_it_goes_as_it_says(provider, spawn, monkeypatch):
    provider.will("def is_palindrome(text):\n    return True", SOLUTION)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MOOTHALL_MODEL", "anthropic:claude-haiku-4-5")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.root)
    port, ran = str(free_port()), []
    for file, text in re.findall(r"(?ms)^```\w+ ?(\S*)\n(.*?)^```", TUTORIAL.read_text("utf-8")):
        if file:
            write(file, text)
            continue
        for line in text.replace("8470", port).splitlines():
            if line.startswith("export"):
                for setting in shell(line.replace("export", "echo")).stdout.split():
                    monkeypatch.setenv(*setting.split("=", 1))
            elif line.startswith(("moothall serve", "moothall join")):
                process = spawn(*shlex.split(line)[1:], *["--port", port] * ("serve" in line))
                assert any(re.search("Joined|Serving on", said) for said in process.stderr)
            else:
                listed = re.search(r"(?m)^\w{16}", ran[-1].stdout) if ran else None
                ran.append(shell(line.replace("ROOM", listed[0]) if listed else line))

    first, receipt, asking, _, approved, found, shared, vouched, scored = ran
    assert [each.returncode for each in ran] == [0, 0, 3, 0, 0, 0, 0, 0, 0]
    assert "draft 1 rejected" in first.stderr
    assert first.stdout.strip() == approved.stdout.strip() == shared.stdout.strip() == SOLUTION
    assert "answer.txt, solution.py" in receipt.stdout
    assert "Do you approve this?" in asking.stderr
    assert found.stdout.splitlines()[1].startswith("reviewer")
    assert re.findall(r"(\w+)\)\.", vouched.stdout) == ["operator", "other_owner"]
    assert re.findall(r"(?m)^(right|wrong) +(\d)", scored.stdout) == [
        ("right", "1"),
        ("wrong", "1"),
    ]


def shell(line):
    return subprocess.run(
        line, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
