"""`Team` from Python: its options, running it, and teams within teams."""

import asyncio
import inspect
import threading
from datetime import date
from pathlib import Path

import pytest
from pydantic import BaseModel, field_validator
from support.machine import until
from support.provider import Answer
from support.teams import ask, saying

import moothall
from moothall import Agent, Artifact, Completion, MoothallError, Team, checks
from moothall.protocol import requests
from moothall.teams.spec.team_spec import TeamSpec
from moothall.testing import ScriptedModel


class Trip(BaseModel):
    day: date
    nights: int

    @field_validator("nights")
    @classmethod
    def is_short(cls, nights):
        if nights > 5:
            raise ValueError("too long a trip")
        return nights


def test_typed_output_is_validated_by_the_type_itself():
    model = ScriptedModel(
        [
            "Gladly!",
            {"day": "2027-01-02", "nights": 9},
            'So:\n```json\n{"day": "2027-01-02", "nights": 2}\n```\nDone.',
        ]
    )
    result = Team("t", [Agent("a", model=model)], output=Trip, checks=[]).run_sync("Plan")
    assert result.data == Trip(day=date(2027, 1, 2), nights=2)
    assert "no valid JSON" in model.prompts[1]
    assert "too long a trip" in model.prompts[2]
    assert (result.attempts, result.assurance, result.receipt) == (3, [], None)


def test_a_check_sees_only_drafts_of_the_right_shape_and_as_plain_json():
    seen = []
    trip = {"day": "2027-01-02", "nights": 2}
    model = ScriptedModel([{"nights": 2}, trip])
    check = checks.Python(lambda draft: seen.append(draft.data) or True)
    result = Team("t", [Agent("a", model=model)], output=Trip, checks=[check]).run_sync("Plan")
    assert (seen, result.data) == ([trip], Trip(**trip))


def test_an_answer_of_the_wrong_shape_moves_one_model_up():
    ladder = [ScriptedModel(["one"]), ScriptedModel(["1"])]
    assert Team("t", [Agent("a")], model=ladder, output=int, checks=[]).run_sync("Go").data == 1


@pytest.mark.parametrize("error", [SystemExit(0), asyncio.CancelledError()])
def test_an_async_agent_cannot_end_or_hang_the_run(error):
    async def leaver(work):
        raise error

    assert Team("t", [leaver], checks=[]).run_sync("Go").status == "failed"


@pytest.mark.parametrize(
    "build", [lambda: checks.Contains(""), lambda: Team("t", [print], output=threading.Thread)]
)
def test_a_wrong_argument_is_a_moothall_error(build):
    with pytest.raises(MoothallError):
        build()


def test_a_function_may_return_the_typed_value():
    trips = [Trip(day=date(2027, 1, 2), nights=2)]
    assert Team("t", [saying(trips)], output=list[Trip], checks=[]).run_sync("Plan").data == trips


def test_files_go_in_and_only_those_of_the_passing_draft_come_out():
    Path("in.bin").write_bytes(b"\0\1\2")

    def reverser(work):
        content = work.artifacts[0].content
        made = Artifact.of(f"out/{work.attempt}.bin", content[::-1] if work.feedback else content)
        return Completion("Reversed", artifacts=[made])

    team = Team("t", [reverser], checks=[lambda draft: draft.artifacts[0].content[0] == 2])
    result = team.run_sync("Reverse", files=["in.bin"])
    assert [(a.name, a.content) for a in result.artifacts] == [("out/2.bin", b"\2\1\0")]
    assert [a.digest for a in result.receipt.artifacts] == [result.artifacts[0].digest]


@pytest.mark.parametrize("name", ["../x", "/etc/x", "a/../../x", "C:x", "a\\b", "", "a//b", "a\nb"])
def test_an_artifacts_name_stays_inside_its_folder(name):
    with pytest.raises(ValueError, match="plain relative file name"):
        Artifact.of(name, b"")


def test_inputs_fill_in_the_goal_as_text():
    author = saying("x")
    inputs = {"who": "A name", "tone": {"default": "warm"}}
    team = Team("t", [author], goal="Greet {who}, {tone}, {x}", inputs=inputs, checks=[])
    team.run_sync(inputs={"who": "{tone}"})
    assert author.seen[0].prompt == "Greet {tone}, warm, {x}"


def test_a_missing_or_misspelt_input_is_refused():
    inputs = {"who": "A name", "tone": {"default": "warm"}}
    team = Team("t", [saying("x")], goal="Greet {who}", inputs=inputs, checks=[])
    with pytest.raises(MoothallError, match=r"'who' is missing \(A name\)"):
        team.run_sync()
    with pytest.raises(MoothallError, match="Did you mean 'tone'"):
        team.run_sync(inputs={"who": "x", "tones": "y"})


def test_a_follow_up_knows_the_earlier_conversation_inputs_and_files():
    model = ScriptedModel(["```txt poem.txt\nRoses\n```", "Rosen"])
    team = Team("t", [Agent("poet", model=model)], inputs={"style": "How"}, checks=[])
    first = team.run_sync("Write a poem", inputs={"style": "terse"})
    second = team.run_sync("Now in German", after=first.room)
    assert second.room != first.room
    for known in ("Write a poem", "poem.txt:\nRoses", "terse", "Now in German"):
        assert known in model.prompts[1]


async def test_a_stream_yields_the_log_in_order_and_drafts_as_they_are_written(provider):
    provider.will("hello")
    team = Team("t", [Agent("a", model=provider.model())], checks=[checks.Contains("h")])
    stream = team.stream("Go", deltas=True)
    items = [item async for item in stream]
    events = [item for item in items if item.kind != "delta"]
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    assert [item.text for item in items if item.kind == "delta"] == ["he", "llo"]
    assert (events[-1].kind, stream.result.answer) == ("ended", "hello")
    assert "delta" not in [item.kind async for item in team.stream("Go")]


async def test_run_sync_works_inside_a_running_loop():
    assert Team("t", [saying("x")], checks=[]).run_sync("Go").answer == "x"


async def test_rooms_run_side_by_side_on_one_store():
    team = Team("t", [lambda work: work.prompt], checks=[checks.Regex(r"\d")])
    results = await asyncio.gather(*(team.run(str(n)) for n in range(20)))
    assert [result.answer for result in results] == [str(n) for n in range(20)]


def test_the_seconds_budget_ends_a_room_whose_agent_blocks():
    release = threading.Event()
    team = Team("t", [lambda work: release.wait()], checks=[], budget={"seconds": 0.2})
    result = team.run_sync("Go")
    release.set()
    assert (result.status, result.reason) == ("exhausted", "The budget of 0.2 seconds is spent.")


async def test_cancel_stops_the_call_and_is_final():
    stopped = asyncio.Event()

    async def slow(work):
        try:
            await asyncio.shield(ask(requests.Cancel(room=work.room)))
            await asyncio.Event().wait()
        finally:
            stopped.set()

    team = Team("t", [slow], checks=[])
    result = await team.run("Go")
    assert (result.status, stopped.is_set()) == ("cancelled", True)
    assert (await team.resume(result.room)).status == "cancelled"


async def test_an_interrupted_panel_is_resumed_without_asking_a_judge_twice(provider):
    yes = '{"reason": "Fine.", "outcome": "pass"}'
    provider.will("draft", yes, Answer(hang=True), yes)
    panel = checks.Judge(model=[provider.model(), provider.model()])
    team = Team("t", [Agent("a", model=provider.model())], checks=[panel])
    events = []
    running = asyncio.create_task(team.run("Go", on_event=events.append))
    await asyncio.to_thread(until, lambda: len(provider.requests) == 3)
    running.cancel()
    await asyncio.wait([running])

    result = await team.resume(events[0].room)
    assert (result.answer, result.usage.calls, len(provider.requests)) == ("draft", 4, 4)
    assert result.usage.estimate.calls == 1


def test_a_team_is_a_member_whose_usage_counts_in_the_outer_room():
    model = ScriptedModel(["no", "yes", "yes!"])
    inner = Team("inner", [Agent("a", model=model)], checks=[checks.Contains("yes")])
    result = Team("outer", [inner], checks=[checks.Contains("!")]).run_sync("Go")
    assert (result.answer, result.attempts, result.usage.calls) == ("yes!", 2, 3)
    assert "must contain '!'" in model.prompts[2]


async def test_the_same_key_gives_the_same_room():
    author = saying("x")
    team = Team("t", [author], checks=[])
    first = await team.run("Go", key="order-1")
    again = await team.run("Go", key="order-1")
    assert (again, len(author.seen)) == (first, 1)


def test_a_team_as_a_member_keeps_to_the_outer_rooms_dollars(provider):
    provider.will(*"abcdefgh")
    model = provider.model(price={"input": 1000, "output": 1000})
    inner = Team("inner", [Agent("a", model=model)], checks=[checks.Contains("z")], attempts=8)
    result = Team("outer", [inner], checks=[], budget={"usd": 0.2}).run_sync("Go")
    assert (result.status, result.usage.usd, len(provider.requests)) == ("exhausted", 0.24, 2)


def test_a_lone_skill_is_one_skill():
    assert moothall.agent(skills="sql", examples="Count")(len).card.skills == ("sql",)


def test_a_key_names_the_same_room_however_its_data_is_ordered():
    team = Team("t", [saying("x")], checks=[])
    orders = ({"a": 1, "b": 2}, {"b": 2, "a": 1})
    assert len({team.run_sync("Go", key="k", data=data).room for data in orders}) == 1


def test_the_constructor_takes_the_keys_of_a_team_file_with_their_defaults():
    parameters = dict(inspect.signature(Team).parameters)
    del parameters["name"], parameters["members"]
    assert parameters.keys() == TeamSpec.model_fields.keys() - {"name", "agents", "sample"}
    for name, parameter in parameters.items():
        if parameter.default not in (None, ()):
            assert parameter.default == TeamSpec.model_fields[name].default, name


def test_a_member_may_be_a_team_that_is_written_out_in_place():
    inner = {"agents": [saying("x")], "checks": []}
    result = Team("outer", {"inner": inner}, checks=[]).run_sync("Go")
    assert (result.answer, len(result.children)) == ("x", 1)
