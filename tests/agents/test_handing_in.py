"""What an author is told about handing in, and that nobody is sent a draft twice."""

import pytest
from support.teams import doing, run, saying
from support.workspaces import accepts, committed, patch_of, writer

from moothall import Agent, Artifact, Assign, Completion, Conclude, Task, Team, Work, checks, tools
from moothall.testing import ScriptedModel, Use

PASS = {"reason": "Fine.", "outcome": "pass"}
CODE = "def unique_name(number):\n    return number + 1\n"
FILE = f"inc.py\n```python\n{CODE}```"
CALC = "def add(a, b):\n    return a - b\n\n\ndef one():\n    return 1\n"
MENDED = f"src/calc.py\n```python\n{CALC.replace('-', '+')}```"


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"writes": "files"}, "its path on the line above"),
        ({"writes": "python"}, "solution.py"),
        ({"saves": "letter.md"}, "saved as the file letter.md"),
    ],
)
@pytest.mark.parametrize("flow", ["qav", "autonomous"])
def test_an_author_is_told_how_its_reply_becomes_files(flow, options, told):
    model = ScriptedModel([{"move": "conclude", "text": "x"}])
    run(flow, Agent("a", model=model, **options))
    assert told in model.prompts[0]


def test_a_reply_in_the_form_of_the_example_becomes_that_file():
    model = ScriptedModel([lambda prompt: prompt.partition("like this:")[2]])
    result, _ = run("qav", Agent("a", model=model, writes="files"))
    assert [file.name for file in result.artifacts] == ["folder/name.py"]


WAYS = [
    ({"saves": "inc.txt"}, CODE),
    ({"writes": "python"}, f"Here:\n```python\n{CODE}```"),
    ({"writes": "files"}, FILE),
]


@pytest.mark.parametrize(("options", "reply"), WAYS)
@pytest.mark.parametrize("form", ["judge", "team"])
def test_a_judge_is_sent_a_draft_once(options, reply, form):
    judge = ScriptedModel([PASS])
    critics = Team("critics", [Agent("critic", model=judge)], checks=[])
    check = checks.Judge(model=judge) if form == "judge" else checks.Agent(critics)
    run("qav", Agent("a", model=ScriptedModel([reply]), **options), checks=[check])
    assert judge.prompts[0].count("unique_name") == 1


def test_a_judge_is_sent_a_file_that_is_only_a_part_of_the_text():
    draft = Completion(
        "Never write rm -rf / anywhere.", artifacts=(Artifact.of("a.sh", "rm -rf /"),)
    )
    judge = ScriptedModel([PASS])
    run("qav", doing(lambda work: draft, "a"), checks=[checks.Judge(model=judge)])
    assert "The file a.sh:\nrm -rf /" in judge.prompts[0]


def lead_of(member):
    def lead(work):
        return Conclude() if work.tasks else Assign({member: Task("Do your part")})

    return doing(lead, "lead")


def test_a_judge_is_sent_a_tasks_result_once_when_it_is_put_forward():
    judge = ScriptedModel([PASS])
    coder = Agent("coder", model=ScriptedModel([FILE]))
    run("centralized", lead_of("coder"), coder, checks=[checks.Judge(model=judge)])
    assert judge.prompts[0].count("unique_name") == 1


@pytest.mark.parametrize(("options", "reply"), WAYS)
@pytest.mark.parametrize("instruction", ["", "Polish it."])
@pytest.mark.parametrize("first", ["write", "split"])
def test_a_later_step_is_sent_a_draft_once(options, reply, instruction, first):
    later = ScriptedModel(["Done"])
    polish = {"agent": "b", "instruction": instruction, "on_pass": "done"}
    steps = {"write": {"agent": "a", "on_pass": "polish"}, "polish": polish}
    if first == "split":
        split = {"parallel": ["write", "other"], "on_pass": "polish"}
        steps = {"split": split, "write": {"agent": "a"}, "other": {"agent": "c"}, "polish": polish}
    author = Agent("a", model=ScriptedModel([reply]), **options)
    run("graph", author, Agent("b", model=later), saying("-", name="c"), steps=steps)
    assert later.prompts[0].count("unique_name") == 1


@pytest.mark.parametrize(("options", "reply"), WAYS)
@pytest.mark.parametrize("nested", [False, True])
def test_in_a_follow_up_a_tasks_worker_and_the_judge_see_the_conversation_once(
    options, reply, nested
):
    model = ScriptedModel([reply, "Shorter."])
    judge = ScriptedModel([PASS] * 2)
    coder = Agent("coder", model=model, **options)
    member = Team("coder", [coder], checks=[]) if nested else coder
    gate = [checks.Judge(model=judge)]
    team = Team("t", [lead_of("coder"), member], flow="centralized", checks=gate)
    team.run_sync("Shorten it", after=team.run_sync("FIRST-GOAL").room)
    for prompt in (model.prompts[1], judge.prompts[1]):
        assert "FIRST-GOAL" in prompt
        assert prompt.count("unique_name") == 1


@pytest.fixture
def folder():
    return committed("repo", {"src/calc.py": CALC, "test_calc.py": "def test_nothing(): ...\n"})


def change(folder, agent, gate=(accepts,)):
    return Team("t", [agent], checks=list(gate)).run_sync("Mend calc", workspace=folder)


def test_a_plain_agent_edits_its_copy_and_its_account_overwrites_nothing(folder):
    edit = Use("write", path="src/calc.py", text=CALC.replace("-", "+"))
    model = ScriptedModel([edit, "Mended:\n\nsrc/calc.py\n```python\nreturn a + b  # so\n```"])
    judge = ScriptedModel([PASS])
    result = change(folder, Agent("a", model=model, writes="python"), [checks.Judge(model=judge)])
    assert patch_of(result).count(b"\n+") == 2  # the header, and the one line
    assert "short account" in model.prompts[0]
    assert "existing tests" in model.prompts[0]
    assert "changes.patch" not in model.prompts[1]
    assert judge.prompts[0].count("def add") == judge.prompts[0].count("+    return a + b") == 1


def test_a_change_that_a_model_with_tools_only_proposes_replaces_no_file(folder):
    model = ScriptedModel([Use("ls"), "src/calc.py\n```python\nreturn a + b\n```"])
    assert change(folder, Agent("a", model=model)).artifacts == []


def test_an_answer_that_quotes_the_project_changes_nothing(folder):
    quotes = "calc.py\n```python\nreturn a - b\n```\n\nsrc/calc.py\n```python\ndef one():\n```"
    assert change(folder, Agent("a", model=ScriptedModel([quotes]))).artifacts == []


@pytest.mark.parametrize("small", [False, True])
def test_a_model_can_hand_in_whole_files(folder, small):
    script = ScriptedModel([MENDED])
    result = change(folder, Agent("a", model={"name": "m", "backend": script, "small": small}))
    assert b"+    return a + b" in patch_of(result)
    assert (CALC in script.prompts[0]) == small


def test_a_whole_file_that_only_mends_the_indentation_is_no_quotation():
    wrong = "def total(xs):\n    for x in xs:\n        t += x\n        return t\n"
    right = wrong.replace("        return", "    return")
    script = ScriptedModel([f"calc.py\n```python\n{right}```"])
    agent = Agent("a", model={"name": "m", "backend": script, "small": True})
    assert b"+    return t" in patch_of(change(committed("repo", {"calc.py": wrong}), agent))


def test_a_file_with_a_fence_can_be_handed_in_as_it_was_shown():
    def mend(prompt):
        shown = prompt[prompt.index("README.md\n`") :].partition("\n\n")[0]
        return shown.replace("Teh", "The")

    folder = committed("repo", {"README.md": "Teh use:\n```\ncalc\n```\nEnd\n"})
    agent = Agent("a", model={"name": "m", "backend": ScriptedModel([mend]), "small": True})
    assert patch_of(change(folder, agent)).count(b"\n-") == 2  # the header, and the one line


def test_an_edit_by_a_tool_of_ones_own_outlasts_a_pause(folder):
    def append(work: Work, text: str) -> None:
        with (work.workspace / "notes").open("a") as notes:
            notes.write(text)

    calls = [Use("append", text="1"), Use("append", text="2"), Use("ask_the_asker", question="?")]
    model = ScriptedModel([calls, Use("append", text="3"), "Done"])
    team = Team("t", [Agent("a", model=model, tools=[append, tools.Ask()])], checks=[accepts])
    result = team.run_sync("Go", workspace=folder, on_question=lambda question: "Yes")
    assert b"\n+123\n" in patch_of(result)


def test_a_voter_sees_each_rivals_patch(folder):
    model = ScriptedModel(["I change nothing.", {"best": "1"}])
    rivals = [writer({"new": f"TEXT-{name}"}, name) for name in "ab"]
    members = [*rivals, Agent("c", model=model)]
    Team("t", members, flow="competitive", pick="vote", checks=[accepts]).run_sync(
        "Go", workspace=folder
    )
    assert [model.prompts[1].count(f"+TEXT-{name}") for name in "ab"] == [1, 1]
