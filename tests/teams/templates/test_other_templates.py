"""Each template as it ships, with a scripted model that first gets it wrong."""

import io
import json
from pathlib import Path

import docx
import pytest
from support.commands import moothall, write
from support.documents import pdf
from support.machine import needs

from moothall import Artifact, MoothallError, Team
from moothall.sandbox.isolation import why_unavailable
from moothall.teams.catalogue import copy_template, list_templates
from moothall.testing import ScriptedModel

PASS = {"reason": "Fine.", "outcome": "pass"}
LETTER = """Dear hiring team,

I solved about 40 requests a week at a library help desk, and I would like to do so by the harbour.

I wrote 25 help articles there and built SQL reports, which is the work that your posting describes.

Sincerely,
Sample Applicant"""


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


def test_the_sample_runs_from_the_command_line(provider, monkeypatch):
    provider.will(LETTER, json.dumps(PASS))
    monkeypatch.setenv("OPENAI_BASE_URL", provider.model()["base_url"])
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    moothall("run", "cover-letter", "--sample", "--model", "openai-chat:m", "--out", "out")
    assert Path("out/cover-letter.md").read_text() == f"{LETTER}\n"


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        (LETTER.replace("harbour", "sea"), '"harbour"'),
        (f"Here is the letter:\n\n{LETTER}", "no remarks"),
        (f"{LETTER}\n\nI hope this helps.", "no remarks"),
        (LETTER.replace("a library", "[Employer]"), "placeholder"),
        (LETTER.replace("25", "250"), "250 is not in the CV"),
        (LETTER.replace("25 help articles", "for 12 years"), "12 is not in the CV"),
        (LETTER.replace("there", "for my PhD"), "no doctorate"),
        (LETTER.replace("Sample Applicant", "Someone Else"), "Sign with"),
        (LETTER.replace("hiring team", "Dr Nobody"), "no such person"),
    ],
)
def test_a_cover_letter_is_held_to_the_posting_and_the_cv(wrong, reason):
    result = run("cover-letter", [wrong, LETTER, PASS])
    assert (result.answer, reason in reasons(result)[0]) == (LETTER, True)


@pytest.mark.parametrize(
    ("posting", "passes"),
    [
        ('Please do not use "help desk".', False),
        ('Avoid “synergy”. Never use "To whom it may concern".', True),
        ("Include the words 'harbour' and 'pineapple'.", False),
        ("In your letter, quote the reference AB-12.", False),
        ('We use a "you build it" approach. Duties include ISO-27001.', True),
        ('Use the subject line "Ahoy".', True),
    ],
)
def test_only_what_a_posting_asks_of_the_letter_is_required(posting, passes):
    result = run("cover-letter", [LETTER, PASS], {"posting": posting}, budget={"turns": 1})
    assert (result.answer == LETTER) == passes


def test_true_claims_pass_however_they_are_spelt():
    cv = "CV\nJ o s e\u0301  A p p l i c a n t\n40, 25\n2022 to 2026\nMaster of Science"
    letter = "1 March 2027\n\n" + LETTER.replace("Sincerely,\nSample", "Best wishes,\nJosé")
    letter = letter.replace("there", "in 4 years, with my master's degree,")
    assert run("cover-letter", [letter, PASS], {"cv": cv}).answer == letter


def word_file():
    document, saved = docx.Document(), io.BytesIO()
    document.sections[0].header.paragraphs[0].text = "Sample Applicant"
    document.add_paragraph("Solved 40 requests a week")
    document.add_table(1, 1).cell(0, 0).text = "Wrote 25 articles"
    document.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "cv",
    [
        lambda: Artifact.of("cv.docx", word_file()),
        lambda: Artifact.of("CV.PDF", pdf("Sample Applicant", "40 requests", "25 articles")),
        lambda: Artifact.of("cv.txt", pdf("Sample Applicant 40 25")),
    ],
)
def test_a_cv_may_be_a_word_or_pdf_file(cv):
    assert run("cover-letter", [LETTER, PASS], {"cv": cv()}).answer == LETTER


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf(), "holds no text"),
        (pdf("x")[:60], "cannot be read"),
        (b"\0\1\2", "is not"),
        (b" \n", "is empty"),
        (b"{\\rtf1 x}", "is RTF"),
    ],
)
def test_a_document_that_cannot_be_read_is_named_before_anything_is_spent(content, cause):
    with pytest.raises(MoothallError, match=f"cv.txt {cause}"):
        run("cover-letter", [], {"cv": Artifact.of("cv.txt", content)})


def test_a_word_file_that_no_input_declares_is_read_too():
    model = ScriptedModel(["Read."])
    Team("t", {"a": "Reads"}, model=model, checks=[]).run_sync(
        "Go", files=[Artifact.of("cv.docx", word_file())]
    )
    assert "Wrote 25 articles" in model.prompts[0]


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
    assert (result.artifacts[0].name, len(result.children)) == ("paper.md", 1)
    assert [line for line in result.answer.splitlines() if line.startswith("##")] == [
        *("## Introduction", "## Findings", "## Discussion")
    ]
    assert (sorted(reasons(result)), "999" in result.answer or "free" in result.answer) == (
        ["Not said.", "The figure 999 MW is not in the sources. Remove it."],
        False,
    )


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
    assert ("needs a <title>" in untitled, "Link to menu.html" in unlinked) == (True, True)
    assert "There is no logo.png" in model.prompts[3]
    assert "GET /menu.html 200" in result.verdicts[-2].evidence
    assert "<p>Rye" in model.prompts[-1]


def test_the_robots_simulator_refuses_impossible_plans():
    def plan(*moves):
        moves = [dict(zip(("arm", "cube", "to"), move, strict=True)) for move in moves]
        return {"move": "conclude", "text": json.dumps({"moves": moves})}

    handover = ("left", "red", 3), ("right", "blue", 2), ("right", "red", 4)
    plans = [plan(("left", "red", 4)), plan(handover[0], handover[2]), plan(), plan(*handover)]
    result = run("robots", [{"move": "say", "text": "I see red"}, *plans])
    assert len(result.data["moves"]) == 3
    assert [reason[-25:] for reason in reasons(result)] == [
        "each panel 4 to move red.",
        "ssible: panel 4 is taken.",
        " panel 1, off its target.",
    ]


def script(code):
    return f"```python\n{code}\n```"


def test_maths_delivers_once_a_draft_matches_any_script_of_a_checker_that_never_saw_one():
    author, checker = (
        ["print(300 + 36)", "print(oops)", "print(14 * 24 - 31)"],
        ["1 / 0", "print(305.0)"],
    )
    replies = [author[0], *checker, *author[1:]]
    model = ScriptedModel(map(script, replies))
    result = Team.load("maths", model=model).run_sync("How many rolls?")
    assert (result.attempts, result.assurance) == (2, ["judged"])
    assert result.answer == f"{script(author[2])}\n\nThe answer is 305."
    assert (len(set(model.prompts)), "305" in reasons(result)[0]) == (1, False)


def test_a_checker_whose_scripts_all_fail_writes_new_ones_and_then_passes_nothing():
    model = ScriptedModel(map(script, ["print(0.1 + 0.2)", *["oops"] * 6]))
    result = Team.load("maths", model=model).run_sync("How much?")
    assert (result.status, result.usage.calls) == ("inconclusive", 7)
    assert result.drafts[0].text.endswith("The answer is 0.3.")


def consulted(goal, reading):
    model = ScriptedModel([reading])
    team = Team.load("consult", model={"name": "small", "backend": model, "small": True})
    result = team.run_sync(goal)
    return result, model.prompts[0].rpartition("Answer: no\n")[2]


def test_small_members_follow_names_and_the_model_reads_only_what_they_found():
    goal = "Who is the keeper of the lighthouse that the tender Petrel supplies?"
    result, shown = consulted(goal, "Petrel supplies Skerrow.\nAnswer: Northern Lights Trust")
    assert result.answer == "Northern Lights Trust [invented_lighthouses.md#1]"
    headings = [line.split(":")[0] for line in shown.splitlines() if line]
    assert headings == ["invented ships / Petrel", "invented lighthouses / Skerrow", "Question"]
    assert set(result.usage_by) == {"work"}


def test_small_members_search_for_a_question_that_names_nothing():
    result, shown = consulted("which one is a hostel now?", "Torsay")
    assert (result.answer, "went dark" in shown) == ("Torsay [invented_lighthouses.md#3]", True)


def test_a_small_model_is_not_asked_when_nothing_was_found():
    model = {"name": "small", "backend": ScriptedModel(["A guess"]), "small": True}
    result = Team.load("consult", model=model).run_sync("xylophone")
    assert (result.status, result.usage.calls) == ("rejected", 0)


def test_a_follow_up_is_looked_up_afresh():
    model = {"name": "small", "backend": ScriptedModel(["Skerrow", "Torsay"]), "small": True}
    team = Team.load("consult", model=model)
    first = team.run_sync("What does the tender Petrel supply?")
    second = team.run_sync("which one is a hostel now?", after=first.room)
    assert second.answer == "Torsay [invented_lighthouses.md#3]"


def test_many_members_with_files_of_one_name_are_all_heard():
    copy_template("consult", Path("mine"))
    held = [
        "Petrel\nIt supplies Skerrow.",
        "Oak\nA tree.",
        "Elm\nA tree.",
        "Skerrow\nUna keeps it.",
    ]
    agents = {}
    for name, text in zip("abcd", held, strict=True):
        write(f"mine/{name}/notes.md", f"# {text}")
        agents[name] = {"strategy": "method.py:consult", "tools": [{"knowledge": name}]}
    head = Path("mine/team.yaml").read_text().partition("agents:")[0]
    write("mine/team.yaml", f"{head}agents: {json.dumps(agents)}\nchecks: [grounded]")
    model = ScriptedModel(["Una"])
    team = Team.load("mine/team.yaml", model={"name": "small", "backend": model, "small": True})
    assert team.run_sync("Who keeps what Petrel supplies?").answer == "Una [notes.md#1]"
    assert "Una keeps it." in model.prompts[0]


def test_advice_is_divided_put_together_and_judged():
    tasks = [{"to": "planner", "text": "Plan"}, {"to": "sceptic", "text": "Doubt"}]
    moves = {"move": "assign", "tasks": tasks}, {"move": "conclude", "text": "Both"}
    result = run("advise", [moves[0], "A part", "A part", moves[1], PASS])
    assert (result.answer, len(result.tasks), result.assurance) == ("Both", 2, ["judged"])


def test_a_small_coder_repairs_once_and_then_starts_afresh():
    model = ScriptedModel([f"def f(): return {n}" for n in range(7)])
    team = Team.load("code", model={"name": "small", "backend": model, "small": True})
    assert team.run_sync("Write f", inputs={"tests": "assert f() == 6"}).attempts == 7
    assert [number for number, text in enumerate(model.prompts, 1) if "rejected" in text] == [2, 7]
