import os

import pytest
from support.commands import write

from moothall import Artifact, MoothallError, Team, checks, tools
from moothall.config.records import read_records
from moothall.config.yaml_file import YamlFile
from moothall.errors import SetupError, suggest_name
from moothall.evals.cases.case import load_cases
from moothall.formats.text import decode, read_text
from moothall.parsing.code.layout import main_code, named_files
from moothall.teams.policy_file import load_policy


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


@pytest.mark.xfail(strict=True, reason="a lone sign fits several code pages, as docs/files.md says")
@pytest.mark.parametrize("text", ["Item,Price\nTea,£3.50\nMilk,£1.20\n", "id;°C\n" + "1;2\n" * 40])
def test_a_western_table_with_one_sign_among_its_figures_is_read(text):
    assert decode(text.encode("cp1252")) == text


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
    assert decode(b"") == ""


@pytest.mark.parametrize(
    "head",
    [
        "```python a/b.py",
        '```python title="a/b.py"',
        "```a/b.py",
        "**a/b.py**\n```python",
        "### File: `a/b.py`\n\n```",
    ],
)
def test_a_code_block_may_name_its_file(head):
    assert named_files(f"So:\n\n{head}\nx = 1\n```") == {"a/b.py": "x = 1\n"}


def test_a_name_that_leaves_the_folder_is_no_name():
    assert named_files("```python ../b.py\nx = 1\n```") == {}


def test_bare_code_keeps_the_fences_in_its_strings():
    code = 'def f():\n    return """\n```\nx\n```\n"""'
    assert main_code(code) == code


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60)
)
READERS = {
    "team": Team.load,
    "policy": load_policy,
    "cases": lambda path: load_cases(path, {}, None),
    "schema": checks.JsonSchema,
    "servers": tools.McpServers,
}


@pytest.mark.parametrize("text", [BOMB, MERGES, "a: &a [*a]"], ids=["list", "merge", "circle"])
@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_no_yaml_file_is_expanded_past_the_limit(read, text):
    with pytest.raises(MoothallError, match="expands to over 100000 values"):
        read(write("bomb.yaml", text))


@pytest.mark.parametrize("read", [*READERS.values(), Artifact.read, read_text])
def test_a_huge_file_is_refused_unread(read):
    os.truncate(huge := write("huge.yaml", ""), 10**12)
    with pytest.raises(MoothallError, match="yaml is over"):
        read(huge)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "- {goal: Add, expected: two}"),
        ("a.jsonl", '{"goal": "Add", "expected": "two"}'),
        ("a.csv", "goal,expected\nAdd,two"),
    ],
)
def test_a_file_that_was_copied_with_its_code_fence_reads_the_same(tmp_path, name, text):
    (path := tmp_path / name).write_text(f"```{path.suffix[1:]}\n{text}\n```\n")
    [record] = read_records(path, "cases", ("goal",))
    assert record.fields == {"goal": "Add", "expected": "two"}


def test_a_non_breaking_space_that_spoils_yaml_is_named(tmp_path):
    (path := tmp_path / "team.yaml").write_text("flow: qav\nname:\xa0x\nagents: {}\n", "utf-8")
    with pytest.raises(SetupError, match=r"team\.yaml:2: A space here is a non-breaking one"):
        YamlFile(path)


def test_a_name_in_capitals_gets_a_suggestion():
    assert suggest_name("NUMERIC", ["exact", "numeric"]) == "Did you mean 'numeric'?"
