"""A branch goes on from a point of another room, repeats nothing before it, and is checked anew."""

import asyncio
from pathlib import Path

import pytest
from support.commands import moothall, moothall_json, write

from moothall import Agent, Assign, Conclude, Task, Team, checks, tools
from moothall.client.room_log import RoomLog
from moothall.errors import Refusal
from moothall.protocol import requests
from moothall.teams.run.connect import connect
from moothall.testing import ScriptedModel, Use


async def request(wanted):
    async with connect(None) as client:
        return await client.hub.request(wanted)


async def log_of(room):
    async with connect(None) as client:
        return await RoomLog.read(client.hub, room)


async def seq_of(room, kind, nth=0):
    return [event.seq for event in (await log_of(room)).events if event.kind == kind][nth]


def posting_team(model, sent, **options):
    def post(text: str) -> str:
        """Post a letter."""
        sent.append(text)
        return "Posted as number 7"

    clerk = Agent("clerk", model=model, tools=[tools.Function(post, **options)])
    return Team("post", [clerk], checks=[checks.Contains("7")])


async def test_calls_and_side_effects_before_the_point_are_not_repeated():
    sent = []
    model = ScriptedModel([Use("post", text="Hello"), "It is number 7", "Nummer 7"])
    team = posting_team(model, sent)
    first = await team.run("Post a greeting")
    before = (await log_of(first.room)).events

    branch = await team.branch(first.room, guidance="Answer in German")
    assert (first.answer, branch.answer) == ("It is number 7", "Nummer 7")
    assert sent == ["Hello"]
    assert len(model.prompts) == 3
    assert "Answer in German" in model.prompts[-1]
    assert "Posted as number 7" in model.prompts[-1]
    assert (branch.usage.calls, branch.usage.paid.calls) == (2, 1)
    assert branch.receipt.room == branch.room != first.room
    assert (await log_of(first.room)).events == before
    [total] = await request(requests.ReadTotals())
    assert total.tokens == first.usage.tokens + branch.usage.paid.tokens

    Path("branch.jsonl").write_text(moothall("export", branch.room).stdout)
    assert moothall("verify", "branch.jsonl").returncode == 0


async def test_a_later_attempt_in_a_branch_remembers_the_tools_of_earlier_ones():
    sent = []
    model = ScriptedModel([Use("post", text="Hello"), "Done", "7", "Nope", "It was 7"])
    team = posting_team(model, sent)
    first = await team.run("Post a greeting")
    branch = await team.branch(first.room)
    assert (branch.answer, sent) == ("It was 7", ["Hello"])
    assert model.prompts[3] == model.prompts[2]


async def test_work_keeps_its_key_only_if_it_was_begun_before_the_point():
    team = Team(
        "t", {"a": lambda work: work.ask("Go on?") and work.key}, checks=[checks.MaxWords(2)]
    )
    first = await team.run("Go", on_question=lambda _: "yes")
    assert (await team.branch(first.room)).answer == first.answer
    anew = await team.branch(first.room, at=1, on_question=lambda _: "yes")
    assert anew.answer == f"{anew.room}-1"


async def test_a_branch_takes_another_model_and_another_budget():
    team = Team("t", [Agent("a", model=ScriptedModel(["No", "Yes"]))], checks=[checks.Regex("Yes")])
    first = await team.run("Go")
    other = ScriptedModel(["Yes, sir"], name="other")
    branch = await team.branch(first.room, model=other)
    assert (branch.answer, branch.models, branch.attempts) == ("Yes, sir", ["other"], 2)
    short = await team.branch(first.room, at=1, model=ScriptedModel("No"), budget={"turns": 1})
    assert (short.status, short.limit) == ("exhausted", "turns")


def lead(work):
    if work.tasks:
        return Conclude("")
    return Assign({"helper": Task(work.goal, checks=["first", "second"])})


@pytest.mark.parametrize("flow", ["qav", "centralized", "competitive"])
async def test_from_any_event_a_branch_passes_every_check_itself(flow):
    checked = []

    def check_named(name):
        return checks.Python(lambda draft: checked.append(name) or draft.text != "Bad", name=name)

    def helper(work):
        return "Good" if work.feedback else "Bad"

    members = {
        "qav": [helper],
        "centralized": [lead, helper],
        "competitive": {"a": helper, "b": helper},
    }
    gate = [check_named("first"), check_named("second")]
    team = Team("t", members[flow], flow=flow, checks=gate)
    first = await team.run("Go")
    assert first.answer == "Good"
    for event in (await log_of(first.room)).events:
        checked.clear()
        branch = await team.branch(first.room, at=event.seq)
        assert branch.answer == "Good", event
        assert set(checked) == {"first", "second"}, event
        assert [verdict.check for verdict in branch.receipt.verdicts] == ["first", "second"]


async def test_a_branch_never_begins_within_the_work_of_a_child_room():
    done = []
    inner = Team("inner", {"a": lambda work: done.append(1) or "Yes"}, checks=[checks.MaxWords(1)])
    team = Team("outer", [inner], checks=[checks.MaxWords(1)])
    first = await team.run("Go")
    branch = await team.branch(first.room, at=await seq_of(first.room, "spawned"))
    assert (branch.answer, done) == ("Yes", [1])
    assert ((await team.branch(first.room)).answer, done) == ("Yes", [1, 1])
    with pytest.raises(Refusal, match="Branch its parent"):
        await request(requests.Branch(key="k", room=first.children[0]))


async def test_a_permission_is_not_spent_twice_and_a_reply_is_kept():
    sent = []
    model = ScriptedModel([Use("post", text="Hello"), "7"])
    team = posting_team(model, sent, approval=True)
    first = await team.run("Post it", on_question=lambda _: "yes")
    branch = await team.branch(first.room, at=await seq_of(first.room, "replied"))
    assert (branch.status, sent) == ("waiting", ["Hello"])
    assert branch.questions[0].text.startswith("May I use post")

    team = Team("t", {"a": lambda work: work.ask("Where?")}, checks=[checks.MaxWords(1)])
    first = await team.run("Go", on_question=lambda _: "Here")
    assert (await team.branch(first.room)).answer == "Here"
    at = await seq_of(first.room, "questioned")
    assert (await team.branch(first.room, at=at, on_question=lambda _: "There")).answer == "There"


@pytest.fixture
async def original_and_branch():
    def echo(work):
        return f"{work.goal} {work.instruction}".strip()

    team = Team("t", [echo], checks=[checks.MaxWords(20)], redact=["email"])
    first = await team.run("Write to ann@example.org")
    return first, await team.branch(first.room, guidance="and bob@example.org")


async def test_a_branch_is_redacted_and_is_erased_with_its_original(original_and_branch):
    first, branch = original_and_branch
    assert branch.answer == "Write to ann@example.org and bob@example.org"
    assert "example.org" not in str((await log_of(branch.room)).events)
    assert (await request(requests.Erase(room=first.room))).follow_ups == (branch.room,)
    assert (await log_of(branch.room)).state.erased
    with pytest.raises(Refusal, match="erased"):
        await request(requests.Branch(key="k", room=first.room))


async def test_a_branch_expires_with_its_original(skip_hours):
    team = Team("t", {"a": lambda work: "Yes"}, checks=[checks.MaxWords(1)])
    first = await team.run("Go")
    await request(requests.Enact(policy={"retention_days": 1}))
    skip_hours(20)
    branch = await team.branch(first.room)
    follow_up = await team.run("More", after=branch.room)
    skip_hours(5)
    logs = await asyncio.gather(*(log_of(each.room) for each in (first, branch, follow_up)))
    assert [bool(log.state.erased) for log in logs] == [True, True, False]
    assert logs[2].events[1].fact.messages == ()


def test_the_command_branches_a_room_and_names_an_event_that_it_lacks():
    write("app.py", "def a(work):\n    return work.instruction or 'Plain'")
    write("team.yaml", "agents: {a: {python: app.py:a}}\nchecks: [max_words: 2]")
    room = moothall_json("run", "team.yaml", "Go")["room"]
    done = moothall("branch", room, "Be bold")
    assert done.stdout == "Be bold\n"
    assert f"branches from room {room} after event 3" in done.stderr
    assert "has no event 99" in moothall("branch", room, "--at", 99).stderr
    assert "turnz" in moothall("branch", room, "--budget", "turnz=3").stderr
    write("app.py", "def a(work):\n    return 'Changed'")
    assert "has changed" in moothall("branch", room).stderr
    statuses = [each["status"] for each in moothall_json("rooms")]
    assert statuses == ["cancelled", "delivered", "delivered"]
