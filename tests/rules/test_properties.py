"""Random commands, in any order and from anyone, against the pure rules."""

from contextlib import suppress
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moothall.errors import Refusal
from moothall.protocol import facts
from moothall.protocol.charter import Charter, GateCheck, Member
from moothall.protocol.content import Completion
from moothall.protocol.events import Event, Head, Reader, seal
from moothall.protocol.moves import Conclude, Say
from moothall.protocol.spending import Budget, Call, Usage
from moothall.rules import commands
from moothall.rules.decide import decide
from moothall.rules.flows import qav
from moothall.rules.fold import apply, replay
from moothall.rules.report import result_of

VERDICTS = [Completion(data={"outcome": o}) for o in ("pass",) * 5 + ("reject", "inconclusive")]
MOVES = [
    *(Completion(text) for text in ("a", "b", "c", " ", "PASS", "TERMINATE")),
    *(Say("more"), Say("more", to="nobody"), Conclude(), Conclude("done")),
    Completion(data={"outcome": "PASS"}),
]


def charter(rng, source="one"):
    checks = tuple(
        GateCheck(
            name=f"c{n}", validator=f"v{n}", kind=rng.choice(["rule", "judged"]), hidden=n == 1
        )
        for n in range(rng.randint(1, 3))
    )
    return Charter(
        team="t",
        members={handle: Member(name=handle) for handle in ("q", "a", "v0", "v1", "v2")},
        flow=qav(rng.choice([["a"], ["q", "a"]])),
        checks=checks,
        attempts=rng.randint(1, 4),
        budget=Budget(turns=rng.randint(1, 9), tokens=1000, seconds=100),
        source=source,
    )


def any_command(rng, room):
    job = rng.choice(list(room.jobs.values())) if room.jobs else None
    if job is None or rng.random() < 0.1:
        lease = (rng.randint(1, room.offers + 1), rng.randint(0, 2), rng.choice("xy"))
    elif job.holder is None:
        return commands.Take(job.work, rng.choice("xy"))
    else:
        lease = (job.work, job.fence, job.holder)
    fitting = VERDICTS if job and job.check and rng.random() < 0.9 else MOVES
    usage = Usage(calls=1, input_tokens=rng.randint(1, 400))
    options = [
        (commands.Complete(*lease, rng.choice(fitting)), 30),
        (
            commands.Report(
                *lease, Call(id=rng.choice("abc"), purpose="p", model="m", usage=usage)
            ),
            6,
        ),
        (commands.Drop(*lease, rng.choice(["error", "setup", "budget", "lost"]), "oh"), 3),
        (commands.Take(lease[0], "y"), 1),
        (commands.Tick(), 1),
        (commands.Abandon(lease[0]), 1),
        (commands.Resume("me", room.charter), 2),
        (commands.Resume("me", charter(rng, str(rng.random())), force=rng.random() < 0.7), 1),
        (commands.Cancel("me"), 0.3),
    ]
    return rng.choices(*zip(*options, strict=True))[0]


def play(seed):
    rng, now = Random(seed), 0
    room, head, events = None, Head("room"), []
    for _ in range(80):
        opening = commands.Open("me", "r", charter(rng), facts.Asked(goal="Say APPROVED"))
        command = any_command(rng, room) if room else opening
        now += rng.choice([0, 1, 500, 5000])
        with suppress(Refusal):
            for entry in decide(room, command, now):
                events.append(event := seal(entry, head, now, "salt"))
                room, head = apply(room, entry, now), Head("room", event.seq, event.hash)
    return room, events


def seeded(test):
    return settings(max_examples=200)(given(st.integers(0, 2**32))(test))


@seeded
def test_no_draft_passes_without_a_pass_from_every_check_by_another_member(seed):
    _, events = play(seed)
    for event in events:
        match fact := event.fact:
            case facts.Opened() | facts.Resumed(charter=Charter()):
                checks, heard = {c.name: c.validator for c in fact.charter.checks}, {}
            case facts.Drafted():
                draft, heard, passed = fact, {}, False
            case facts.Judged() if fact.outcome != "inconclusive":
                assert event.actor == checks[fact.check] != draft.author
                assert fact.check not in heard
                heard[fact.check] = fact.outcome
            case facts.Passed():
                assert heard == dict.fromkeys(checks, "pass")
                assert fact.content == draft.content
                passed = True
            case facts.Ended(status="delivered"):
                assert passed
    result = result_of(events)
    assert (result.answer is not None) == (result.status == "delivered")


@seeded
def test_replaying_the_stored_log_gives_the_same_state(seed):
    room, events = play(seed)
    assert replay([Event.model_validate_json(e.model_dump_json()) for e in events]) == room


@seeded
def test_work_is_completed_once_and_a_running_room_always_has_some(seed):
    room, events = play(seed)
    done = [
        event.body["work"]
        for event in events
        if event.kind in ("said", "drafted", "judged")
        and event.body.get("outcome") != "inconclusive"
    ]
    assert len(done) == len(set(done))
    assert room.jobs or room.status != "running"


@seeded
def test_an_ended_room_records_nothing_until_it_is_resumed_or_cancelled(seed):
    _, events = play(seed)
    for event, following in pairwise(events):
        if event.kind == "ended":
            assert event.fact.status not in ("delivered", "rejected", "cancelled")
            assert following.kind == "resumed" or following.body["status"] == "cancelled"


@seeded
def test_a_hidden_verdict_and_an_unpassed_draft_reach_nobody_they_should_not(seed):
    _, events = play(seed)
    for event in events:
        if event.kind in ("judged", "dropped", "called") and event.actor == "v1":
            assert Reader(frozenset({"a", "q"})).view(event).fact is None
        if event.kind == "drafted" and event.actor == "a":
            assert Reader(frozenset({"q"})).view(event).body is None


def test_the_random_rooms_reach_every_ending():
    endings = {e.body["status"] for n in range(100) for e in play(n)[1] if e.kind == "ended"}
    assert endings == {"delivered", "rejected", "inconclusive", "exhausted", "cancelled", "failed"}


def test_a_charter_cannot_route_round_the_gate_or_let_an_author_check_itself():
    fields = charter(Random(1)).model_dump()
    fields["flow"]["steps"]["answer"]["on"]["reject"] = "delivered"
    with pytest.raises(ValueError, match="'reject' cannot lead"):
        Charter.model_validate(fields)
    fields = charter(Random(1)).model_dump()
    fields["checks"][0]["validator"] = "a"
    with pytest.raises(ValueError, match="its own drafts"):
        Charter.model_validate(fields)
