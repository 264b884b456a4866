"""What holds in every flow, whatever the members, the asker and strangers do."""

from itertools import pairwise

import pytest
from support.random_rooms import FLOW_NAMES, played_rooms, undisturbed_rooms

from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Event
from moothall.protocol.team.charter import Charter
from moothall.rules.fold import replay
from moothall.rules.views.result import build_result

every_flow = pytest.mark.parametrize("flow", FLOW_NAMES)


@every_flow
def test_every_room_ends_or_waits_for_a_person(flow):
    for played in undisturbed_rooms(flow):
        assert played.room.status != "running", played.seed
        assert played.room.status != "waiting" or played.room.open_questions, played.seed


@every_flow
def test_members_that_keep_to_their_allowances_keep_to_the_budget(flow):
    for played in undisturbed_rooms(flow):
        budget = played.room.charter.budget
        turns = [fact for fact in played.facts if getattr(fact, "duty", "") in ("turn", "task")]
        calls = [fact.call for fact in played.facts if isinstance(fact, facts.Called)]
        assert len(turns) <= budget.turns, played.seed
        assert sum(call.usage.tokens for call in calls) <= budget.tokens, played.seed


@every_flow
def test_every_call_that_is_sent_is_charged_once(flow):
    for played in undisturbed_rooms(flow):
        sent = {fact.call.id for fact in played.facts if isinstance(fact, facts.Calling)}
        charged = [fact.call.id for fact in played.facts if isinstance(fact, facts.Called)]
        assert sent <= set(charged), played.seed
        assert len(charged) == len(set(charged)), played.seed


@every_flow
def test_an_answer_has_passed_each_of_the_teams_checks_by_another_member(flow):
    for played in played_rooms(flow):
        drafts = {}
        for actor, fact, _ in played.entries:
            match fact:
                case facts.Opened() | facts.Resumed(charter=Charter()):
                    checks = fact.charter.checks
                    passes = set()
                case facts.Drafted():
                    drafts[fact.draft] = fact
                case facts.Judged(outcome="pass"):
                    draft = drafts[fact.draft]
                    assert actor != draft.author
                    passes.add((fact.check, actor, draft.author, draft.content.digest))
                case facts.Passed():
                    answer = fact
                    assert fact.content == drafts[fact.draft].content
                case facts.Ended(status="delivered"):
                    assert answer.task == ""
                    assert not answer.is_message
                    assert played.room.goal.result.content == answer.content
                    for check in (check for check in checks if check.scope != "tasks"):
                        needed = (check.name, check.validator, answer.author, answer.content.digest)
                        assert needed in passes


@every_flow
def test_where_messages_are_checked_none_is_posted_before_it_has_passed(flow):
    for played in played_rooms(flow):
        duties = {}
        has_just_passed = False
        for actor, fact, _ in played.entries:
            match fact:
                case facts.Opened() | facts.Resumed(charter=Charter()):
                    checks_messages = fact.charter.checks_messages
                case facts.Offered():
                    duties[fact.work] = fact.duty
                case facts.Said() | facts.Assigned() if actor != "hub":
                    assert has_just_passed or not checks_messages
                    continue  # one move can assign several tasks
                case facts.Questioned(approvers=None) if duties[fact.work] != "check":
                    assert has_just_passed or not checks_messages
            has_just_passed = isinstance(fact, facts.Passed) and fact.is_message


@every_flow
def test_a_running_room_always_has_work_on_offer(flow):
    for played in played_rooms(flow):
        assert all(room.active_jobs for room in played.decided if room.status == "running")


@every_flow
def test_each_piece_of_work_is_completed_once(flow):
    for played in played_rooms(flow):
        completed = [
            fact.work
            for fact in played.facts
            if isinstance(fact, facts.Said | facts.Voted)
            or (isinstance(fact, facts.Drafted) and fact.work and not fact.message)
            or (isinstance(fact, facts.Judged) and fact.outcome != "inconclusive")
        ]
        assert len(completed) == len(set(completed))


@every_flow
def test_only_seated_speakers_get_the_floor(flow):
    for played in played_rooms(flow):
        seated = {"a", "b", "c"}
        for fact in played.facts:
            match fact:
                case facts.Decided():
                    seated.update(fact.chosen)
                case facts.Offered(duty="turn" | "task"):
                    assert fact.to in seated
        assert seated <= {"a", "b", "c", "spare", "far"}


@every_flow
def test_a_task_starts_only_once_those_before_it_are_done(flow):
    for played in played_rooms(flow):
        predecessors = {}
        done = set()
        for fact in played.facts:
            match fact:
                case facts.Assigned():
                    predecessors[fact.task] = set(fact.after)
                case facts.Closed(status="done"):
                    done.add(fact.task)
                case facts.Offered(duty="turn" | "task"):
                    assert predecessors.get(fact.task, set()) <= done


@every_flow
def test_an_ended_room_does_nothing_until_a_person_acts(flow):
    by_a_person = facts.Resumed | oversight.Guided | oversight.Dismissed | oversight.Replaced
    for played in played_rooms(flow):
        for fact, following in pairwise(played.facts):
            if isinstance(fact, facts.Ended):
                assert fact.status not in facts.FINAL_ENDINGS
                assert isinstance(following, by_a_person) or following.status == "cancelled"


@every_flow
def test_drafts_hidden_verdicts_and_rivals_results_reach_no_other_speaker(flow):
    for played in played_rooms(flow):
        assigned = (fact for fact in played.facts if isinstance(fact, facts.Assigned))
        private = {fact.task for fact in assigned if fact.private}
        for actor, fact, audience in played.entries:
            speakers = set("abc") if audience is None else set("abc") & set(audience)
            match fact:
                case facts.Drafted():
                    assert speakers <= {actor, fact.author}
                case facts.Judged(check="c1"):
                    assert audience == ("v1",)
                case facts.Passed() if fact.task in private:
                    assert speakers <= {fact.author}


@every_flow
def test_a_log_that_is_read_back_gives_the_same_state_and_result(flow):
    for played in played_rooms(flow)[::4]:
        stored = [Event.model_validate_json(event.model_dump_json()) for event in played.events]
        room = replay(stored)
        assert stored == played.events
        assert vars(room) == vars(played.room), played.seed
        result = build_result("room", room, stored)
        assert result == build_result("room", played.room, played.events)
        assert (result.answer is not None) == (result.status == "delivered")


@every_flow
def test_some_random_room_of_each_flow_delivers(flow):
    assert any(played.room.status == "delivered" for played in played_rooms(flow))


def test_the_random_rooms_record_the_rarer_kinds_of_fact():
    rooms = (played for flow in FLOW_NAMES for played in played_rooms(flow))
    kinds = {type(fact).__name__ for played in rooms for fact in played.facts}
    assert kinds >= {"Assigned", "Closed", "Voted", "Decided", "Replied", "Stored", "Charged"}
    assert kinds >= {"Paused", "Guided", "Dismissed", "Replaced", "Ruled"}
