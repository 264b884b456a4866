"""Which file a block of code belongs to."""

import pytest

from moothall.parsing.code.layout import lay_out_code, main_code, mark_unrun_blocks, named_files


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


def test_marks_hold_when_a_later_repair_changes_the_number_of_fences():
    glued = "```python\ndef add(a, b):\n    return a + b```\n"
    readme = 'def readme():\n    return """# Use\n```sh\npip install x\n```\n"""\n'
    reply = f"{glued}It gives:\n```\n3\n```\n\n{glued}{readme}"
    unrun = lay_out_code(mark_unrun_blocks(reply, {}, "")).unrun
    assert {block.is_marked for block in unrun} == {True}
