"""Seeded random rooms of every flow, played against the pure rules by members who do anything."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from random import Random

from moothall.errors import Refusal
from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Entry, LogHead, chain_entry
from moothall.protocol.team.charter import Charter, GateCheck, Member
from moothall.protocol.team.flow import Flow, Requirements, Step
from moothall.protocol.team.policy import Policy
from moothall.protocol.work import moves
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.spending import Budget, Call, Tally, Usage
from moothall.protocol.work.tool_uses import ToolIntent
from moothall.rules import commands
from moothall.rules.decide import decide
from moothall.rules.flow.presets import FLOWS, FlowOptions
from moothall.rules.governance.apply_policy import charter_under_policy
from moothall.rules.state.room import Room
from moothall.rules.views.briefing import build_brief

FLOW_NAMES = [*FLOWS, "graph"]
SEEDS = range(60)
SPEAKERS = ["a", "b", "c"]
TEXTS = ["tide", "moon", "salt", "reef", "thanks", " ", "PASS", "TERMINATE"]
VERDICTS = [Completion(data={"outcome": o}) for o in ("pass",) * 8 + ("reject", "inconclusive")]
MEMBERS = {
    **{handle: Member(name=handle) for handle in SPEAKERS},
    **{handle: Member(name=handle, speaks=False) for handle in ("v0", "v1", "v2", "clerk")},
    "spare": Member(name="spare", seated=False),
}
ON_HUB = {"far": Member(name="far", agent="far", owner="bob")}
# It has no content, like a file in a log that is read back, so such a log's state compares equal.
FILE = Artifact(name="f", digest="0" * 64, size=1, media_type="text/plain")


@dataclass(frozen=True)
class PlayedRoom:
    seed: int
    entries: list[Entry]
    states: list[Room]
    """The state after each entry."""
    decided: list[Room]
    """The state after each command that added any entries."""

    @property
    def room(self):
        return self.states[-1]

    @cached_property
    def facts(self):
        return [entry.fact for entry in self.entries]

    @cached_property
    def events(self):
        events = []
        head = LogHead("room")
        # A call that is cut off leaves the room's clock alone. It has the next entry's time.
        times = [state.time for state in self.states]
        for index, entry in enumerate(self.entries):
            while isinstance(self.facts[index], facts.Called) and self.facts[index].call.cut_off:
                index += 1
            events.append(chain_entry(entry, head, times[index], "salt"))
            head = LogHead("room", events[-1].seq, events[-1].hash)
        return events


@cache
def undisturbed_rooms(flow):
    """Return rooms in which only the members act, for as long as each room lets them."""
    return [_play(flow, seed, _members_command, 5000) for seed in SEEDS]


@cache
def played_rooms(flow):
    """Return as many rooms again in which the asker, the hub and strangers act too, and those."""
    return [*(_play(flow, seed, _any_command, 120) for seed in SEEDS), *undisturbed_rooms(flow)]


def random_charter(rng, flow, source="one"):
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
    charter = Charter(
        team="t",
        members=MEMBERS,
        flow=flow,
        checks=(*checks, GateCheck(name="extra", validator="v2", kind="rule", scope="tasks")),
        task_validator="clerk",
        recruits=1,
        attempts=rng.randint(1, 4),
        budget=Budget(turns=rng.randint(1, 16), tokens=2000, seconds=1000),
        reply_seconds=rng.choice([1, 1000]),
        source=source,
    )
    if rng.random() < 0.25:
        policy = Policy(approvals=[{"tools": "pay", "answers": "t", "people": 2}])
        return charter_under_policy(charter, policy, ())
    return charter


def random_flow(rng, name):
    if name != "graph":
        speakers = SPEAKERS[: rng.randint(1, 2)] if name == "qav" else SPEAKERS
        pick = rng.choice(["first", "vote", "c"])
        return FLOWS[name](FlowOptions(speakers, pick, quorum=rng.randint(1, 3)))
    names = ["s0", "s1", "s2", "s3"]
    while True:  # until it is a table that the hub would accept, however senseless
        steps = {name: _random_step(rng, name, names) for name in names}
        with suppress(ValueError):
            return Flow(name="graph", start="s0", steps=steps)


def _play(flow, seed, next_command, max_commands):
    rng = Random(seed)
    played = PlayedRoom(seed, [], [], [])
    charter = random_charter(rng, random_flow(rng, flow))
    command = commands.Open("me", "r", charter, facts.Asked(goal="tide"))
    room = None
    now = 0
    for _ in range(max_commands):
        now += rng.choice([0, 1, 500])
        with suppress(Refusal):
            if steps := decide(room, command, now):
                played.entries.extend(entry for entry, _ in steps)
                played.states.extend(state for _, state in steps)
                room = played.room
                played.decided.append(room)
        has_stopped = next_command is _members_command and room.status != "running"
        if has_stopped or room.status in facts.FINAL_ENDINGS:
            break
        command = next_command(rng, room)
    return played


def _random_step(rng, name, names):
    kind = rng.choice(["task", "task", "task", "turn", "split"])
    on = {"pass": rng.choice([*names, "done", "done"]), "reject": rng.choice([*names, name])}
    if rng.random() < 0.5:
        on["error"] = rng.choice([*names, "failed"])
    if rng.random() < 0.05:
        on["reject"] = "failed"
    for signal in ("say", "assign", "stall"):
        if kind == "turn" and rng.random() < 0.5:
            on[signal] = rng.choice(names)
    return Step(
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


def _random_move(rng, room, legal):
    """Return a move, mostly of a legal type, with names that may or may not mean anything."""

    def someone():
        return rng.choice([*SPEAKERS * 3, "anyone", "v0", "spare", "far", "**B**", "nobody"])

    def some_tasks():
        names = [*room.tasks, *room.closed_tasks, "a", "b", "x"]
        return rng.sample(names, rng.choice([0, 0, 0, 1, 2]))

    def task():
        rule = {"check": "contains", "text": "e"}
        checks = rng.choice([[], [], ["c0"], ["extra"], [rule], ["?"]])
        name = rng.choice(["", "", "x"])
        return moves.Task(rng.choice(TEXTS), name=name, after=some_tasks(), checks=checks)

    text = rng.choice(TEXTS)
    to = rng.choice([None, None, someone()])
    makers = {
        "completion": lambda: Completion(text, artifacts=(FILE,) * rng.randint(0, 1)),
        "say": lambda: moves.Say(text, to),
        "assign": lambda: moves.Assign(
            {someone(): task() for _ in range(rng.randint(1, 3))}, rng.random() < 0.5, to=to
        ),
        "wait": lambda: moves.Wait(some_tasks(), to=to),
        "conclude": lambda: moves.Conclude(text, task=rng.choice([None, None, *some_tasks()])),
        "invite": lambda: moves.Invite([rng.choice(["spare", "far", someone()])]),
        "bid": lambda: moves.Bid(rng.choice([0.2, 0.5, 1])),
        "vote": lambda: moves.Vote(rng.choice([1, 1, 2, 3])),
        "ask": lambda: moves.Ask(text),
        "decline": lambda: moves.Decline("No."),
    }
    usual = [move for move in legal if move not in ("ask", "decline")]
    return makers[rng.choice(usual if rng.random() < 0.85 else list(makers))]()


def _members_command(rng, room):
    job = rng.choice(room.active_jobs)
    if job.holder is None:
        if rng.random() < 0.01:
            return commands.AbandonWork(job.number)
        return commands.TakeLease(job.number, "x")
    lease = (job.number, job.fence, job.holder)

    def move():
        legal = build_brief(room, job).moves
        is_verdict = job.check and rng.random() < 0.9
        return rng.choice(VERDICTS) if is_verdict else _random_move(rng, room, legal)

    def call():
        """Return a new call or one that is in flight, within the job's allowance."""
        sent = {
            id: each.fact.call for (work, id), each in room.in_flight.items() if work == job.number
        }
        name = rng.choice([*sent, str(rng.random())])
        reserved = sum(each.usage.tokens for id, each in sent.items() if id != name)
        most = max(min(job.allowance.tokens - reserved, 500), 0)
        usage = Usage(calls=1, input_tokens=rng.randint(0, most))
        return Call(id=name, purpose="p", model="m", usage=usage)

    def write():
        return facts.Stored(room="r", work=job.number, nonce=str(rng.random()), key="k", value=1)

    def intent():
        return ToolIntent(key=rng.choice("kl"), tool="pay", arguments={})

    causes = ["error", "error", "lost", "lost", "stopped", "setup", "tokens"]
    return _make_one(
        rng,
        (30, lambda: commands.CompleteWork(*lease, move(), ON_HUB)),
        (4, lambda: commands.AnnounceCall(*lease, call())),
        (8, lambda: commands.ReportCall(*lease, call())),
        (1, lambda: commands.WriteState(*lease, write())),
        (0.5, lambda: commands.SpawnChild(*lease, "child", Budget())),
        (2, lambda: commands.RecordStep(*lease, intent())),
        (2, lambda: commands.DropWork(*lease, rng.choice(causes), "oh")),
    )


def _any_command(rng, room):
    """Return a command of a member, of the asker, of the hub, or of someone without a lease."""
    if room.status == "running" and rng.random() < 0.9:
        return _members_command(rng, room)
    job = rng.choice([*room.jobs.values(), None])
    work = job.number if job else rng.randint(1, room.offer_count + 1)
    lease = (work, rng.randint(0, 2), rng.choice("xy"))
    question = rng.randint(1, room.question_count + 1)

    def complete():
        return commands.CompleteWork(*lease, _random_move(rng, room, ["completion", "conclude"]))

    def resume():
        more = Budget(turns=room.turns + 5, tokens=5000)
        return commands.Resume("me", None, rng.choice([None, more]))

    def resume_changed():
        changed = random_charter(rng, room.charter.flow, str(rng.random()))
        return commands.Resume("me", changed, force=rng.random() < 0.7)

    def charge():
        spent = Tally(turns=rng.randint(0, 3), usage_by={"work": Usage(input_tokens=50)})
        return commands.ChargeForChild("child", spent, running=True)

    return _make_one(
        rng,
        (3, complete),
        (1, lambda: commands.TakeLease(work, "y")),
        (1, commands.Tick),
        (1, lambda: commands.SpawnChild(*lease, "child", Budget())),
        (6, lambda: commands.Reply("me", question, "yes")),
        (3, resume),
        (1, resume_changed),
        (0.3, lambda: commands.Cancel("me")),
        (4, lambda: commands.Intervene("me", _random_intervention(rng, room))),
        (8, lambda: commands.Approve(rng.choice("pq"), "admin", question, rng.random() < 0.8)),
        (2 if room.children else 0, charge),
    )


def _random_intervention(rng, room):
    member = rng.choice([*room.charter.members])
    successor = Member(name="new", agent=f"new{rng.randint(1, 3)}", speaks=member in SPEAKERS)
    return _make_one(
        rng,
        (1, oversight.Paused),
        (1, lambda: oversight.Guided(text=rng.choice(TEXTS))),
        (1, lambda: oversight.Dismissed(member=member)),
        (1, lambda: oversight.Replaced(member=member, successor=successor, evidence_kind="judged")),
    )


def _make_one(rng, *options):
    """Call one of the functions, chosen by the weight beside it. Only its value is built."""
    weights, makers = zip(*options, strict=True)
    [make] = rng.choices(makers, weights)
    return make()
