"""A team of functions, whose answers are wrong exactly where a goal says so."""

import json

import pytest
from support.commands import write

AGENTS = """
from pathlib import Path
from moothall import Verdict

def author(work):
    if "ask" in work.goal:
        work.ask("Sure?")
    return "no" if "hard" in work.goal else Path(__file__).with_name("word.txt").read_text()

def sureness(draft):
    return Verdict("pass", score=0.4 if "doubt" in draft.goal else 0.9)
"""
TEAM = """
name: oracle
agents:
  author: {python: agents.py:author}
checks:
  - python: agents.py:sureness
"""


@pytest.fixture
def team_file():
    write("agents.py", AGENTS)
    write("word.txt", "yes")
    return write("team.yaml", TEAM)


@pytest.fixture
def cases():
    """Write a file that has so many cases of each kind of goal."""

    def write_cases(name="cases.jsonl", **counts):
        goals = [f"{kind} {n}" for kind, count in counts.items() for n in range(count)]
        return write(name, "\n".join(json.dumps({"goal": g, "expected": "yes"}) for g in goals))

    return write_cases
