"""Exact edits: what they keep, and what their errors say."""

# ruff: noqa: E501

import codecs
import random

import pytest

from moothall.tools.workspace.text_file import TextFile

SOURCE = """\
def area(width, height):
    return width * height


def perimeter(width, height):
\tdouble = 2
\treturn double * (width + height)
"""
RUSSIAN = "# Здесь считается площадь прямоугольника по его ширине и высоте\nx = 1\n"


def edited(content, old, new):
    file = TextFile.decode(content)
    return file.replace([file.text.index(old)], old, new)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\n"),
        (b"a\rb\r", "b", "b\nc", b"a\rb\rc\r"),
        (b"a\nb\r\nc\n", "b", "b\nx", b"a\nb\r\nx\r\nc\n"),
        (b"a\nb\r\nc\nd\r\n", "a\nb\nc\nd\n", "b\nC\nd\n", b"b\r\nC\nd\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (codecs.BOM_UTF8 + b"a\n", "a", "é", codecs.BOM_UTF8 + "é\n".encode()),
        ("a\r\nb".encode("utf-16"), "b", "é\n", "a\r\né\r\n".encode("utf-16")),
        (b"# coding: latin-1\nx\n", "x", "é", b"# coding: latin-1\n\xe9\n"),
        (
            RUSSIAN.encode("cp1251"),
            "ширине",
            "длине",
            RUSSIAN.replace("шири", "дли").encode("cp1251"),
        ),
        ("é ü ñ ".encode() * 9 + b"\xff a", " a", " b", "é ü ñ ".encode() * 9 + b"\xff b"),
        (b"a\x0cb\xe2\x80\xa8c\n", "c", "d", b"a\x0cb\xe2\x80\xa8d\n"),
    ],
)
def test_an_edit_keeps_line_ends_and_encodings(before, old, new, after):
    assert edited(before, old, new) == after


def test_an_edit_within_a_line_changes_no_other_byte_of_any_file():
    chance = random.Random(1)
    pieces = [b"\n", b"\r\n", b"\r", b"word ", b"\t", "é".encode(), b"\xe9", b"\x81"]
    for _ in range(200):
        head, tail = (b"".join(chance.choices(pieces, k=chance.randrange(9))) for _ in "ab")
        assert edited(head + b" OLD " + tail, "OLD", "NEW") == head + b" NEW " + tail


def test_a_character_that_the_encoding_lacks_is_refused():
    with pytest.raises(ValueError, match="is in latin-1, which has no '→'"):
        edited(b"# coding: latin-1\nx = '\xe9'\n", "x", "→")


def test_edits_and_writes_keep_the_executable_bit_and_the_line_ends(actions_on):
    actions = actions_on({"run.sh": b"a\r\nb\r\na\r\n"})
    file = actions.tree.copy.path / "run.sh"
    file.chmod(0o755)
    assert "in 2 places" in actions.edit("run.sh", "a\n", "x\ny\n", everywhere=True)
    assert file.read_bytes() == b"x\r\ny\r\nb\r\nx\r\ny\r\n"
    actions.write("run.sh", "c\n")
    assert file.read_bytes() == b"c\r\n"
    assert file.stat().st_mode & 0o111


def test_a_good_edit_shows_the_lines_around_it(actions_on):
    actions = actions_on({"a.txt": "".join(f"line {n}.\n" for n in range(1, 30))})
    shown = actions.edit("a.txt", "line 9.", "nine\nand a half").split("\n")
    assert shown[1] == "6\tline 6."
    assert shown[4:6] == ["9\tnine", "10\tand a half"]
    assert shown[-1] == "13\tline 12."


def test_an_edit_that_misses_says_how_to_mend_it_and_changes_nothing(actions_on):
    actions = actions_on({"src/shapes.py": SOURCE, "aaa.txt": "aaa"})
    misses = {
        ("src/shapes.py", "    double = 2", "x"): r"only in whitespace. The file has tabs(?s:.*)\n6\t\tdouble = 2$",
        ("src/shapes.py", "2\t    return width * height", "x"): "has line numbers",
        ("src/shapes.py", "def perimeter(w, height):\n\tdouble = 3", "x"): r"closest(?s:.*)\n5\tdef perimeter",
        ("src/shapes.py", "return width + height", "return width * height"): "made already",
        ("src/shapes.py", "import os", "x"): "No lines there are like it",
        ("src/shapes.py", "(width, height)", "x"): r"2 times(?s:.*)\n1\tdef area.*\n5\tdef perimeter",
        ("aaa.txt", "aa", "x"): "2 times",
        ("src/shapes.py", "area", "area"): "are the same",
        ("src/shapes.py", "", "x"): "is empty",
        ("shapes.py", "area", "x"): "Did you mean src/shapes.py",
        ("src/shape.py", "area", "x"): "Did you mean src/shapes.py",
        ("src", "area", "x"): "is a folder",
    }  # fmt: skip
    for arguments, advice in misses.items():
        with pytest.raises(ValueError, match=advice):
            actions.edit(*arguments)
    assert actions.tree.copy.diff() == b""


def test_only_a_syntax_error_that_is_new_is_noted(actions_on):
    actions = actions_on({"a.py": "x = 1\ny = 2\n", "a.txt": "y = 2\n"})
    assert "syntax error at line 2" in actions.edit("a.py", "2", "(2")
    assert "syntax" not in actions.edit("a.py", "1", "3")
    assert "syntax" not in actions.edit("a.txt", "2", "(2")
    assert "syntax error at line 1" in actions.write("new/b.py", "def f(:\n")


def test_writing_an_ignored_file_says_that_it_will_not_be_handed_in(actions_on):
    actions = actions_on({".gitignore": "build/\n"})
    assert "no part of your change" in actions.write("build/a.txt", "a")
    assert actions.write("src/a.txt", "a\nb\n") == "Wrote src/a.txt (2 lines)."
