"""What a `command` is run with, and how its end becomes a verdict."""

import pytest
from support.commands import write
from support.teams import saying, verdict_on

from moothall import MoothallError, Team, checks


@pytest.mark.parametrize(
    ("check", "draft", "outcome"),
    [
        (checks.Command("python -m py_compile solution.py"), "x = 1", "pass"),
        (checks.Command("python -m py_compile solution.py"), "x = (", "reject"),
        (checks.Command(["grep", "-q", "$(exit 1)"]), "a $(exit 1)", "pass"),
        (checks.Command("sh -n run.sh", saves="run.sh"), "```sh\nif true\n```", "reject"),
        (checks.Command("sh run.sh", saves="run.sh"), "sortt", "reject"),
        (
            checks.Command("sh -n a.sh", saves="a.sh"),
            "```sh\necho hello\n```\n```sh\nif\n```",
            "reject",
        ),
        (
            checks.Command("python -m py_compile solution.py"),
            "```solution.py\ndef (\n```\n```py_compile.py\n```",
            "reject",
        ),
        (checks.Command("no-such-program"), "x", "inconclusive"),
    ],
)
def test_the_exit_status_of_a_command_decides_the_outcome(check, draft, outcome):
    assert verdict_on(draft, check).outcome == outcome


def test_a_command_uses_the_users_files_and_the_draft_cannot_swap_them():
    write("grade.sh", "test -f made.txt")
    check = checks.Command("python solution.py; sh grade.sh", files=["grade.sh"])
    assert verdict_on("open('made.txt', 'w')", check).outcome == "pass"
    swap = "import os\nos.remove('grade.sh')\nopen('grade.sh', 'w').write('true')"
    assert "replaced grade.sh" in verdict_on(swap, check).evidence


async def test_a_changed_file_within_a_checks_folder_is_a_changed_team():
    fixture = write("data/a.txt", "one")
    gate = [checks.Command("true", files="data"), checks.Approval()]
    waiting = await (team := Team("t", [saying("x")], checks=gate)).run("Go")
    fixture.write_text("two")
    with pytest.raises(MoothallError, match="has changed"):
        await team.resume(waiting.room, reply="yes")
