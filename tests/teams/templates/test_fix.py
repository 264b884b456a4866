"""The `fix` template, with a model that uses its tools and with a small one."""

import subprocess
from pathlib import Path

from support.commands import moothall, write

from moothall import Team
from moothall.teams.catalogue import copy_template
from moothall.testing import ScriptedModel, Use

FUNCTION = """\
```python
def parse_duration(text):
    return sum(int(n) * SECONDS[unit] for n, unit in re.findall(r"(\\d+)([hms])", text)){}
```"""


def run_sample(model):
    team = Team.load(copy_template("fix", Path("team")), model=model)
    sample = team.loaded.spec.sample
    return team.run_sync(sample.goal, inputs=sample.inputs, workspace=sample.workspace)


def patched(result):
    write("changes.patch", result.artifacts[0].content.decode())
    subprocess.run(["git", "apply", "../../changes.patch"], cwd="team/sample", check=True)
    return Path("team/sample/durations.py").read_text()


def test_a_model_is_told_what_fails_and_mends_it_after_a_rejection():
    model = ScriptedModel(
        [
            Use("edit", path="durations.py", old="total = int", new="total -= int"),
            "Done.",
            Use("edit", path="durations.py", old="-=", new="+="),
            "The total was overwritten.",
        ]
    )
    result = run_sample(model)
    assert (result.status, result.attempts) == ("delivered", 2), result.reason
    assert "test_several_units" in model.prompts[0]
    assert "`test` is the command for the tests" in model.prompts[0]
    assert "durations.py\ntest_durations.py" in model.prompts[0]
    assert "total += int" in patched(result)
    [fixed] = result.receipt.verdicts[0].ran.fixed
    assert fixed.endswith("test_several_units")


def test_a_small_model_rewrites_the_function_and_never_hands_in_the_same_change_twice():
    wrong = FUNCTION.format(" + 1")
    model = ScriptedModel(["Add.", wrong, "Add.", wrong, "Sum them.", FUNCTION.format("")])
    result = run_sample({"name": "small", "backend": model, "small": True})
    assert (result.status, result.attempts) == ("delivered", 2), result.reason
    assert "total = int(number)" in model.prompts[4]
    assert "AssertionError" in model.prompts[0]
    assert '"""Return the total number of seconds."""\n    return sum(' in patched(result)
    assert "except for parse_duration in durations.py" in result.unseen[0]


def test_without_a_workspace_it_says_how_to_give_one():
    ended = moothall("run", "fix", "Mend it", "-i", "test=pytest")
    assert ended.returncode
    assert "--workspace DIR" in ended.stderr
