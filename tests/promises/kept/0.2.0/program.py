"""A user's program for release 0.2.0, which stored what lies beside it. Never edit it."""

import asyncio

from moothall import Agent, Artifact, Assign, Completion, Conclude, Say, Team, checks, tools
from moothall.testing import ScriptedModel


def clerk(work):
    work.team_state.set("number", number := work.team_state.get("number", 0) + 1)
    text = f"Invoice {number} for {work.inputs['client']}" + " – paid" * (work.attempt > 1)
    return Completion(text, {"total": 12.5, "lines": []}, [Artifact.of("lines.bin", b"\0\xff")])


def chief(work):
    return Conclude() if work.tasks else Assign({"billing": "Bill them"})


def zoe(work):
    return Say(f"zoe {work.ask('Which colour?')}")


def max_(work):
    return Say(f"{work.prompt} max")


def amy(work):
    return Conclude(f"{work.prompt} amy")


def stock(item: str) -> int:
    """How many there are."""
    return len(item)


def keeper(*replies):
    model = ScriptedModel(replies)
    agent = Agent("keeper", model=model, tools=[stock], memory=True)
    return model, Team("store", [agent], checks=[checks.MaxWords(9)])


def echo(work):
    return work.prompt


def guesser(*replies):
    return Team("quiz", [Agent("guesser", model=ScriptedModel(replies))], checks=[])


def mender(work):
    (work.workspace / "notes.txt").write_text(f"{work.instruction or 'Mended'}\n")
    return "Done"


async def slow(draft):
    await asyncio.sleep(0.2)
    return True


async def quick(draft):
    return True


BUILT = "name: poet\nagents: {poet: {description: Writes poems}}\nchecks: [max_words: 17]\n"
LABELLED = [{"goal": f"Say {n}", "expected": f"Say {n}"} for n in range(5)]
CASES = [{"goal": "2 + 2?", "expected": "4"}]

spare = Agent("spare", model=ScriptedModel([]), tools=[stock, tools.Calculator()], strategy="react")
billing = Team("billing", [clerk], checks=[checks.Contains("paid")])
office = Team("office", [chief, billing], flow="hierarchical", checks=[checks.Regex(r"\d")])
private = Team("private", [echo], checks=[checks.Contains("Write")], redact=["email"])
circle = Team(
    "circle",
    {"zoe": zoe, "max": max_, "amy": amy, "spare": spare},
    flow="round_robin",
    checks=[checks.Contains("amy"), checks.MaxWords(9, hidden=True)],
    reply_seconds=1e9,
)
steps = Team(
    "steps",
    [echo],
    steps={
        "ask": {"agent": "echo", "on_pass": "show"},
        "show": {"agent": "echo", "on_pass": "done"},
    },
    checks=[checks.Approval()],
    reply_seconds=1e9,
)
mend = Team("mend", [mender], checks=[checks.Python(slow), checks.Python(quick)])
parrot = Team("parrot", [echo], checks=[checks.Contains("Say")])
