"""A model is shown the asker's documents, or the room stops before it is called."""

import io
import threading

import openpyxl
import pytest
from pypdf import PdfWriter
from support.documents import SCAN, at, drawn, pdf, saved, word

from moothall import Agent, Artifact, Team
from moothall.formats.documents import extract
from moothall.testing import ScriptedModel

PAGE = Artifact.of("a.html", "<nav>Home</nav><p class='fee'>The fee is 4711.</p>")


def asked(file, redact=False, **agent):
    model = ScriptedModel(["a.html\n```html\n<p>Done</p>\n```"])
    team = Team("t", [Agent("a", model=model, **agent)], checks=[], redact=redact)
    return team.run_sync("Go", files=[file]), "".join(model.prompts)


def locked():
    writer = PdfWriter(io.BytesIO(pdf("Secret")))
    writer.encrypt("word")
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue()


@pytest.mark.parametrize("redact", [False, True])
def test_a_workbook_is_shown_with_its_title(redact):
    book = openpyxl.Workbook()
    for row in (["In thousands"], ["item", "units"], ["rye", 4711], ["oats", 2]):
        book.active.append(row)
    _, prompt = asked(Artifact.of("a.xlsx", saved(book)), redact)
    assert "4711" in prompt
    assert "In thousands" in prompt


def test_a_workbook_of_unsaved_formulas_is_left_to_an_agent_with_scripts():
    book = openpyxl.Workbook()
    book.active.append(["=1+1"])
    file = Artifact.of("a.xlsx", saved(book))
    assert asked(file, tools=[{"python": {"raw": True}}])[0].usage.calls == 1


def test_a_page_is_shown_as_its_content():
    _, prompt = asked(PAGE)
    assert "The fee is 4711." in prompt
    assert "Home" not in prompt


def test_a_page_is_shown_to_a_coder_as_its_source():
    _, prompt = asked(PAGE, writes="files")
    assert "class='fee'" in prompt


@pytest.mark.parametrize("tools", [[], ["knowledge"]])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", locked(), "a.pdf is locked with a password. Save it without one."),
        ("a.docx", word(""), "a.docx holds no text"),
        ("a.bin", b"\0\1\2", "a.bin cannot be shown"),
        ("a.rtf", rb"{\rtf1 10{\super 6}}", "a.rtf cannot be shown"),
    ],
    ids=["locked", "empty", "unknown", "rtf"],
)
def test_a_file_that_cannot_be_read_stops_the_room_unpaid(name, content, cause, tools):
    result, prompt = asked(Artifact.of(name, content), tools=tools)
    assert (result.status, result.usage.calls, prompt) == ("failed", 0, "")
    assert cause in result.reason


@pytest.mark.parametrize("tools", [[], ["knowledge"]])
def test_a_scan_stops_the_room_of_a_model_that_cannot_see(tools):
    model = {"name": "blind", "backend": ScriptedModel(["A guess"]), "takes": []}
    team = Team("t", [Agent("a", model=model, tools=tools)], checks=[])
    result = team.run_sync("Go", files=[Artifact.of("a.pdf", drawn(SCAN))])
    assert (result.status, result.usage.calls) == ("failed", 0)
    assert "a.pdf is a scan" in result.reason


PARTLY_SCANNED = Artifact.of("a.pdf", drawn(at(50, 700, "One"), SCAN, at(50, 700, "Three")))


def test_a_model_that_takes_pdfs_gets_a_partly_scanned_one():
    assert asked(PARTLY_SCANNED)[0].status == "delivered"


@pytest.mark.parametrize("tools", [[], ["knowledge"]])
@pytest.mark.parametrize(("takes", "redact"), [([], False), (["pdfs"], True)])
def test_one_scanned_page_that_the_model_would_miss_stops_the_room(takes, redact, tools):
    model = {"name": "m", "backend": ScriptedModel(["A guess"]), "takes": takes}
    team = Team("t", [Agent("a", model=model, tools=tools)], checks=[], redact=redact)
    result = team.run_sync("Go", files=[PARTLY_SCANNED])
    assert (result.status, result.usage.calls) == ("failed", 0)
    assert "has scanned pages (2)" in result.reason


async def test_an_attachment_is_parsed_once_off_the_event_loop(monkeypatch):
    threads = []
    parse = extract.file_text

    def parse_and_note_thread(name, content):
        threads.append(threading.current_thread())
        return parse(name, content)

    monkeypatch.setattr(extract, "file_text", parse_and_note_thread)
    model = ScriptedModel(["Done"])
    await Team("t", [Agent("a", model=model)], checks=[]).run("Go", files=[PAGE])
    assert "The fee is 4711." in model.prompts[0]
    assert len(threads) == 1
    assert threads[0] is not threading.current_thread()
