import asyncio
import os
import pty
import subprocess
import sys

import pytest
from support.commands import moothall, moothall_json, write
from support.teams import ask, doing, run, saying

from moothall import Agent, Assign, Conclude, MoothallError, Say, Team, Verdict, checks
from moothall.protocol import link
from moothall.testing import ScriptedModel


def replying(*replies):
    left = iter(replies)

    def reply(question):
        reply.asked.append(question.text)
        return next(left, None)

    reply.asked = []
    return reply


async def test_a_question_makes_the_room_wait_and_the_same_work_goes_on_with_the_reply():
    agent = doing(lambda work: f"{work.ask('Where?')} on {work.ask('When?')}", "a")
    team = Team("t", [agent], checks=[], budget={"seconds": 3})
    waiting = await team.run("Plan")
    assert (waiting.status, [q.text for q in waiting.questions]) == ("waiting", ["Where?"])
    assert (await team.resume(waiting.room)).questions == waiting.questions
    assert (await team.resume(waiting.room, reply="Oslo")).questions[0].text == "When?"
    assert (await team.resume(waiting.room, reply="Monday")).answer == "Oslo on Monday"
    assert len({work.key for work in agent.seen}) == 1
    with pytest.raises(MoothallError, match="no question to reply to"):
        await team.resume(waiting.room, reply="again")


async def test_a_reply_that_is_sent_twice_answers_one_question():
    team = Team("t", [lambda work: work.ask("One?") + work.ask("Two?")], checks=[])
    room = (await team.run("Go")).room
    for _ in range(2):
        await ask(link.Answer(room=room, question=1, text="a"))
        assert (await team.resume(room)).questions[0].text == "Two?"


async def test_a_wait_has_a_deadline_and_a_resume_asks_again():
    team = Team("t", [lambda work: work.ask("Well?")], checks=[], reply_seconds=0.5)
    room = (await team.run("Go")).room
    while (await ask(link.ListRooms()))[0].status == "waiting":
        await asyncio.sleep(0.1)
    with pytest.raises(MoothallError, match=r"is exhausted. Resume it"):
        await team.resume(room, reply="late")
    assert (await team.resume(room)).questions[0].text == "Well?"


def test_other_tasks_go_on_while_one_waits_for_a_reply():
    lead = saying(Assign({"a": "x", "b": "y"}), Conclude("end"))
    result, _ = run("autonomous", lead, doing(lambda w: w.ask("Well?"), "a"), saying("-", name="b"))
    assert (result.status, {t.name: t.status for t in result.tasks}) == (
        "waiting",
        {"a": "running", "b": "done"},
    )


def test_only_a_plain_yes_approves_and_a_person_is_asked_last():
    author, person = saying("bad", "ok", "ok, shorter"), replying("Yes, but shorter", "Yes.")
    team = Team("t", [author], checks=[checks.Approval(), checks.Contains("ok")])
    result = team.run_sync("Go", on_question=person)
    assert (result.answer, result.assurance) == ("ok, shorter", ["approved", "rule"])
    assert author.seen[2].feedback == "Yes, but shorter"
    assert [text.partition("\n")[0] for text in person.asked] == ["ok", "ok, shorter"]


def test_a_person_takes_turns_and_tasks_and_chooses_who_speaks():
    a, b = saying(Say("from a", to="me"), name="a"), saying(Assign({"me": "Sign"}), "ok", name="b")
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
    seen, person = [], replying()
    team = Team("t", members, steps=steps, checks=[polite])
    team.run_sync("Go", on_event=seen.append, on_question=person)
    assert (person.asked, "delta" in [item.kind for item in seen]) == (["Good day"], False)


def test_a_check_on_messages_covers_talk_tasks_and_questions_but_not_a_persons_words():
    moves = [Say("fool"), Say("hello"), Assign({"me": "fool!"}), None, Conclude("bye")]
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
    assert (waiting.returncode, waiting.stdout, "rude" in waiting.stderr) == (3, "", False)
    assert f"moothall reply {room}" in waiting.stderr
    replied = moothall("reply", room, "yes")
    assert (replied.returncode, replied.stdout) == (0, "Dear all\n")


def test_at_a_terminal_it_prompts(team_file):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "moothall", "run", team_file, "Go"]
    with subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE) as process:
        shown = b""
        while not shown.endswith(b"> "):
            shown += os.read(ours, 4096)
        os.write(ours, b"yes\n")
        assert (process.stdout.read(), process.wait()) == (b"Dear all\n", 0)
    assert b"Do you approve" in shown
    os.close(ours)
    os.close(theirs)
