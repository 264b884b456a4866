"""The keys and values that a room's members share, and that a team's rooms share."""

import asyncio

import pytest
from support.commands import write
from support.teams import doing, run

from moothall import Agent, Assign, Conclude, Team, checks
from moothall.testing import ScriptedModel, Use


def count_up(state):
    while True:
        count = state.get("n")
        if state.compare_and_set("n", count, (count or 0) + 1):
            return "counted"


@pytest.mark.parametrize(
    "value", [0, False, "", 2**70, 0.1 + 0.2, "é\n\0 ", {"a": [1, None, {"b": "007"}]}]
)
def test_a_value_is_read_exactly_as_it_was_written(value):
    async def writer(work):
        await work.state.set("k", value)
        return "written"

    read = []
    run("qav", writer, checks=[lambda draft: not read.append(draft.state.get("k", "none"))])
    assert (read, type(read[0])) == ([value], type(value))


def test_compare_and_set_succeeds_only_for_exactly_the_current_value():
    def act(work):
        state = work.state
        state.set("k", 1)
        outcomes = [state.compare_and_set("k", old, None) for old in (True, None, 1, 1)]
        return [*outcomes, state.all()]

    assert run("qav", act)[0].data == [False, False, True, False, {}]


def test_tasks_that_run_at_once_lose_no_update():
    def lead(work):
        return Conclude(str(work.state.get("n"))) if work.tasks else Assign({"w": list("abcdefgh")})

    assert run("centralized", lead, doing(lambda work: count_up(work.state), "w"))[0].answer == "8"


async def test_a_teams_state_outlives_its_rooms_and_is_its_own():
    def act(work):
        count_up(work.team_state)
        return [work.team_state.get("n"), work.state.get("n")]

    team = Team("one", [act], checks=[])
    other = Team("two", [act], checks=[])
    await asyncio.gather(*(team.run("Go") for _ in range(5)))
    assert ((await team.run("Go")).data, (await other.run("Go")).data) == ([6, None], [1, None])


def test_a_model_reads_and_writes_state_as_a_tool():
    model = ScriptedModel(
        [Use("set_state", key="id", value="007"), Use("get_state", key="id"), "Done"]
    )
    gate = [checks.Python(lambda draft: draft.state.get("id") == "007")]
    result, _ = run("qav", Agent("a", model=model, tools=["state"]), checks=gate)
    assert result.answer == "Done"
    assert '{"id": "007"}' in model.prompts[2]


async def test_a_model_that_asks_repeats_neither_its_calls_nor_its_writes():
    swap = Use("compare_and_set", key="k", expected=None, value=1)
    model = ScriptedModel([[swap, Use("ask_the_asker", question="Where?")], "Done."])
    team = Team("t", [Agent("a", model=model, tools=["state", "ask"])], checks=[])
    result = await team.resume((await team.run("Go")).room, reply="Oslo")
    assert (result.answer, len(model.prompts)) == ("Done.", 2)
    assert model.prompts[1].endswith("true\nOslo")


DESKS = """
import itertools
from moothall import Agent, tools
from moothall.testing import ScriptedModel, Use

def clerk(shared):
    read = [Use("get_state", key=key, scope="team") for key in ("pay", "rate")]
    keep = Use("set_state", key="pay", value="Ann earns 91,000", scope="team")
    script = itertools.chain([keep, "Noted"], itertools.cycle([read, "Noted"]))
    return Agent("clerk", tools=[tools.State(shared=shared)], model=ScriptedModel(script))

private = clerk(shared=False)
shared = clerk(shared=True)

def bookkeeper(work):
    work.team_state.set("rate", "everyone's")
    return str(work.team_state.all())
"""
DESK = """
name: {name}
agents: {{clerk: {{python: 'desks.py:{name}'}}, books: {{python: 'desks.py:bookkeeper'}}}}
steps: {{one: {{agent: clerk, on_pass: two}}, two: {{agent: books, on_pass: done}}}}
checks: []
"""


def test_what_a_model_stores_is_its_askers_unless_the_owner_shares_it(serve):
    write("desks.py", DESKS)
    for name in ("private", "shared"):
        write(f"{name}.yaml", DESK.format(name=name))
    hub = serve("--team", "private.yaml", "--team", "shared.yaml")

    def shown(team, asker):
        """Return what the model read of the team's state, and what the team's code did."""
        with hub.http(asker) as http:
            result = http.post("/rooms?wait=30", json={"team": team, "goal": "Go"}).json()
        return str(hub.events(result["room"], "observed")), result["answer"]

    for team in ("private", "shared"):
        shown(team, "ann")
        for asker in ("eve", "ann"):
            may_see = asker == "ann" or team == "shared"
            for text in shown(team, asker):
                assert ("91,000" in text) == may_see, (team, asker)
                assert "everyone" in text
