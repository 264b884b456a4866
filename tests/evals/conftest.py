"""Teams and cases that the tests of evals share."""

import json

import pytest
from support.commands import write

from moothall import Agent, Team, checks


@pytest.fixture
def questions():
    """Make this many cases, each of which expects "yes"."""
    return lambda count: [{"goal": f"Question {n}", "expected": "yes"} for n in range(count)]


@pytest.fixture
def priced_team(provider):
    """Make a team whose one agent calls `provider`, at $0.12 and 120 tokens a call."""

    def make(**options):
        model = provider.model(price={"input": 1000, "output": 1000})
        options.setdefault("checks", [checks.Contains("y")])
        return Team("t", [Agent("a", instructions="Be brief.")], model=model, **options)

    return make


@pytest.fixture
def files(provider, questions):
    """The arguments of `moothall eval`: a team that calls `provider`, and four cases."""
    model = json.dumps(provider.model())
    write("team.yaml", f"model: {model}\nagents: {{a: Answers}}\nchecks: [contains: y]\n")
    write("cases.jsonl", "\n".join(map(json.dumps, questions(4))))
    return "team.yaml", "cases.jsonl"
