"""The `autonomous` flow, in which any speaker can assign tasks and conclude."""

import threading

import pytest
from support.teams import doing, hanging, run, saying

from moothall import Assign, Conclude, Decline, Say, Task, Team, Wait, checks


def upper(name):
    return doing(lambda work: work.prompt.upper(), name)


def board(result):
    return {task.name: task.status for task in result.tasks.values()}


def test_tasks_run_at_once_and_their_assigner_wakes_to_their_results():
    both = threading.Barrier(2, timeout=20)
    workers = [doing(lambda work: f"{both.wait() * 0}{work.prompt}", name) for name in "bc"]
    lead = saying(Assign({"b": "one", "c": "two"}), Conclude("sum"), name="a")
    result, log = run("autonomous", lead, *workers)
    assert result.answer == "sum"
    assert log.speakers == ["a", "a"]
    assert lead.seen[1].data == {"b": "0one", "c": "0two"}
    assert [(t.by, t.to, t.status) for t in lead.seen[1].tasks.values() if t.name == "b"] == [
        ("a", "b", "done")
    ]


def test_talk_goes_on_beside_an_asynchronous_task_until_someone_waits_for_it():
    talked = threading.Event()
    slow = doing(lambda work: talked.wait(20) and "found", "slow")
    lead = saying(
        Assign({"slow": "dig"}, wait=False, to="peer"), Wait("slow"), Conclude(), name="a"
    )
    peer = doing(lambda work: Say(work.tasks["slow"].status, to="a"), "peer")
    events = []

    def on_event(event):
        events.append(event)
        if event.kind == "moved" and event.fact.awaiting:
            talked.set()

    team = Team("t", [lead, slow, peer], flow="autonomous", checks=[checks.Contains("found")])
    result = team.run_sync("Go", on_event=on_event)
    assert result.answer == "found"
    assert result.receipt.author == "slow"
    assert len(lead.seen) == 3
    assert lead.seen[1].prompt == "running"


def test_a_task_starts_after_those_it_depends_on_and_is_given_their_results():
    joiner = doing(lambda work: "+".join(work.data.values()), "c")
    tasks = {"c": Task("join", after=["x", "y"]), "b": [Task("p", name="x"), Task("q", name="y")]}
    result, _ = run("autonomous", saying(Assign(tasks), Conclude(task="c")), upper("b"), joiner)
    assert result.answer == "P+Q"


def test_a_task_carries_its_own_checks_and_only_what_passed_reaches_its_assigner():
    worker = saying("a b c", "wrong", "right", name="b")
    task = Task("do", checks=["short", checks.Contains("right")])
    lead = saying(Assign({"b": task}), Conclude("all is well"))
    gate = [checks.Contains("well"), checks.MaxWords(1, name="short", scope="tasks")]
    result, _ = run("autonomous", lead, worker, checks=gate)
    assert result.answer == "all is well"
    assert worker.seen[-1].attempt == 3
    assert [m.text for m in lead.seen[1].history] == ["Go", "do", "right"]
    assert [v.check for v in result.receipt.verdicts] == ["contains"]


def test_a_tasks_rule_cannot_stand_in_for_the_teams_check_of_the_same_name():
    lead = saying(Assign({"b": Task("Go", checks=checks.Contains("G"))}), Conclude())
    gate = [checks.Contains("never", name="task contains")]
    result, _ = run("autonomous", lead, upper("b"), checks=gate, attempts=1)
    assert result.status == "rejected"


@pytest.mark.parametrize(
    ("reply", "why"),
    [(OSError("down"), "OSError: down"), (Decline("Not mine."), "Not mine."), ("no", "4 attempts")],
)
def test_a_failed_task_is_told_to_its_assigner_who_can_reassign_it(reply, why):
    first = {"b": Task("do", checks=checks.Contains("DO")), "c": Task("then", after="b")}
    lead = saying(Assign(first, to="c"), Assign({"c": "do"}), Conclude(), name="a")
    result, log = run("autonomous", lead, saying(reply, name="b"), upper("c"))
    assert result.answer == "DO"
    assert log.speakers == ["a", "a", "a"]
    assert board(result) == {"b": "failed", "c": "cancelled", "c-2": "done"}
    assert "The task b failed" in lead.seen[1].feedback
    assert why in lead.seen[1].feedback


def test_a_conclusion_cancels_the_tasks_that_still_run():
    slow = hanging("slow")
    moves = iter([Assign({"slow": "dig"}, wait=False), Conclude("enough")])
    lead = doing(lambda work: (work.tasks and slow.started.wait(20), next(moves))[1], "a")
    result, _ = run("autonomous", lead, slow)
    assert result.answer == "enough"
    assert board(result) == {"slow": "cancelled"}
    assert slow.stopped


@pytest.mark.parametrize(
    ("move", "remedy"),
    [
        (Say("hi", to="zed"), "Name one of: b, a"),
        (Assign({"zed": "do"}), "Name one of: a, b, anyone"),
        (Assign({"check-contains": "do"}), "takes no tasks"),
        (Assign({}), "at least one task"),
        (Assign({"b": Task("do", after="ghost")}), "no other task named ghost"),
        (Assign({"a": Task("x", after="b"), "b": Task("y", after="a")}), "wait for each other"),
        (Assign({"b": Task("do", checks="strict")}), "Its checks are: contains"),
        (Wait("ghost"), "The tasks are: none"),
        (Conclude(task="ghost"), "No task named ghost is done"),
    ],
)
def test_an_illegal_move_records_nothing_and_its_maker_is_told_what_would_do(move, remedy):
    lead = saying(move, Conclude("ok"), name="a")
    result, log = run("autonomous", lead, upper("b"), checks=[checks.Contains("ok")])
    assert result.answer == "ok"
    assert result.tasks == {}
    assert log.of("said") == []
    assert remedy in lead.seen[1].feedback


def test_a_member_at_a_task_concludes_that_task_and_not_the_room():
    lead = saying(Assign({"b": "do"}), Conclude("mine"))
    worker = saying(Assign({"author": "you do it"}), Conclude("x"), name="b")
    result, _ = run("autonomous", lead, worker)
    assert result.answer == "mine"
    assert result.tasks["b"].answer == "x"
    assert "Return a move of: completion" in worker.seen[1].feedback


@pytest.mark.parametrize(
    "to", [" Senior_Dev", "**senior_dev**", r"senior\_dev", "@senior-dev", "Senior Dev."]
)
def test_the_next_speakers_name_may_be_dressed_up(to):
    members = (
        saying(Say("hi", to=to)),
        saying("-", name="b"),
        saying(Conclude("me"), name="senior_dev"),
    )
    assert run("autonomous", *members)[1].speakers == ["author", "senior_dev"]


def test_a_speaker_that_keeps_naming_a_stranger_is_followed_by_a_recorded_fallback():
    result, log = run("autonomous", saying(Say("hi", to="zed")), saying(Conclude("me"), name="b"))
    assert result.answer == "me"
    assert [(s.to, s.instead_of) for s in log.of("said")] == [("b", "zed")]


@pytest.mark.parametrize(
    "lines",
    [
        ["Thank you!", "You're welcome!", "Thanks again, great work.", "My pleasure, any time."],
        [
            "We should ship the parser on Monday.",
            "Agreed: the parser ships Monday.",
            "So Monday is when we ship the parser.",
        ],
        ["我们周一发布解析器", "周一我们发布解析器"],
    ],
)
def test_thanks_and_rephrasing_end_in_a_conclusion_and_the_log_says_why(lines):
    said = iter(lines * 20)

    def chat(work):
        return next(said) if "say" in work.moves else "The answer."

    result, log = run("autonomous", doing(chat, "a"), doing(chat, "b"))
    assert result.answer == "The answer."
    assert len(log.of("said")) < 8
    assert [(m.signal, "nothing new" in m.reason) for m in log.of("moved")] == [("stall", True)]


def test_talk_that_stays_new_goes_on_until_the_last_turn_is_kept_for_a_conclusion():
    def chat(work):
        return f"{len(work.history)}" if "say" in work.moves else work.feedback

    result, log = run("autonomous", doing(chat, "a"), doing(chat, "b"), budget={"turns": 20})
    assert result.answer == "The budget is nearly spent."
    assert len(log.speakers) == 20


def test_tasks_leave_the_last_turn_for_a_conclusion():
    lead = saying(Assign({"b": ["1", "2", "3", "4"]}), Conclude("so far"))
    result, _ = run("autonomous", lead, upper("b"), budget={"turns": 4})
    assert result.answer == "so far"
    assert sorted(board(result).values()) == ["cancelled", "cancelled", "done", "done"]


def test_the_floor_passes_over_a_member_that_fails():
    silent = saying("", name="silent")
    other = saying("Over to you", Conclude("me"), name="b")
    result, log = run("autonomous", silent, other)
    assert result.answer == "me"
    assert log.speakers == ["silent", "b", "b"]


def test_the_room_fails_once_every_speaker_has():
    result, _ = run("autonomous", saying("", name="silent"), saying(KeyError("k"), name="b"))
    assert result.status == "failed"
    assert result.reason == "b failed. KeyError: 'k'"
