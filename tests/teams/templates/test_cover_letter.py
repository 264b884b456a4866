"""The `cover-letter` template, with a scripted model that first gets it wrong."""

import io
import json
from pathlib import Path

import docx
import pytest
from support.commands import moothall
from support.documents import pdf

from moothall import Artifact, MoothallError, Team
from moothall.teams.catalogue import copy_template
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


LETTER = """Dear hiring team,

I solved about 40 requests a week at a library help desk, and I would like to do so by the harbour.

I wrote 25 help articles there and built SQL reports, which is the work that your posting describes.

Sincerely,
Sample Applicant"""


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
        (LETTER.replace("25 help articles", "replies to customers' questions"), "from the posting"),
        (LETTER.replace("there", "for my PhD"), "no doctorate"),
        (LETTER.replace("Sample Applicant", "Someone Else"), "Sign with"),
        (LETTER.replace("hiring team", "Dr Nobody"), "no such person"),
    ],
)
def test_a_cover_letter_is_held_to_the_posting_and_the_cv(wrong, reason):
    result = run("cover-letter", [wrong, LETTER, PASS])
    assert result.answer == LETTER
    assert reason in reasons(result)[0]


@pytest.mark.parametrize(
    ("sentence", "passes"),
    [
        ("I wrote help articles and can answer your customers' technical questions.", True),
        ("I noticed that you run the booking system for 12 ferry routes.", True),
        ("I am excited to answer customers' technical questions.", True),
        ("I've answered customers' technical questions.", False),
        ("I also answered customers' technical questions.", False),
    ],
)
def test_the_postings_duties_may_be_named_but_not_claimed_as_experience(sentence, passes):
    letter = LETTER.replace("I wrote 25", f"{sentence} I wrote 25")
    result = run("cover-letter", [letter, PASS] if passes else [letter, LETTER, PASS])
    assert bool(reasons(result)) != passes


def test_the_years_that_a_posting_asks_for_are_not_the_applicants():
    wrong = LETTER.replace("I wrote", "I have nine years of experience. I wrote")
    result = run("cover-letter", [wrong, LETTER, PASS], {"posting": "Nine years of experience."})
    assert "is not in the CV" in reasons(result)[0]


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
    document = docx.Document()
    saved = io.BytesIO()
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
