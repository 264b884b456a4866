"""People in a room: replying to questions, approving drafts and taking turns."""

import asyncio
import os
import pty
import subprocess
import sys

import pytest
from support.commands import moothall, moothall_json, write
from support.teams import ask, doing, run, saying

from moothall import Agent, Assign, Conclude, MoothallError, Say, Task, Team, Verdict, checks
from moothall.protocol import requests
from moothall.testing import ScriptedModel


def replying(*replies):
    left = iter(replies)

    def reply(question):
        reply.asked.append(question.text)
        return next(left, None)

    reply.asked = []
    return reply


async def test_a_question_makes_the_room_wait_and_the_same_work_goes_on_with_the_reply(skip_hours):
    agent = doing(lambda work: f"{work.ask('Where?')} on {work.ask('When?')}", "a")
    team = Team("t", [agent], checks=[])
    waiting = await team.run("Plan")
    assert (waiting.status, [q.text for q in waiting.questions]) == ("waiting", ["Where?"])
    skip_hours(48)
    assert (await team.resume(waiting.room)).questions == waiting.questions
    assert (await team.resume(waiting.room, reply="Oslo")).questions[0].text == "When?"
    assert (await team.resume(waiting.room, reply="Monday")).answer == "Oslo on Monday"
    assert len({work.key for work in agent.seen}) == 1


async def test_a_reply_to_a_room_that_asks_nothing_is_refused():
    team = Team("t", [lambda work: work.ask("Well?")], checks=[])
    room = (await team.run("Go")).room
    await team.resume(room, reply="yes")
    with pytest.raises(MoothallError, match="no question to reply to"):
        await team.resume(room, reply="again")


async def test_a_reply_that_is_sent_twice_answers_one_question():
    team = Team("t", [lambda work: work.ask("One?") + work.ask("Two?")], checks=[])
    room = (await team.run("Go")).room
    for _ in range(2):
        await ask(requests.Reply(room=room, question=1, text="a"))
        assert (await team.resume(room)).questions[0].text == "Two?"


async def test_a_wait_has_a_deadline_and_a_resume_asks_again(skip_hours):
    team = Team("t", [lambda work: work.ask("Well?")], checks=[], reply_seconds=3600)
    room = (await team.run("Go")).room
    skip_hours(2)
    with pytest.raises(MoothallError, match=r"is exhausted. Resume it"):
        await team.resume(room, reply="late")
    assert (await team.resume(room)).questions[0].text == "Well?"


@pytest.mark.parametrize("scope", ["answers", "messages"])
def test_a_rejection_keeps_the_replies_and_a_question_keeps_the_rejection(scope):
    agent = doing(lambda w: w.ask("Where?") + (w.ask("When?") if w.feedback else ""), "a")
    gate = [checks.Contains("Monday"), checks.MaxWords(9, scope=scope)]
    person = replying("Oslo", "Monday")
    assert Team("t", [agent], checks=gate).run_sync("Go", on_question=person).answer == "OsloMonday"
    assert (person.asked, agent.seen[-1].attempt) == (["Where?", "When?"], 2)


async def test_a_room_that_is_cancelled_during_a_prompt_gives_its_result():
    async def cancel_and_reply(question):
        await ask(requests.Cancel(room=(await ask(requests.ListRooms()))[0].room))
        return "yes"

    team = Team("t", [saying("x")], checks=[checks.Approval()])
    assert (await team.run("Go", on_question=cancel_and_reply)).status == "cancelled"


@pytest.mark.parametrize("crashed", [False, True])
async def test_a_reply_from_elsewhere_restarts_no_work_and_counts_no_downtime(crashed, skip_hours):
    replied = asyncio.Event()
    questioned = asyncio.Event()
    rooms = []

    async def curious(work):
        return (work.ask("Well?"), replied.set())[0]

    async def busy(work):
        rooms.append(work.room)
        return str(await replied.wait())

    lead = doing(
        lambda w: Conclude("end") if w.tasks else Assign({"curious": "x", "busy": "y"}), "a"
    )
    team = Team("t", [lead, curious, busy], flow="centralized", checks=[])
    first = asyncio.create_task(
        team.run("Go", on_event=lambda e: e.kind == "questioned" and questioned.set())
    )
    await questioned.wait()
    if crashed:
        first.cancel()
        await asyncio.wait([first])
        skip_hours(1)
    room = (await ask(requests.ListRooms()))[0].room
    assert (await team.resume(room, reply="yes")).answer == "end"
    assert crashed or ((await first).answer, len(rooms)) == ("end", 1)


def test_a_person_who_picks_a_draft_is_asked_until_it_is_clear_which():
    members = {"a": saying("from a"), "b": saying("from b"), "me": {"human": True}}
    person = replying("the best", "2.")
    team = Team("t", members, flow="competitive", pick="me", checks=[])
    assert f"2. {team.run_sync('Go', on_question=person).answer}" in person.asked[0]


def test_other_tasks_go_on_while_one_waits_for_a_reply():
    lead = saying(Assign({"a": "x", "b": "y"}), Conclude("end"))
    result, _ = run("autonomous", lead, doing(lambda w: w.ask("Well?"), "a"), saying("-", name="b"))
    assert result.status == "waiting"
    assert {t.name: t.status for t in result.tasks.values()} == {"a": "running", "b": "done"}


def test_only_a_plain_yes_approves_and_a_person_is_asked_last():
    author = saying("bad", "ok", "ok, shorter")
    person = replying("Yes, but shorter", "Yes.")
    team = Team("t", [author], checks=[checks.Approval(), checks.Contains("ok")])
    result = team.run_sync("Go", on_question=person)
    assert (result.answer, result.assurance) == ("ok, shorter", ["approved", "rule"])
    assert author.seen[2].feedback == "Yes, but shorter"
    assert [text.partition("\n")[0] for text in person.asked] == ["ok", "ok, shorter"]


def test_a_person_takes_turns_and_tasks_and_chooses_who_speaks():
    a = saying(Say("from a", to="me"), name="a")
    b = saying(Assign({"me": "Sign"}), "ok", name="b")
    person = replying("hello", "@zed hi", "@B over to you", "signed", "/done")
    members = {"me": {"human": True}, "a": a, "b": b}
    result = Team("t", members, flow="autonomous", checks=[]).run_sync("Go", on_question=person)
    assert (result.answer, a.seen[0].prompt, b.seen[0].prompt) == ("signed", "hello", "over to you")
    assert "not a move here" in person.asked[2]


def test_a_message_is_held_unstreamed_until_it_passes():
    model = ScriptedModel(["you fool", "Good day"])
    members = {"bot": Agent("bot", model=model), "me": {"human": True}}
    steps = {
        "greet": {"agent": "bot", "on_pass": "talk"},
        "talk": {"agent": "me", "on_pass": "done"},
    }
    polite = checks.Python(lambda draft: "fool" not in draft.text, scope="messages")
    seen = []
    person = replying()
    team = Team("t", members, steps=steps, checks=[polite])
    team.run_sync("Go", on_event=seen.append, on_question=person)
    assert person.asked == ["Good day"]
    assert "delta" not in [item.kind for item in seen]


def test_a_check_on_messages_covers_talk_tasks_and_questions_but_not_a_persons_words():
    sly = Task("Speak", checks=checks.Contains("fool"))
    moves = [
        Say("fool"),
        Say("hello"),
        Assign({"me": "fool!"}),
        Assign({"me": sly}),
        None,
        Conclude("bye"),
    ]
    bot = doing(lambda work: moves.pop(0) or work.ask("You fool?"), "bot")
    polite = checks.Python(lambda draft: "fool" not in draft.text, scope="messages")
    person = replying("I am a fool")
    team = Team("t", {"bot": bot, "me": {"human": True}}, flow="autonomous", checks=[polite])
    assert team.run_sync("Go", on_question=person).answer == "bye"
    assert [m.text for m in bot.seen[-1].history] == ["Go", "hello", "I am a fool"]
    assert len(person.asked) == 1


def test_a_person_as_a_validator_gives_approved_evidence():
    team = Team("t", {"a": saying("x"), "me": {"human": True}}, checks=[checks.Agent("me")])
    assert team.run_sync("Go", on_question=replying("y")).assurance == ["approved"]


def test_a_validator_may_ask_too():
    def careful(work):
        return Verdict("pass" if work.ask("Is x fine?") == "fine" else "reject")

    team = Team("t", [saying("x")], checks=[checks.Agent(careful)])
    assert team.run_sync("Go", on_question=replying("fine")).answer == "x"


@pytest.fixture
def team_file():
    write("a.py", "def a(work):\n    return 'rude' if work.attempt == 1 else 'Dear all'\n")
    checks = "[{contains: Dear, scope: messages}, approval]"
    return write("t.yaml", f"agents: {{a: {{python: 'a.py:a'}}}}\nchecks: {checks}\n")


def test_without_a_terminal_the_room_waits_and_another_process_replies(team_file):
    waiting = moothall("run", team_file, "Go")
    room = moothall_json("rooms")[0]["room"]
    assert waiting.returncode == 3
    assert waiting.stdout == ""
    assert "rude" not in waiting.stderr
    assert f"moothall reply {room}" in waiting.stderr
    replied = moothall("reply", room, "yes")
    assert (replied.returncode, replied.stdout) == (0, "Dear all\n")


def test_at_a_terminal_the_command_asks_for_the_reply(team_file):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "moothall", "run", team_file, "Go"]
    with subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE) as process:
        shown = b""
        while b"should change" not in shown or b">" not in shown:
            shown += os.read(ours, 4096)
        os.write(ours, b"yes\n")
        assert (process.stdout.read(), process.wait()) == (b"Dear all\n", 0)
    assert b"Do you approve" in shown
    os.close(ours)
    os.close(theirs)
