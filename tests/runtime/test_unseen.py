"""No answer rests silently on a part of a file."""

import io

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from support.commands import moothall, write
from support.teams import saying

from moothall import Agent, Artifact, Completion, Team, checks, tools
from moothall.testing import ScriptedModel, Use

PASS = {"reason": "Fine.", "outcome": "pass"}
ORDERS = "id,status\n" + "".join(f"{n},paid\n" for n in range(4000))
LONG = Artifact.of("orders.csv", ORDERS)
ANYTHING = checks.Regex(".")


def narrow(*replies):
    return {"name": "narrow", "backend": ScriptedModel(replies), "context": 4096}


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"files": [LONG]}, "orders.csv is too long"),
        ({"inputs": {"orders": ORDERS}}, "orders is too long"),
        ({"data": ORDERS.split()}, "data is too long"),
        ({"files": [Artifact.of("orders.bin", b"\0\1\2")]}, "orders.bin cannot be shown"),
    ],
)
def test_an_author_that_would_see_only_part_is_not_called(given, says):
    team = Team("t", [Agent("a", model=narrow("None is overdue."))], checks=[ANYTHING])
    result = team.run_sync("Is any order overdue?", **given)
    assert result.status == "failed"
    assert result.usage.calls == 0
    assert says in result.reason


def test_a_judge_that_would_see_only_part_gives_no_verdict():
    team = Team("t", [saying("None is overdue.")], checks=[checks.Judge(model=narrow(PASS))])
    result = team.run_sync("Is any order overdue?", files=[LONG])
    assert result.status == "inconclusive"
    assert result.usage.calls == 0
    assert "orders.csv is too long" in result.reason


def test_a_file_that_fits_leaves_nothing_unseen():
    team = Team("t", [Agent("a")], model=narrow("None.", PASS))
    result = team.run_sync("Is any overdue?", files=[Artifact.of("orders.csv", ORDERS[:500])])
    assert result.status == "delivered"
    assert result.unseen == []


@pytest.mark.parametrize("nested", [False, True])
def test_a_file_that_was_queried_is_delivered_on_with_what_went_unseen(nested):
    query = Use("sql", query="SELECT count(*) FROM orders WHERE status != 'paid'")
    author = Agent("a", model=narrow(query, "None is overdue."), tools=[tools.Sql()])
    member = Team("inner", [author], checks=[]) if nested else author
    team = Team("t", [member], checks=[checks.Judge(model=narrow(PASS))])
    result = team.run_sync("Is any order overdue?", files=[LONG])
    by_author = f"{'inner: ' if nested else ''}a: orders.csv, except through sql"
    assert result.unseen == [by_author, "judge: a part of orders.csv"]
    assert result.receipt.unseen == (by_author,)
    assert result.receipt.verdicts[0].unseen == ("a part of orders.csv",)


def test_only_the_delivered_attempt_counts():
    query = Use("sql", query="SELECT count(*) FROM orders")
    author = Agent("a", model=narrow("Some.", query, "4000"), tools=[tools.Sql()])
    result = Team("t", [author], checks=[checks.Regex(r"\d")]).run_sync("Count", files=[LONG])
    assert result.unseen == ["a: orders.csv, except through sql"]


def test_a_file_that_no_tool_opened_is_unseen():
    author = Agent("a", model=narrow("None."), tools=[tools.Sql()])
    assert Team("t", [author], checks=[ANYTHING]).run_sync("Any?", files=[LONG]).unseen == [
        "a: orders.csv"
    ]


@pytest.mark.parametrize(
    ("start", "unseen"),
    [(8000, []), (9000, ["a: a part of what report gave"])],
)
def test_a_long_result_is_unseen_until_it_is_read_to_its_end(start, unseen):
    def report() -> str:
        """The report."""
        return "word " * 2400

    script = ScriptedModel([Use("report"), Use("read_more", outcome=1, start=start), "Words."])
    team = Team("t", [Agent("a", model=script, tools=[report])], checks=[ANYTHING])
    assert team.run_sync("Sum it up").unseen == unseen


def test_a_file_of_the_draft_that_the_judge_cannot_read_is_unseen():
    draft = Completion("Here.", artifacts=(Artifact.of("model.bin", b"\0\1"),))
    team = Team("t", [saying(draft)], checks=[checks.Judge(model=ScriptedModel([PASS]))])
    assert team.run_sync("Train").unseen == ["judge: model.bin"]


def test_a_file_that_a_validating_team_cannot_read_is_unseen():
    draft = Completion("Here.", artifacts=(Artifact.of("model.bin", b"\0\1"),))
    critics = Team("critics", [Agent("a", model=ScriptedModel([PASS]))], checks=[])
    result = Team("t", [saying(draft)], checks=[checks.Agent(critics)]).run_sync("Train")
    assert result.status == "delivered"
    assert result.unseen == ["critics: draft/model.bin"]


def test_the_terminal_and_verify_say_what_went_unseen(provider):
    provider.will("```python\nx = 1\n```")
    write("orders.csv", ORDERS)
    model = f"{{name: m, base_url: {provider.url}, context: 4096}}"
    team = "agents: {a: {writes: python}}\nchecks: [command: python -m py_compile solution.py]"
    write("team.yaml", f"model: {model}\n{team}")
    ran = moothall("run", "team.yaml", "Parse it", "--file", "orders.csv", "--out", "out")
    assert "not seen by a: a part of orders.csv" in ran.stderr
    assert "Not seen by a: a part of orders.csv" in moothall("verify", "out/receipt.json").stdout


def test_a_conversation_that_was_summarised_is_unseen():
    talkers = [saying(f"{word} " * 500, name=word) for word in ("alpha", "beta", "gamma")]
    members = [*talkers, Agent("a", model=narrow(*["Notes."] * 5))]
    order = {"alpha": "beta", "beta": "gamma", "gamma": "a", "a": "done"}
    steps = {name: {"agent": name, "on_pass": following} for name, following in order.items()}
    result = Team("t", members, steps=steps, checks=[ANYTHING]).run_sync("Go")
    assert result.unseen == ["a: the earlier conversation, except in a summary"]


@pytest.mark.parametrize("redact", [False, True])
def test_a_documents_footnotes_are_read_and_its_pictures_are_unseen(redact):
    document = docx.Document()
    saved = io.BytesIO()
    document.add_paragraph("The fee is fixed.")
    word = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    reference = f"<w:footnoteReference xmlns:w='{word}' w:id='2'/>"
    document.paragraphs[0].add_run().element.append(parse_xml(reference))
    note = "<w:footnote w:id='2'><w:p><w:r><w:t>Until May.</w:t></w:r></w:p></w:footnote>"
    notes = f"<w:footnotes xmlns:w='{word}'>{note}</w:footnotes>".encode()
    for name, content, kind in (
        ("footnotes.xml", notes, RELATIONSHIP_TYPE.FOOTNOTES),
        ("media/scan.bin", b"\0", RELATIONSHIP_TYPE.IMAGE),
    ):
        part = Part(PackURI(f"/word/{name}"), "application/xml", content, document.part.package)
        document.part.relate_to(part, kind)
    document.save(saved)
    model = ScriptedModel(["Yes."])
    team = Team("t", [Agent("a")], model=model, checks=[ANYTHING], redact=redact)
    [note] = team.run_sync("Fixed?", files=[Artifact.of("terms.docx", saved.getvalue())]).unseen
    assert note.startswith("a: the pictures in terms.docx")
    assert "Until May." in model.prompts[0]


CODE = "```python\ndef overdue():\n    return []\n```"
CONCLUDE = {"move": "conclude", "text": "None is overdue."}
QUERY = Use("sql", query="SELECT count(*) FROM orders WHERE status != 'paid'")


@pytest.mark.parametrize(
    "options",
    [{"writes": "python"}, {"writes": "files"}, {"strategy": "chain_of_thought"}],
    ids=str,
)
def test_a_coder_or_a_thinker_is_not_called_on_part_of_a_file(options):
    team = Team("t", [Agent("a", model=narrow(CODE, CODE), **options)], checks=[ANYTHING])
    result = team.run_sync("Is any order overdue?", files=[LONG])
    assert result.status == "failed"
    assert result.usage.calls == 0
    assert "orders.csv is too long" in result.reason


def test_code_that_tests_run_may_be_written_from_part_of_a_file():
    tests = checks.PythonTests(source="assert overdue() == []")
    team = Team("t", [Agent("a", model=narrow(CODE), writes="python")], checks=[tests])
    result = team.run_sync("Write overdue()", files=[LONG])
    assert result.status == "delivered"
    assert result.unseen == ["a: a part of orders.csv"]


def test_a_script_can_read_a_long_file_that_is_no_table():
    count = Use("python", code="print(open('orders.log').read().count('overdue'))")
    author = Agent("a", model=narrow(count, "None."), tools=[tools.Python()])
    files = [Artifact.of("orders.log", ORDERS)]
    assert Team("t", [author], checks=[ANYTHING]).run_sync("Any?", files=files).answer == "None."


@pytest.mark.parametrize("flow", ["autonomous", "centralized"])
def test_a_speaker_cannot_conclude_from_part_of_a_file(flow):
    members = [Agent(name, model=narrow(CONCLUDE)) for name in "ab"]
    result = Team("t", members, flow=flow, checks=[ANYTHING]).run_sync("Any?", files=[LONG])
    assert result.status == "failed"
    assert result.answer is None
    assert "orders.csv is too long" in result.reason


def test_a_lead_can_conclude_from_what_a_member_has_queried():
    assign = {"move": "assign", "tasks": [{"to": "b", "text": "Count the overdue."}]}
    members = [
        Agent("a", model=narrow(assign, CONCLUDE)),
        Agent("b", model=narrow(QUERY, "0"), tools=[tools.Sql()]),
    ]
    team = Team("t", members, flow="centralized", checks=[ANYTHING])
    result = team.run_sync("Any?", files=[LONG])
    assert result.answer == "None is overdue."
    assert "a: a part of orders.csv" in result.unseen
