"""A served team's hidden inputs stay hidden from its author."""

import base64

from support.commands import write

AUTHOR = """
import moothall

@moothall.agent
def author(work):
    seen = [*work.inputs.values(), *(file.content for file in work.artifacts), work.feedback]
    assert "f(2)" in str(seen) and "f(30)" not in str(seen)
    return "def f(n): return " + ("n < 3" if work.attempt == 1 else "n > 0")
"""
TEAM = """
inputs:
  tests: The tests
  all_tests: {holds_back: tests, hidden: true, required: false}
agents: {author: {python: author.py:author}}
checks:
  - python_tests: {input: tests}
  - python_tests: {input: all_tests, hidden: true, name: held_back_tests}
"""


def test_a_served_team_holds_tests_back_from_its_author(start_hub):
    write("author.py", AUTHOR)
    http = start_hub(teams=[write("coding.yaml", TEAM)]).http()
    source = b"assert f(1)\nassert f(2)\nassert f(30)\n"
    tests = {"name": "t.py", "base64": base64.b64encode(source).decode()}
    body = {"goal": "Write f", "team": "coding", "inputs": {"tests": tests}}
    result = http.post("/rooms?wait=60", json=body).json()
    assert (result["status"], result["answer"]) == ("delivered", "def f(n): return n > 0")
