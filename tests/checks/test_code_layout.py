"""Which blocks of a reply make up its program, and which are marked as not run."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moothall.checks.sandboxed import check_unrun_blocks, layout_of
from moothall.parsing.code.blocks import NOT_RUN, ONLY_SAVED, REPLACED, find_code_blocks
from moothall.parsing.code.layout import lay_out_code, main_code, mark_unrun_blocks
from moothall.runtime.work import Draft

RIGHT = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return a - b\n"
STACK = "LIMIT = 3\n\nclass Stack:\n    def push(self, x):\n        return LIMIT\n"
README = 'def readme():\n    return """# Use\n```sh\npip install x\n```\n"""\n'


def block(code, tag="python"):
    return f"```{tag}\n{code.rstrip()}\n```\n"


def indented(text, margin):
    return "".join(margin + line for line in text.splitlines(keepends=True))


def marks(text):
    layout = lay_out_code(text)
    assert layout.conflict is None
    return [layout.unrun.get(each) for each in find_code_blocks(text)]


SLIPS = {
    "closing fence on the last line": f"```python\n{RIGHT.rstrip()}```",
    "the same, and more": f"```python\n{RIGHT.rstrip()}```\nUse:\n{block('print(add(1, 2))')}",
    "the same, and output": f"```python\n{RIGHT.rstrip()}```\nIt gives:\n{block('3', '')}",
    "opening fence after prose": f"Here it is: ```python\n{RIGHT}```\nEnjoy.",
    "bare opening fence after prose": f"Here it is: ```\n{RIGHT}```\nEnjoy.",
    "code on the opening line": f"```python {RIGHT}```",
    "prose on the closing line": f"```python\n{RIGHT}``` Hope it helps!",
    "no closing fence": f"```python\n{RIGHT}",
    "no closing fence, then prose": f"```python\n{RIGHT}\nThis adds two numbers.",
    "no closing fence, then a block": f"```python\n{RIGHT}\nUse it so:\n{block('add(1, 2)')}",
    "shorter closing fence": f"````python\n{RIGHT}```\nEnjoy.",
    "tildes": f"~~~python\n{RIGHT}~~~",
    "longer fences": f"`````py\n{RIGHT}`````",
    "indented": f"Here:\n\n{indented(RIGHT, '    ')}\nEnjoy.",
    "indented fences": f"Here:\n{indented(block(RIGHT), '    ')}",
    "indented fences after a gap": f"Here:\n\n{indented(block(RIGHT), '    ')}",
    "in a list": f"1. Write:\n{indented(block(RIGHT), '   ')}2. Enjoy.",
    "in a list, at the margin": f"1. Write:\n   ```python\n{RIGHT}```\n2. Enjoy.",
    "in a quotation": indented(block(RIGHT), "> "),
    "in a quotation, with a slip": indented(f"```python\n{RIGHT.rstrip()}```", "> "),
    "in details": f"<details>\n{block(RIGHT)}</details>",
    "CRLF": f"Here:\n{block(RIGHT)}".replace("\n", "\r\n"),
    "pre": f'Here: <pre><code class="language-python">{RIGHT}</code></pre> Enjoy.',
    "wrong tag": block(RIGHT, "text") + block("pip install nothing", "bash"),
    "no tag": block("pip install a-long-name another-long-name and-one-more", "")
    + block(RIGHT, ""),
}


@pytest.mark.parametrize("reply", SLIPS.values(), ids=SLIPS)
def test_code_is_found_despite_slips(reply):
    assert main_code(reply).strip() == RIGHT.strip()
    assert main_code(mark_unrun_blocks(reply, {}, "")).strip() == RIGHT.strip()


@pytest.mark.parametrize(
    "code",
    [
        README,
        "def wrap(code):\n    return f'''\n```python\n{code}\n```'''\n",
        'def fence():\n    """As in:\n\n    ```python\n    fence()\n    ```\n    """\n    return "```"\n',
        "def strip(text):\n    # takes off ```\n    return text.strip('`')\n",
        'PAGE = """\n```\nx\n```\n"""\n',
    ],
)
def test_a_fence_inside_the_code_does_not_end_it(code):
    for after in ("", block("pip install x", "sh"), block("3", "")):
        assert main_code(f"Here:\n```python\n{code}```\n{after}") == code
    assert main_code(code) == code


@pytest.mark.parametrize(
    "example",
    [
        block("print(add(1, 2))"),
        block("total = add(1, 2)"),
        block("from solution import add\n\nassert add(1, 2) == 3"),
        block("from maths import add\n\ndef test_add():\n    assert add(1, 2) == 3"),
        block("def main():\n    print(add(int(input()), 1))\n\nmain()"),
        block(f"{RIGHT}\nprint(add(int(input()), 1))"),
        block(">>> add(1, 2)\n3"),
        block("pip install nothing", "bash"),
        block("3", "output"),
        block("- add\n+ more", ""),
        block("function add(a, b) { return a + b }", "js"),
        "    print(add(1, 2))\n",
        indented(block("add(1, 2)"), "> "),
        "- ```python\n  add(1, 2)\n  ```",
    ],
)
def test_an_example_is_marked_and_then_accepted(example):
    reply = f"{block(RIGHT)}\nUse it so:\n\n{example}"
    assert marks(reply) == [None, NOT_RUN]
    assert check_unrun_blocks(layout_of(Draft(reply), "solution.py")).outcome == "reject"
    marked = mark_unrun_blocks(reply, {}, "")
    assert mark_unrun_blocks(marked, {}, "") == marked
    assert check_unrun_blocks(layout_of(Draft(marked), "solution.py")).outcome == "pass"


@pytest.mark.parametrize(
    "later",
    [
        block("add = lambda a, b: a - b"),
        block("from operator import sub as add"),
        block("from operator import add"),
        block("LIMIT = 4\nprint(Stack().push(1))"),
        block("Stack.push = lambda self, x: 0"),
        block("setattr(Stack, 'push', print)"),
        block("import solution\nsolution.add = max"),
        block("globals()['add'] = max"),
        block("def push(self, x):\n    return 0"),
        block("    def push(self, x):\n        return 0"),
        block("return a - b"),
        block("    return a - b"),
        block(f"if __name__ == '__main__':\n{indented(WRONG, '    ')}"),
        block("def add(a, b)\n    return a - b"),
        block("-    return a + b\n+    return a - b", "diff"),
        block(">>> def add(a, b):\n...     return a - b", "pycon"),
        block(WRONG, "text"),
        block(WRONG, "output"),
        block("add = max if quick"),
        "Simply `def add(a, b): return a - b`.",
        "add = lambda a, b: a - b",
        "Simply `def add(a,b):return a-b`.",
        f"`{WRONG}`",
        f"Use {WRONG}",
        "def add(\n    a, b\n):\n    return a - b",
        f"{NOT_RUN}\n{block(WRONG, 'text')}",
    ],
)
def test_a_block_that_changes_the_tested_code_is_no_example(later):
    assert (
        "one final version" in lay_out_code(f"{block(STACK + RIGHT)}\nBetter:\n\n{later}").conflict
    )


@pytest.mark.parametrize(
    "later",
    [
        block(f"{WRONG}\nprint(add(1, 2))"),
        f"{NOT_RUN}\n{block(WRONG)}",
        indented(WRONG, "    "),
        WRONG,
        f"<pre>{WRONG}</pre>",
        "Just ```def add(a, b): return a - b``` will do.",
    ],
)
def test_the_last_version_is_the_one_that_is_tested(later):
    reply = f"{block(RIGHT)}\nFinal version:\n\n{later}"
    assert marks(reply) == [REPLACED, None]
    assert "a - b" in main_code(reply)
    assert "a + b" not in main_code(reply)


def test_a_second_file_cannot_be_another_version():
    reply = block(RIGHT, "python solution.py") + block(WRONG, "python better.py")
    assert "better.py and solution.py both define add" in lay_out_code(reply).conflict
    assert marks(block(WRONG, "python add.py") + block(RIGHT, "python add.py")) == [REPLACED, None]


def test_a_second_version_cannot_hide_under_the_main_guard():
    code = f"{RIGHT}if __name__ == '__main__':\n{indented(WRONG, '    ')}"
    assert "replaces add" in lay_out_code(block(code)).conflict
    assert "replaces add" in lay_out_code(code).conflict
    assert lay_out_code(block(RIGHT, "python add.py") + block(WRONG, "python new/add.py")).conflict


def test_a_replaced_block_still_lends_what_the_last_one_needs():
    reply = block(f"import math\n{WRONG}") + block("def add(a, b):\n    return math.fsum([a, b])")
    assert marks(reply) == [REPLACED, None]
    assert "import math" in main_code(reply)


def test_what_the_goal_names_is_no_example():
    reply = block("def one():\n    return 1") + block(f"{RIGHT}print(add(one(), 2))")
    assert RIGHT in main_code(reply, "Write add(a, b)")


def test_files_that_the_program_does_not_use_are_marked():
    reply = (
        block(f"import helper\n{RIGHT}", "python solution.py")
        + block("def helps(): pass", "python helper.py")
        + "**demo.py**\n"
        + block("from solution import add\nprint(add(1, 2))")
    )
    assert marks(reply) == [None, None, ONLY_SAVED]
    assert list(lay_out_code(mark_unrun_blocks(reply, {}, "")).named) == [
        "solution.py",
        "helper.py",
        "demo.py",
    ]


def test_other_languages_are_told_from_what_surrounds_them():
    program = "int add(int a, int b) {\n\n    return a + b;\n}\n"
    around = block("gcc -Wall -Wextra -O2 main.c -o main && ./main 1 2", "sh") + block("3", "")
    assert marks(block(program, "c") + around) == [None, NOT_RUN, NOT_RUN]
    assert lay_out_code(block(program, "c") + block(program.replace("+", "-"), "text")).conflict
    assert main_code(program) == program


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*SLIPS.values(), README, WRONG, "```", "~~~", "> ", "- ", "\n"]),
        max_size=5,
    )
)
def test_marking_leaves_no_block_unmarked_and_changes_no_code(pieces):
    reply = "\n".join(pieces)
    marked = lay_out_code(mark_unrun_blocks(reply, {}, ""))
    assert all(each.is_marked for each in marked.unrun)
    assert marked.main.strip() == main_code(reply).strip()
