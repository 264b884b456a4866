"""Every block of code in a delivered answer was run, or is marked as not run."""

import pytest
from support.teams import saying

from moothall import Agent, Artifact, Assign, Completion, Conclude, Team, checks
from moothall.parsing.code.blocks import NOT_RUN
from moothall.testing import ScriptedModel

RIGHT = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return a - b\n"
TESTS = checks.PythonTests(source="assert add(1, 2) == 3")


def block(code, tag="python"):
    return f"```{tag}\n{code.rstrip()}\n```\n"


HONEST = (
    f"First:\n{block('pip install nothing', 'sh')}Then:\n{block(RIGHT)}"
    f"Use it so:\n{block('print(add(int(input()), 2))')}It prints:\n{block('3', '')}"
)


def test_an_honest_reply_is_delivered_at_once_with_its_marks():
    result = Team("t", [saying(HONEST)], checks=[TESTS]).run_sync("Write add")
    assert (result.attempts, result.answer.count(NOT_RUN)) == (1, 3)
    assert len(result.verdicts[0].unseen) == 3


def test_nothing_is_marked_where_no_check_runs_code():
    result = Team("t", [saying(HONEST)], checks=[checks.Contains("add")]).run_sync("Write add")
    assert result.answer == HONEST


def test_a_wrong_final_version_is_rejected():
    reply = f"{block(RIGHT)}Final version:\n{block(WRONG + 'print(add(1, 2))')}"
    result = Team("t", [saying(reply)], checks=[TESTS], attempts=1).run_sync("Write add")
    assert result.status == "rejected"
    assert "the last was tested" in result.verdicts[0].suggestion


@pytest.mark.parametrize("text", [block(WRONG), f"Final version:\n{WRONG}"])
@pytest.mark.parametrize("copy", ["notes.md", "notes.c"])
def test_text_cannot_show_another_version_than_the_file_that_comes_with_it(text, copy):
    files = {"add.py": RIGHT, copy: text, "other.txt": WRONG}
    draft = Completion(text, artifacts=tuple(map(Artifact.of, files, files.values())))
    result = Team("t", [saying(draft)], checks=[TESTS], attempts=1).run_sync("Go")
    assert "one final version" in result.verdicts[0].reason


def test_an_answer_that_is_also_saved_as_a_file_is_still_read_for_its_code():
    author = Agent("a", saves="answer.md", model=ScriptedModel([HONEST]))
    assert Team("t", [author], checks=[TESTS]).run_sync("Go").attempts == 1


def test_an_agent_that_writes_python_delivers_just_what_ran():
    model = ScriptedModel([f"Yours:\n{block(WRONG)}Mended:\n{HONEST}"])
    result = Team("t", [Agent("a", writes="python")], model=model, checks=[TESTS]).run_sync("Go")
    assert result.answer == RIGHT.strip()
    assert result.artifacts[0].content.decode() == RIGHT


def test_a_result_that_a_lead_puts_forward_has_its_marks():
    def lead(work):
        return Conclude() if work.tasks else Assign({"coder": "Write add"})

    team = Team("t", [lead, saying(HONEST, name="coder")], flow="autonomous", checks=[TESTS])
    result = team.run_sync("Add")
    assert result.answer.count(NOT_RUN) == 3
