"""Bytes become the text that was saved."""

import re

import pytest
from support.documents import UNCLEAR

from moothall import Agent, Artifact, Team, checks, tools
from moothall.config.records import read_records
from moothall.errors import SetupError
from moothall.formats.chunks import split_document
from moothall.formats.decoding import decode_artifact, decode_strictly, read_text
from moothall.formats.documents.extract import file_text
from moothall.formats.tables.reader import read_tables
from moothall.privacy.files import redact_file
from moothall.protocol.work.content import Completion
from moothall.testing import ScriptedModel

LONG_TABLE = "id,name\n" + "1234,Smith\n" * 3000
CAUSE = r"a\.\w+ is unclear: line \d+ may hold '.' or '.'\. Save it as UTF-8\."


def decode(content, **options):
    return decode_strictly("a.txt", content, **options)


def assert_read_or_refused(text, encoding):
    try:
        outcome = decode(text.encode(encoding))
    except SetupError as refusal:
        outcome = str(refusal)
    assert outcome == text or re.search(CAUSE, outcome), outcome[:80]


@pytest.mark.parametrize(
    "text", ["a", "ab", "é", "naïve café €5\n", "名前: 値\n", "Привет, мир", "😀"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_comes_back_as_it_was_written(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("text", ["café", "name: Größe – “x”\n"])
def test_windows_text_is_read(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("品名,数量,産地\n林檎,30,青森\n蜜柑,25,愛媛\n", "cp932"),
        ("姓名,城市\n张伟,北京\n王芳,上海\n", "gbk"),
        ("이름,도시\n김민수,서울\n이영희,부산\n", "cp949"),
        ("Товар;Цена\nМолоко;80\n", "cp1251"),
        ("Item,Price\nTea,3.50 €\nMilk,1.20 €\n", "cp1252"),
        ("Imię;Miasto\nŁukasz;Łódź\nMałgorzata;Kraków\n", "cp1250"),
        ("Adı;Şehir\nAyşe;İstanbul\nÇağrı;Muğla\n", "cp1254"),
        ("Vardas;Miestas\nŽydrūnas;Šiauliai\nEglė;Panevėžys\n", "cp1257"),
        ("Name,Age\nMaría Peña,31\nHélène Blanc,40\nSøren Berg,28\n", "cp1252"),
        ("品名,番号\n高橋の林檎,①\n蜜柑,②\n", "cp932"),
        ("\x1b[31mfailed\x1b[0m\n", "ascii"),
        ("\x1b[31m✗ failed\x1b[0m\n", "utf-8"),
        ('<meta charset="windows-1251">Возврат', "utf-8"),
    ],
)
def test_a_short_file_is_read_in_its_own_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("rows", [2, 40])
@pytest.mark.parametrize("sign", ["£", "€", "¥", "±", "½", " m²", " m³"])
def test_a_western_table_with_one_sign_among_its_figures_is_never_misread(sign, rows):
    for text in ("Item,Price\n" + f"Tea,3.50{sign}\n" * rows, f"id;{sign}\n" + "1;2\n" * rows):
        assert_read_or_refused(text, "cp1252")


def test_a_western_name_far_into_a_table_is_read():
    text = f"{LONG_TABLE}5,Peña\n"
    assert decode(text.encode("cp1252")) == text


@pytest.mark.xfail(strict=True, reason="chardet is sure of another reading, as docs/files.md says")
@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Item,Heat\nTea,90°C\nMilk,60°C\n", "cp1252"), (f"{LONG_TABLE}5,Москва\n", "cp1251")],
    ids=["a unit", "a late word"],
)
def test_a_table_with_next_to_no_words_in_its_encoding_is_never_misread(text, encoding):
    assert_read_or_refused(text, encoding)


@pytest.mark.parametrize("delimiter", [",", ", ", "\t"])
def test_words_that_fit_several_encodings_do_not_turn_a_sign_into_a_letter(delimiter):
    text = "item|city|price\nTea|Köln|£3.50\nCafé au lait|Málaga|£1.20\n".replace("|", delimiter)
    assert_read_or_refused(text, "cp1252")


def test_a_close_call_is_refused_with_its_line_and_both_readings():
    with pytest.raises(SetupError, match="line 2 may hold 'č' or 'è'"):
        decode(UNCLEAR)


@pytest.mark.parametrize(
    "read",
    [
        read_text,
        Team.load,
        lambda path: read_records(path, "cases"),
        lambda path: read_tables(path.name, UNCLEAR),
        lambda path: file_text(path.name, UNCLEAR),
        lambda path: file_text("a.html", UNCLEAR),
        lambda path: split_document(path.name, UNCLEAR),
        lambda path: tools.Files(path.parent).read_file(path.name),
        lambda path: redact_file(Artifact.read(path), lambda text, _: text),
    ],
)
def test_every_reader_names_an_unclear_encoding(read, tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes(UNCLEAR)
    with pytest.raises(SetupError, match=CAUSE):
        read(path)


@pytest.mark.parametrize("redact", [False, True])
@pytest.mark.parametrize("tool", [[], ["sql"]])
def test_an_attachment_with_an_unclear_encoding_is_refused_unpaid(redact, tool):
    model = ScriptedModel(["Done"])
    team = Team("t", [Agent("a", model=model, tools=tool)], checks=[], redact=redact)
    with pytest.raises(SetupError, match=CAUSE):
        team.run_sync("Go", files=[Artifact.of("a.csv", UNCLEAR)])
    assert not model.prompts


def test_a_members_file_with_an_unclear_encoding_is_searched_but_not_shown():
    file = Artifact.of("a.csv", UNCLEAR)
    assert decode_artifact(file) is None
    banned = checks.Regex(r"(?s)\A(?!.*name,age)")
    team = Team("t", [lambda work: Completion("Done", artifacts=(file,))], checks=[banned])
    assert team.run_sync("Go").status == "rejected"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Возврат", "windows-1251"), ("Zażółć gęślą", "iso-8859-2"), ("Dvořák", "windows-1250")],
)
def test_a_page_is_read_as_it_declares(text, encoding):
    page = f'<meta charset="{encoding}"><p>{text}'
    assert decode(page.encode(encoding), is_page=True) == page


def test_utf_16_without_a_mark_is_read():
    assert decode("name: team\nflow: qav\n".encode("utf-16-le")) == "name: team\nflow: qav\n"


def test_binary_is_not_text():
    assert decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0") is None


def test_an_empty_file_is_empty_text():
    assert decode(b"") == ""
