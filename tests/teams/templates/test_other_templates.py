"""The templates that need only a test or two, each with a model that first gets it wrong."""

from pathlib import Path

import pytest
from support.machine import needs

from moothall import Agent, Team
from moothall.sandbox.isolation import why_unavailable
from moothall.teams.catalogue import copy_template, list_templates
from moothall.testing import ScriptedModel

PASS = {"reason": "Fine.", "outcome": "pass"}


def run(template, replies, inputs=None, **options):
    team = Team.load(copy_template(template, Path(template)), model=ScriptedModel(replies))
    sample = team.loaded.spec.sample
    return team.run_sync(
        options.pop("goal", sample.goal), inputs=sample.inputs | (inputs or {}), **options
    )


def reasons(result):
    return [draft.feedback for draft in result.drafts if draft.status == "rejected"]


@pytest.mark.parametrize("template", list_templates())
def test_every_template_has_a_sample_and_can_be_drawn(template):
    team = Team.load(template)
    assert team.loaded.spec.sample.goal or team.loaded.spec.goal
    assert "|pass| done" in team.mermaid()


def test_a_paper_is_researched_in_a_child_room_and_merged_from_checked_sections():
    invented = iter(["It makes 999 MW.", "Tidal power is free. " * 6])

    def write(prompt):
        if "Draft:" in prompt:
            return {"reason": "Not said.", "outcome": "reject" if "free" in prompt else "pass"}
        request = prompt.rpartition("Write the ")[2][:12]
        return (
            next(invented, f"{request} " + "is 240 MW. " * 9) if "80 words" in prompt else "A note"
        )

    result = run("paper", [write] * 11)
    assert result.artifacts[0].name == "paper.md"
    assert len(result.children) == 1
    assert [line for line in result.answer.splitlines() if line.startswith("##")] == [
        "## Introduction",
        "## Findings",
        "## Discussion",
    ]
    assert sorted(reasons(result)) == [
        "Not said.",
        "The figure 999 MW is not in the sources. Remove it.",
    ]
    assert "999" not in result.answer
    assert "free" not in result.answer


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_a_website_is_built_in_steps_and_probed_in_the_sandbox(sandbox):
    needs(why_unavailable(sandbox))
    file = copy_template("website", Path("site"))
    file.write_text(f"{file.read_text()}sandbox: {sandbox}\n")
    menu = "```html menu.html\n{}<p>Rye\n```"
    index = "```html index.html\n<title>Bakery</title>Hello {}\n```"
    replies = [
        *(
            index.format('<img src="logo.png">'),
            menu.format(""),
            menu.format("<title>Menu</title>"),
        ),
        *(index.format(""), index.format('<a href="menu.html">Menu</a>')),
    ]
    model = ScriptedModel([*replies, PASS])
    result = Team.load(file, model=model).run_sync("A bakery, with menu.html")
    assert sorted(file.name for file in result.artifacts) == ["index.html", "menu.html"]
    untitled, unlinked = reasons(result)
    assert "needs a <title>" in untitled
    assert "Link to menu.html" in unlinked
    assert "There is no logo.png" in model.prompts[3]
    assert "GET /menu.html 200" in result.verdicts[-2].evidence
    assert "<p>Rye" in model.prompts[-1]


def run_robots(*, left_reaches=(1, 2, 3), **cubes):
    """Run the sample with arms that repeat what they see, and a planner that understands this."""
    understood = {
        "left_reaches": left_reaches,
        "right_reaches": [2, 3, 4],
        "cubes": [{"colour": name, "is_on": on, "target": to} for name, (on, to) in cubes.items()],
    }

    def reply(prompt):
        if "Give the arguments for find_moves" in prompt:
            assert "The red cube is on panel 1" in prompt
            assert "The blue cube is on panel 4" in prompt
            return understood
        if "Which tool do you need now?" in prompt:
            return {"thought": "", "tool": "look", "arguments": {}}
        return " ".join(line for line in prompt.splitlines() if "panel" in line)

    return run("robots", [reply] * 40)


def test_the_robots_planner_finds_a_handover_from_what_the_arms_tell():
    moves = run_robots(red=(1, 4), blue=(4, 2)).data["moves"]
    assert [tuple(move.values()) for move in moves] == [
        ("left", "red", 3),
        ("right", "blue", 2),
        ("right", "red", 4),
    ]


@pytest.mark.parametrize(
    ("understood", "reason"),
    [
        ({"red": (1, 4), "left_reaches": [1, 4]}, "left cannot reach panel 4 to move red."),
        ({"red": (1, 4)}, "Move 2 is impossible: panel 4 is taken."),
        ({"red": (1, 3), "blue": (4, 2)}, "The red cube ends on panel 3, off its target."),
    ],
)
def test_the_robots_simulator_refuses_a_plan_for_a_table_that_was_misunderstood(understood, reason):
    result = run_robots(**understood)
    assert result.status == "rejected"
    assert reasons(result)[0].endswith(reason)


def test_the_robots_planner_delivers_nothing_if_no_moves_sort_the_cubes_as_it_understood_them():
    result = run_robots(red=(1, 9))
    assert (result.status, result.answer) == ("rejected", None)
    assert result.drafts[-1].text.endswith("Compare them with what the arms have said.")


def script(code):
    return f"```python\n{code}\n```"


def test_maths_delivers_a_script_whose_result_two_solutions_in_words_come_to():
    author = ["print(300 + 36)", "print(oops)", "print(14 * 24 - 31)"]
    first, *others = map(script, author)
    model = ScriptedModel([first, *["336 - 31 = 305. The answer is 305."] * 2, *others])
    result = Team.load("maths", model=model).run_sync("How many rolls?")
    assert (result.attempts, result.assurance) == (2, ["agreed"])
    assert result.answer == f"{script(author[2])}\n\nThe answer is 305."
    assert "305" not in reasons(result)[0]


def test_maths_gives_up_when_no_script_runs():
    model = ScriptedModel([script(f"print(missing_{number})") for number in range(20)])
    result = Team.load("maths", model=model).run_sync("How many rolls?")
    assert (result.status, len(model.prompts)) == ("failed", 6)


def test_advice_is_divided_put_together_and_judged():
    tasks = [{"to": "planner", "text": "Plan"}, {"to": "sceptic", "text": "Doubt"}]
    moves = {"move": "assign", "tasks": tasks}, {"move": "conclude", "text": "Both"}
    result = run("advise", [moves[0], "A part", "A part", moves[1], PASS])
    assert result.answer == "Both"
    assert len(result.tasks) == 2
    assert result.assurance == ["judged"]


def test_a_small_coder_repairs_once_and_then_starts_afresh():
    drafts = [f"def f(): return {n}" for n in range(7)]
    model = ScriptedModel([*drafts, "f()", drafts[-1], drafts[-1]])
    team = Team.load("code", model={"name": "small", "backend": model, "small": True})
    assert team.run_sync("Write f", inputs={"tests": "assert f() == 6"}).attempts == 7
    assert [number for number, text in enumerate(model.prompts, 1) if "rejected" in text] == [2, 7]


def test_a_profile_is_drafted_from_one_line():
    drafted = {
        "description": "Finds the flaws in a tax plan",
        "skills": ["tax"],
        "instructions": "You are a sceptical tax lawyer.",
    }
    model = ScriptedModel([{"description": "?"}, drafted, {"reason": "Fits.", "outcome": "pass"}])
    result = Team.load("profile", model=model).run_sync("A sceptical tax lawyer")
    assert Agent("lawyer", **result.data).card.search_text == "Finds the flaws in a tax plan tax"
