import pytest

from moothall.reading.code import main_code, named_files
from moothall.reading.text import decode


@pytest.mark.parametrize(
    "text", ["a", "ab", "é", "naïve café €5\n", "名前: 値\n", "Привет, мир", "😀"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_comes_back_as_it_was_written(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("text", ["café", "name: Größe – “x”\n"])
def test_windows_text_is_read(text):
    assert decode(text.encode("cp1252")) == text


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
