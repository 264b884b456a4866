"""What holds in every flow, whatever the members, the asker and strangers do."""

from itertools import pairwise
from random import Random
from typing import get_args

import pytest
from support.rooms import NAMES, any_charter, any_flow, play

from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Event, LogHead, seal
from moothall.protocol.team.charter import Charter
from moothall.rules.fold import replay
from moothall.rules.views.result import build_result

SEEDS = range(60)
every_flow = pytest.mark.parametrize("flow", NAMES)


def rooms(flow):
    return [play(flow, seed, to_the_end=calm) for seed in SEEDS for calm in (False, True)]


def sealed(log):
    events, head = [], LogHead("room")
    for entry, time in log:
        events.append(event := seal(entry, head, time, "salt"))
        head = LogHead("room", event.seq, event.hash)
    return events


@every_flow
def test_every_room_ends_or_waits_for_a_person_within_its_budget(flow):
    for seed in SEEDS:
        played = play(flow, seed, to_the_end=True)
        room, budget = played.room, played.room.charter.budget
        assert room.status != "running", seed
        assert room.status != "waiting" or room.open_questions, seed
        turns = [f for f in played.facts if getattr(f, "duty", "") in ("turn", "task")]
        tokens = [f.call.usage.tokens for f in played.facts if isinstance(f, facts.Called)]
        assert len(turns) <= budget.turns, seed
        assert sum(tokens) <= budget.tokens, seed
        sent = {f.call.id for f in played.facts if isinstance(f, facts.Calling)}
        charged = [f.call.id for f in played.facts if isinstance(f, facts.Called)]
        assert (sent - set(charged), len(set(charged))) == (set(), len(charged)), seed


@every_flow
def test_an_answer_has_passed_each_of_the_teams_checks_by_another_member(flow):
    for played in rooms(flow):
        drafts, passes, answer = {}, set(), None
        for entry, _ in played.log:
            match fact := entry.fact:
                case facts.Opened() | facts.Resumed(charter=Charter()):
                    checks, passes = fact.charter.checks, set()
                case facts.Drafted():
                    drafts[fact.draft] = fact
                case facts.Judged(outcome="pass"):
                    draft = drafts[fact.draft]
                    assert entry.actor != draft.author
                    passes.add((fact.check, entry.actor, draft.author, draft.content.digest))
                case facts.Passed():
                    answer = fact
                    assert fact.content == drafts[fact.draft].content
                case facts.Ended(status="delivered"):
                    assert (answer.task, answer.is_message) == ("", False)
                    assert played.room.goal.result.content == answer.content
                    for check in (check for check in checks if check.scope != "tasks"):
                        given = (check.name, check.validator, answer.author, answer.content.digest)
                        assert given in passes


@every_flow
def test_where_messages_are_checked_none_is_posted_before_it_has_passed(flow):
    for played in rooms(flow):
        duties, passed = {}, False
        for entry, _ in played.log:
            match fact := entry.fact:
                case facts.Opened() | facts.Resumed(charter=Charter()):
                    screened = fact.charter.checks_messages
                case facts.Offered():
                    duties[fact.work] = fact.duty
                case facts.Said() | facts.Assigned() if entry.actor != "hub":
                    assert passed or not screened
                    continue
                case facts.Questioned(approvers=None) if duties[fact.work] != "check":
                    assert passed or not screened
            passed = isinstance(fact, facts.Passed) and fact.is_message


@every_flow
def test_a_running_room_has_work_on_offer_and_each_piece_is_completed_once(flow):
    for played in rooms(flow):
        assert all(room.active_jobs for room in played.settled if room.status == "running")
        done = [
            fact.work
            for fact in played.facts
            if isinstance(fact, facts.Said | facts.Voted)
            or (isinstance(fact, facts.Drafted) and fact.work and not fact.message)
            or (isinstance(fact, facts.Judged) and fact.outcome != "inconclusive")
        ]
        assert len(done) == len(set(done))


@every_flow
def test_only_seated_speakers_get_the_floor_and_a_task_starts_after_those_before_it(flow):
    for played in rooms(flow):
        seated, after, done = {"a", "b", "c"}, {}, set()
        for fact in played.facts:
            match fact:
                case facts.Decided():
                    seated.update(fact.chosen)
                case facts.Assigned():
                    after[fact.task] = set(fact.after)
                case facts.Closed(status="done"):
                    done.add(fact.task)
                case facts.Offered(duty="turn" | "task"):
                    assert fact.to in seated
                    assert after.get(fact.task, set()) <= done
        assert seated <= {"a", "b", "c", "spare", "far"}


@every_flow
def test_an_ended_room_does_nothing_until_it_is_resumed_or_cancelled(flow):
    for played in rooms(flow):
        for fact, following in pairwise(played.facts):
            if isinstance(fact, facts.Ended):
                assert fact.status not in facts.FINAL_ENDINGS
                aside = oversight.Guided | oversight.Dismissed | oversight.Replaced
                assert (
                    isinstance(following, facts.Resumed | aside) or following.status == "cancelled"
                )


@every_flow
def test_unpassed_drafts_hidden_verdicts_and_rivals_results_stay_with_their_audience(flow):
    for played in rooms(flow):
        private = {f.task for f in played.facts if isinstance(f, facts.Assigned) and f.private}
        for entry, _ in played.log:
            speakers = set(entry.audience or "abc") & set("abc")
            match fact := entry.fact:
                case facts.Drafted():
                    assert speakers <= {entry.actor, fact.author}
                case facts.Judged(check="c1"):
                    assert entry.audience == ("v1",)
                case facts.Passed() if fact.task in private:
                    assert speakers <= {fact.author}


@every_flow
def test_the_stored_log_replays_to_the_same_state_and_result(flow):
    for played in rooms(flow)[:30]:
        events = [Event.model_validate_json(e.model_dump_json()) for e in sealed(played.log)]
        result = build_result(events[0].room, room := replay(events), events)
        assert sealed(played.log) == events
        assert (room.status, room.jobs.keys(), room.tally) == (
            played.room.status,
            played.room.jobs.keys(),
            played.room.tally,
        )
        assert (result.answer is not None) == (result.status == "delivered")


def test_the_random_rooms_reach_every_status_and_each_flow_delivers():
    reached = {flow: {r.status for played in rooms(flow) for r in played.settled} for flow in NAMES}
    assert set.union(*reached.values()) == {"running", "waiting", *get_args(facts.Ending)}
    assert all("delivered" in statuses for statuses in reached.values())


def test_the_random_rooms_record_every_kind_of_fact():
    kinds = {type(f).__name__ for flow in NAMES for played in rooms(flow) for f in played.facts}
    assert kinds >= {"Assigned", "Closed", "Voted", "Decided", "Replied", "Stored", "Charged"}
    assert kinds >= {"Paused", "Guided", "Dismissed", "Replaced", "Ruled"}


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        (["flow", "steps", "discuss", "on", "reject"], "done", "'reject' cannot lead"),
        (["flow", "steps", "discuss", "on", "stall"], "done", "'stall' cannot lead"),
        (["flow", "steps", "discuss", "choices"], ["done"], "'say' cannot lead"),
        (["flow", "steps", "discuss", "on", "stall"], "discuss", "stall again"),
        (["checks", 0, "validator"], "a", "its own drafts"),
        (["members", "v0", "speaks"], True, "its own drafts"),
        (["task_validator"], "spare", "its own drafts"),
    ],
)
def test_a_charter_cannot_route_round_the_gate_or_let_an_author_check_itself(
    path, value, complaint
):
    rng = Random(1)
    fields = place = any_charter(rng, any_flow(rng, "autonomous")).model_dump()
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    with pytest.raises(ValueError, match=complaint):
        Charter.model_validate(fields)
