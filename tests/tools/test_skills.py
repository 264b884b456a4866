"""Agent Skills: what is found, what a model is shown, and what it cannot reach."""

from pathlib import Path

import pytest
from support.commands import write
from support.teams import run, using

from moothall import Agent, Team, tools
from moothall.errors import SetupError
from moothall.testing import ScriptedModel, Use
from moothall.tools.skills.catalogue import find_skills


def skill(folder, description="Fills forms", body="BODY"):
    return write(f"{folder}/SKILL.md", f"---\ndescription: {description}\n---\n{body}\n").parent


def test_a_model_sees_the_descriptions_and_reads_the_rest_when_it_needs_it():
    skill("skills/pdf", body="BODY " + "word " * 4000 + "END")
    skill("skills/office/mail", "Writes mail", "OTHER")
    write("skills/pdf/references/forms.md", "FORMS")
    file = write("t.yaml", "agents: {a: {skills: [forms], tools: [{skills: skills}]}}\nchecks: []")
    more = Use("read_skill", name="pdf", file="./references/forms.md")
    model = ScriptedModel([Use("read_skill", name="pdf"), more, "Done"])
    assert Team.load(file, model=model).run_sync("Go").unseen == []
    first, second, third = model.prompts
    assert "- mail: Writes mail\n- pdf: Fills forms" in first
    assert "BODY" not in first
    assert second.endswith("END\n\nThe skill's other files, for `file`: references/forms.md")
    assert third.endswith("FORMS")
    assert "OTHER" not in third


@pytest.mark.parametrize(
    "written",
    [
        "description: Use when: é is issue #1",
        'description: "Use when: é is issue #1"  # a remark',
        "description: 'Use when: é\n  is issue #1'",
        "description: >-\n  Use when: é\n  is issue #1\nlicense: MIT",
        "description: |\n\tUse when: é\n\tis issue #1",
        "description:\n  Use when: é is\n  issue #1\n# a remark\nmetadata:\n  description: No",
        "allowed-tools: [Bash(git:*)\ndescription: Use when: é is issue #1  ",
    ],
)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_front_matter_is_read_as_people_save_it(written, encoding, end):
    text = f"---\nname: 007\n{written}\n--- \nOne\n---\nTwo\n"
    write("s/SKILL.md", "").write_bytes(text.replace("\n", end).encode(encoding))
    [found] = find_skills([Path("s")]).values()
    assert (found.name, found.description) == ("007", "Use when: é is issue #1")
    assert found.instructions == "One\n---\nTwo"


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("SKILL.md", "# Forms", "SKILL.md has no front matter"),
        ("SKILL.md", "---\nname: a\ndescription: b", "SKILL.md has no front matter"),
        ("SKILL.md", "---\nname: a\n---\nText", "SKILL.md has no `description`"),
        ("README.md", "", "holds no SKILL.md"),
    ],
)
def test_a_skill_that_cannot_be_used_is_named_before_a_room_opens(name, text, complaint):
    write(f"skills/a/{name}", text)
    with pytest.raises(SetupError, match=complaint):
        run("qav", Agent("a", model=ScriptedModel([]), tools=[tools.Skills("skills")]))


def test_of_two_skills_with_one_name_the_first_counts(caplog):
    skills = find_skills([skill("project/pdf", "Ours"), skill("user/pdf", "Theirs")])
    assert skills["pdf"].description == "Ours"
    assert "hides the one in" in caplog.text


def test_nothing_outside_the_folders_can_be_read(caplog):
    secret = write("secret.txt", "SECRET").resolve()
    folder = skill("skills/pdf")
    write("skills/pdf/.env", "SECRET")
    (folder / "link").symlink_to(secret)
    (folder / "hidden").symlink_to(".env")
    (folder / "up").symlink_to(secret.parent)
    Path("skills/linked").symlink_to(skill("elsewhere", body="SECRET").resolve())
    files = ["../../secret.txt", str(secret), "link", "hidden", "up/secret.txt", ".env"]
    calls = [Use("read_skill", name="pdf", file=file) for file in files]
    calls += [Use("read_skill", name=name) for name in ("linked", "elsewhere", "../elsewhere")]
    seen, _ = using(tools.Skills("skills"), calls)
    assert [(each.failed, "SECRET" in each.text) for each in seen] == [(True, False)] * 9
    assert "linked is left out" in caplog.text
