"""Flows that a team writes as `steps`: their edges, branches, loops and diagrams."""

import threading

import pytest
from support.commands import write
from support.teams import doing, hanging, run, saying

from moothall import Artifact, Completion, Decline, MoothallError, Say, Team, checks


def tag(name):
    return doing(lambda work: f"{name}({work.prompt})", name)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [("good", "passed(good)"), ("bad", "rejected(Go)"), (OSError("down"), "errored(Go)")],
)
def test_pass_reject_and_error_each_take_their_own_edge(reply, answer):
    ends = {name: {"agent": name, "on_pass": "done"} for name in ("passed", "rejected", "errored")}
    edges = {"on_pass": "passed", "on_reject": "rejected", "on_error": "errored"}
    steps = {"try": {"agent": "author", "checks": [checks.Contains("good")], **edges}, **ends}
    agents = {name: tag(name) for name in ends}
    assert run(None, saying(reply), *agents.values(), steps=steps)[0].answer == answer
    told = "".join(work.feedback for agent in agents.values() for work in agent.seen)
    assert ("must contain" in told) == (reply == "bad")
    assert ("down" in told) == ("errored" in answer)


def test_a_rejection_leads_back_to_an_earlier_step_with_its_own_prompt_and_the_reason():
    writer = saying("draft", "better draft", name="writer")
    steps = {
        "write": {"agent": "writer", "on_pass": "polish"},
        "polish": {"agent": "polish", "on_pass": "done", "on_reject": "write"},
    }
    result, _ = run("graph", writer, tag("polish"), steps=steps, checks=[checks.Contains("better")])
    assert result.answer == "polish(better draft)"
    assert (writer.seen[1].prompt, writer.seen[1].attempt) == ("Go", 2)


def test_a_speaker_chooses_among_the_allowed_next_steps_only():
    router = saying(Say("it", to="secret"), Say("it", to="Tech"), name="router")
    steps = {
        "route": {"agent": "router", "next": ["bills", "tech"]},
        "bills": {"agent": "a", "on_pass": "secret"},
        "tech": {"agent": "b", "on_pass": "done"},
        "secret": {"agent": "b", "on_pass": "done"},
    }
    assert run("graph", router, tag("a"), tag("b"), steps=steps)[0].answer == "b(it)"
    assert "secret cannot speak next" in router.seen[1].feedback


PARALLEL = {
    "fan": {"parallel": ["left", "right"], "on_pass": "merge"},
    "left": {"agent": "a", "on_pass": "further"},
    "further": {"agent": "c", "on_pass": "merge"},
    "right": {"agent": "b"},
    "merge": {"agent": "m", "on_pass": "done"},
}


def test_branches_run_at_once_and_join_once_with_all_their_results_and_files():
    both = threading.Barrier(2, timeout=20)
    a = doing(lambda work: (both.wait(), "a")[1], "a")
    b = doing(
        lambda work: (both.wait(), Completion("b", artifacts=[Artifact.of("f", "x")]))[1], "b"
    )
    merge = saying("merged", name="m")
    assert run("graph", a, b, tag("c"), merge, steps=PARALLEL)[0].answer == "merged"
    [work] = merge.seen
    assert (work.data, work.artifacts[0].content) == ({"left": "c(a)", "right": "b"}, b"x")


def test_a_failed_branch_takes_the_splits_error_edge_and_stops_the_others():
    slow = hanging("a")
    broken = doing(lambda work: slow.started.wait(20) and 1 / 0, "b")
    steps = PARALLEL | {"fan": PARALLEL["fan"] | {"on_error": "merge"}}
    merge = doing(lambda work: work.feedback, "m")
    result, _ = run("graph", slow, broken, tag("c"), merge, steps=steps)
    assert "ZeroDivisionError" in result.answer
    assert slow.stopped


async def test_without_an_error_edge_a_resume_repeats_only_the_branch_that_failed():
    a = tag("a")
    b = saying(*[OSError("down")] * 3, "b", name="b")
    team = Team("t", [a, b, tag("c"), tag("m")], steps=PARALLEL, checks=[])
    failed = await team.run("Go")
    assert (failed.status, failed.reason) == ("failed", "b failed. OSError: down")
    assert (await team.resume(failed.room)).answer == "m(c(a(Go))\n\nb)"
    assert len({work.key for work in a.seen}) == 1


def test_a_loop_is_bounded():
    steps = {"spin": {"agent": "author", "next": "spin", "on_pass": "done", "max_visits": 3}}
    result, log = run("graph", saying("again"), steps=steps)
    assert (result.status, len(log.speakers)) == ("exhausted", 3)
    assert result.reason == "The step spin has had its 3 visits."


def test_a_loop_through_a_parallel_step_is_bounded():
    broken = saying(Decline("No."))
    steps = {
        "fan": {"parallel": "try", "on_pass": "end", "on_error": "fan", "max_visits": 2},
        "try": {"agent": "author"},
        "end": {"agent": "author", "on_pass": "done"},
    }
    result, _ = run("graph", broken, steps=steps)
    assert (result.status, result.limit, len(broken.seen)) == ("exhausted", "max_visits", 2)


def test_a_rejection_after_an_error_ends_the_room_as_rejected():
    steps = {
        "one": {"agent": "author", "on_pass": "done", "on_error": "two"},
        "two": {"agent": "b", "on_pass": "done", "on_reject": "failed"},
    }
    result, _ = run(
        "graph", saying(Decline()), tag("b"), steps=steps, checks=[checks.Contains("z")]
    )
    assert result.status == "rejected"


def test_the_effects_of_the_rival_that_is_picked_count():
    pick = {"parallel": "try", "pick": "first", "requires": {"key": "k"}, "on_pass": "done"}
    setter = doing(lambda work: str(work.state.set("k", 1)), "a")
    assert run("graph", setter, steps={"pick": pick, "try": {"agent": "a"}})[0].answer == "True"


def test_a_diagram_leads_a_tasks_result_back_to_its_assigner():
    diagram = Team("t", [tag("a")], flow="autonomous").mermaid()
    assert "s1 -->|result| s0" in diagram
    assert "s1 -->|pass| done" not in diagram


def test_an_agent_that_only_says_that_it_has_finished_has_not():
    def act(work):
        if work.attempt == 3:
            work.state.set("total", 7)
        return Completion("Saved.", artifacts=[Artifact.of("sum.txt", "7")] * (work.attempt > 1))

    agent = doing(act, "a")
    requires = {"artifact": "sum.txt", "key": "total"}
    result, _ = run(
        "graph", agent, steps={"s": {"agent": "a", "requires": requires, "on_pass": "done"}}
    )
    assert (result.answer, result.attempts) == ("Saved.", 3)
    assert "sum.txt" in agent.seen[1].feedback
    assert "total" in agent.seen[2].feedback


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ("one: {agent: z, on_pass: done}", ":3: No agent that speaks is named 'z'"),
        ("one: {agent: a, on_pass: tow}\n  two: {agent: a, on_pass: done}", ":3: .*mean 'two'"),
        ("one: {agent: a, on_pass: done}\n  two: {agent: a, on_pass: done}", ":4: Nothing leads"),
        ("one: {agent: a}", ":3: The step one has no exit"),
        ("one: {agent: a, on_pass: two}\n  two: {agent: a, on_pass: one}", ":3: No path leads"),
        ("one: {agent: a, on_pass: done, on_reject: done}", ":3: Only `on_pass` can lead"),
        ("one: {agent: a, on_pas: done}", ":3: .*mean 'on_pass'"),
        ("one: {agent: a, on_pass: [x, y]}", "with `parallel`"),
        ("one: a", "with keys such as agent"),
        ("one: {on_pass: done}", "either an `agent` or `parallel`"),
        ("done: {agent: a, on_pass: done}", "another name"),
        ("one: {parallel: two, on_pass: done}\n  two: {agent: a}", "merge the branches"),
        (
            "one: {parallel: two, on_pass: end}\n  two: {agent: a, on_reject: one}\n"
            "  end: {agent: a, on_pass: done}",
            "both within the branches",
        ),
        ("one: {agent: a, on_pass: done, checks: [agent: a]}", "No agent that speaks"),
    ],
)
def test_loading_finds_what_is_wrong_with_a_graph(steps, complaint):
    with pytest.raises(MoothallError, match=complaint):
        Team.load(write("t.yaml", f"agents: {{a: Writes}}\nsteps:\n  {steps}\n"))


def test_a_diagram_has_every_edge_of_the_table_and_keeps_names_as_text():
    name = 'x"] --> y["<b>'
    steps = {name: {"agent": "a", "on_pass": "end", "on_error": "end"}}
    steps["end"] = {"agent": "a", "on_pass": "done", "on_reject": "failed"}
    assert Team("t", [tag("a")], steps=steps).mermaid().split("\n    ") == [
        "flowchart TD",
        "goal((goal)) --> s0",
        's0["x#34;#93; --#62; y#91;#34;#60;b#62;<br/>a"]',
        's1["end<br/>a"]',
        "s0 -->|pass| s1",
        "s0 -.->|reject| s0",
        "s0 -.->|error| s1",
        "s1 -->|pass| done",
        "s1 -.->|reject| failed",
        "done(((done)))",
        "failed(((failed)))",
    ]
