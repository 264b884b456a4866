"""Rooms of every flow, played against the pure rules by members who do anything at all."""

from contextlib import suppress
from functools import cache
from random import Random
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Entry
from moothall.protocol.team.charter import Charter, GateCheck, Member
from moothall.protocol.team.flow import Flow, Requirements, Step
from moothall.protocol.team.policy import Policy
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.moves import (
    Ask,
    Assign,
    Bid,
    Conclude,
    Decline,
    Invite,
    Say,
    Task,
    Vote,
    Wait,
)
from moothall.protocol.work.spending import Budget, Call, Tally, Usage
from moothall.protocol.work.tool_uses import ToolIntent
from moothall.rules import commands
from moothall.rules.decide import decide
from moothall.rules.flow.presets import FLOWS, FlowOptions
from moothall.rules.fold import apply
from moothall.rules.governance import apply_policy
from moothall.rules.state.room import Room
from moothall.rules.views.briefing import build_brief

NAMES = [*FLOWS, "graph"]
SPEAKERS = ["a", "b", "c"]
TEXTS = ["tide", "moon", "salt", "reef", "thanks", " ", "PASS", "TERMINATE"]
VERDICTS = [Completion(data={"outcome": o}) for o in ("pass",) * 8 + ("reject", "inconclusive")]
ON_HUB = {"far": Member(name="far", agent="far", owner="bob")}


class Played(NamedTuple):
    room: Room
    log: list[tuple[Entry, int]]
    """Each entry with its time."""
    settled: list[Room]
    """The state after each command."""

    @property
    def facts(self):
        return [entry.fact for entry, _ in self.log]


def any_graph(rng):
    """Any table that the hub would accept, however senseless."""
    names = ["s0", "s1", "s2", "s3"]
    while True:
        steps = {}
        for name in names:
            kind = rng.choice(["task", "task", "task", "turn", "split"])
            on = {
                "pass": rng.choice([*names, "done", "done"]),
                "reject": rng.choice([*names, name]),
            }
            on |= {"error": rng.choice([*names, "failed"])} if rng.random() < 0.5 else {}
            on |= {"reject": "failed"} if rng.random() < 0.05 else {}
            for signal in ("say", "assign", "stall") if kind == "turn" else ():
                on |= {signal: rng.choice(names)} if rng.random() < 0.5 else {}
            steps[name] = Step(
                kind=kind,
                speakers=tuple(rng.sample(SPEAKERS, rng.choice([0, 1, 1, 1, 2]))),
                on=on,
                choices=(rng.choice(names),) if "say" in on else (),
                max_visits=rng.choice([None, 3]),
                checks=rng.choice([(), ("extra",)]),
                requires=Requirements(keys=("k",) if rng.random() < 0.1 else ()),
                quorum=rng.choice([None, None, None, "majority"]),
                branches=tuple(rng.sample(names, 2)) if kind == "split" else (),
                pick=rng.choice(["all", "first", "vote"]),
            )
        with suppress(ValueError):
            return Flow(name="graph", start="s0", steps=steps)


def any_flow(rng, name):
    if name == "graph":
        return any_graph(rng)
    speakers = SPEAKERS[: rng.randint(1, 2)] if name == "qav" else SPEAKERS
    return FLOWS[name](
        FlowOptions(speakers, rng.choice(["first", "vote", "c"]), rng.choice([1, 2, 3]))
    )


def any_charter(rng, flow, source="one"):
    checks = [
        GateCheck(
            name=f"c{n}",
            validator=f"v{n}",
            kind=rng.choice(["rule", "judged", "approved"]),
            scope=rng.choice(["answers"] * 4 + ["messages"]),
            hidden=n == 1,
        )
        for n in range(rng.randint(1, 2))
    ]
    members = {handle: Member(name=handle) for handle in SPEAKERS}
    members |= {handle: Member(name=handle, speaks=False) for handle in ("v0", "v1", "v2", "clerk")}
    charter = Charter(
        team="t",
        members=members | {"spare": Member(name="spare", seated=False)},
        flow=flow,
        checks=(*checks, GateCheck(name="extra", validator="v2", kind="rule", scope="tasks")),
        task_validator="clerk",
        recruits=1,
        attempts=rng.randint(1, 4),
        budget=Budget(turns=rng.randint(1, 16), tokens=2000, seconds=1000),
        source=source,
    )
    approvals = [{"tools": "pay", "answers": "t", "people": 2}] * (rng.random() < 0.25)
    return apply_policy.charter_under_policy(charter, Policy(approvals=approvals), ())


def any_move(rng, room, legal):
    def someone():
        return rng.choice([*SPEAKERS * 3, "anyone", "v0", "spare", "far", "**B**", "nobody"])

    def some_tasks():
        return rng.sample(
            [*room.tasks, *room.closed_tasks, "a", "b", "x"], rng.choice([0, 0, 0, 1, 2])
        )

    def task():
        checks = rng.choice(
            [[], [], ["c0"], ["extra"], [{"check": "contains", "text": "e"}], ["?"]]
        )
        return Task(
            rng.choice(TEXTS), name=rng.choice(["", "", "x"]), after=some_tasks(), checks=checks
        )

    text, to = rng.choice(TEXTS), rng.choice([None, None, someone()])
    moves = {
        "completion": lambda: Completion(
            text, artifacts=(Artifact.of("f", text),) * rng.randint(0, 1)
        ),
        "say": lambda: Say(text, to),
        "assign": lambda: Assign(
            {someone(): task() for _ in range(rng.randint(1, 3))}, rng.random() < 0.5, to=to
        ),
        "wait": lambda: Wait(some_tasks(), to=to),
        "conclude": lambda: Conclude(text, task=rng.choice([None, None, *some_tasks()])),
        "invite": lambda: Invite([rng.choice(["spare", "far", someone()])]),
        "bid": lambda: Bid(rng.choice([0.2, 0.5, 1])),
        "vote": lambda: Vote(rng.choice([1, 1, 2, 3])),
        "ask": lambda: Ask(text),
        "decline": lambda: Decline("No."),
    }
    usual = [move for move in legal if move not in ("ask", "decline")]
    return moves[rng.choice(usual if rng.random() < 0.85 else list(moves))]()


def a_members_command(rng, room):
    job = rng.choice(room.active_jobs)
    if job.holder is None:
        return (
            commands.TakeLease(job.work, "x")
            if rng.random() < 0.99
            else commands.AbandonWork(job.work)
        )
    lease, told = (job.work, job.fence, job.holder), build_brief(room, job)
    judging = job.check and rng.random() < 0.9
    move = rng.choice(VERDICTS) if judging else any_move(rng, room, told.moves)
    sent = {id: each for (work, id), each in room.in_flight.items() if work == job.work}
    name = rng.choice([*sent, str(rng.random())])
    held_back = sum(each.fact.call.usage.tokens for id, each in sent.items() if id != name)
    most = max(min(told.allowance.tokens - held_back, 500), 0)
    usage = Usage(calls=1, input_tokens=rng.randint(0, most))
    call = Call(id=name, purpose="p", model="m", usage=usage)
    write = facts.Stored(room="r", work=job.work, nonce=str(rng.random()), key="k", value=1)
    causes = ["error", "error", "lost", "lost", "stopped", "setup", "tokens"]
    options = [
        (commands.CompleteWork(*lease, move, ON_HUB), 30),
        (commands.AnnounceCall(*lease, call), 4),
        (commands.ReportCall(*lease, call), 8),
        (commands.WriteState(*lease, write), 1),
        (commands.SpawnChild(*lease, "child", Budget()), 0.5),
        (
            commands.RecordStep(*lease, ToolIntent(key=rng.choice("kl"), tool="pay", arguments={})),
            2,
        ),
        (commands.DropWork(*lease, rng.choice(causes), "oh"), 2),
    ]
    return rng.choices(*zip(*options, strict=True))[0]


def any_command(rng, room):
    """Also those of the asker, of the hub, and of anyone who holds no lease."""
    if room.status == "running" and rng.random() < 0.9:
        return a_members_command(rng, room)
    job = rng.choice([*room.jobs.values(), None])
    work = job.work if job else rng.randint(1, room.offer_count + 1)
    lease = (work, rng.randint(0, 2), rng.choice("xy"))
    changed = any_charter(rng, room.charter.flow, str(rng.random()))
    more = Budget(turns=room.turns + 5, tokens=5000)
    options = [
        (commands.CompleteWork(*lease, any_move(rng, room, ["completion", "conclude"])), 3),
        (commands.TakeLease(work, "y"), 1),
        (commands.Tick(), 1),
        (commands.SpawnChild(*lease, "child", Budget()), 1),
        (commands.Reply("me", rng.randint(1, room.question_count + 1), "yes"), 6),
        (commands.Resume("me", None, rng.choice([None, more])), 3),
        (commands.Resume("me", changed, force=rng.random() < 0.7), 1),
        (commands.Cancel("me"), 0.3),
    ]
    member = rng.choice([*room.charter.members])
    successor = Member(name="new", agent=f"new{rng.randint(1, 3)}", speaks=member in SPEAKERS)
    for fact in (
        oversight.Paused(),
        oversight.Guided(text=rng.choice(TEXTS)),
        oversight.Dismissed(member=member),
        oversight.Replaced(member=member, successor=successor, evidence_kind="judged"),
    ):
        options.append((commands.Intervene("me", fact), 1))
    question = rng.randint(1, room.question_count + 1)
    options.append((commands.Approve(rng.choice("pq"), "admin", question, rng.random() < 0.8), 8))
    if room.children:
        spent = Tally(turns=rng.randint(0, 3), usage_by={"work": Usage(input_tokens=50)})
        options.append((commands.ChargeForChild("child", spent, running=True), 2))
    return rng.choices(*zip(*options, strict=True))[0]


@cache
def play(flow, seed, *, to_the_end=False):
    """With `to_the_end`, only members act, and for as long as the room lets them."""
    rng, now = Random(seed), 0
    room, log, settled = None, [], []
    command = commands.Open(
        "me", "r", any_charter(rng, any_flow(rng, flow)), facts.Asked(goal="tide")
    )
    for _ in range(5000 if to_the_end else 120):
        now += rng.choice([0, 1, 500])
        with suppress(Refusal):
            for entry in decide(room, command, now):
                room = apply(room, entry, now)
                log.append((entry, now))
            settled.append(room)
        if room.status in facts.FINAL_ENDINGS or (to_the_end and room.status != "running"):
            break
        command = (a_members_command if to_the_end else any_command)(rng, room)
    return Played(room, log, settled)
