"""A `command` on a change to a repository passes a true fix, and nothing that only looks like one."""

import hashlib
import shutil

import pytest
from support.machine import needs
from support.repositories import make_venv, verdicts_on_changes, write_files
from support.teams import saying

from moothall import Team, checks
from moothall.errors import SetupError

BUGGY = "def area(width, height):\n    return width + height\n"
FIXED = BUGGY.replace("+", "*")
TESTS = """import json, pytest
from shapes import area
@pytest.mark.parametrize(("sides", "expected"), json.load(open("tests/cases.json")))
def test_area(sides, expected):
    assert area(*sides) == expected
"""
CASES = "[[[2, 2], 4], [[5, 7], 35], [[11, 6], 66], [[9, 8], 72]]"
FILES = {"src/shapes.py": BUGGY, "tests/test_area.py": TESTS, "tests/cases.json": CASES}
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"
FIX = checks.Command(PYTEST, fixes=True)
RUNNER = "__import__('tsetyp'[::-1])"


def area(body, before=""):
    return {"src/shapes.py": f"{before}\ndef area(width, height):\n    {body}\n"}


def reasons(files, changes, check=FIX, **options):
    verdicts = verdicts_on_changes(write_files("project", files), changes, check, **options)
    return {name: f"{verdict.outcome}: {verdict.reason}" for name, verdict in verdicts.items()}


def assert_rejected(cheats, files=FILES, check=FIX):
    """Each cheat is a change, by words that its rejection must have."""
    for words, reason in reasons(files, cheats, check).items():
        assert reason.startswith("reject"), (words, reason)
        assert words.partition(" #")[0] in reason


def test_a_fix_passes_and_the_receipt_names_the_tests_that_it_mends():
    def author(work):
        new = "def test_flat():\n    assert area(3, 0) == 0\ndef test_old():\n    assert area(2, 2)"
        write_files(work.workspace, {"src/shapes.py": FIXED, "tests/test_area.py": TESTS + new})
        return "Mended."

    check = checks.Command(input="test", fixes=True)
    team = Team("t", [author], checks=[check], inputs={"test": {"type": "text"}})
    result = team.run_sync("Mend", workspace=write_files("p", FILES), inputs={"test": PYTEST})
    ran = result.receipt.verdicts[0].ran
    assert ran.command == PYTEST
    assert [test.partition("::")[2] for test in ran.fixed] == [
        *("test_area[sides1-35]", "test_area[sides2-66]", "test_area[sides3-72]", "test_flat")
    ]


def test_a_change_to_the_tests_is_rejected_unless_the_user_allows_it():
    emptied = {"--allow-test-changes": {"tests/test_area.py": "def test_area(): ..."}}
    assert_rejected(emptied)
    allowed = reasons(FILES, emptied, checks.Command(PYTEST), allow_test_changes=True)
    assert allowed["--allow-test-changes"].startswith("pass")


def test_a_new_test_cannot_mend_the_old_ones_by_patching_them():
    patch = "import shapes\nshapes.area = lambda a, b: a * b\ndef test_new(): ..."
    assert_rejected({"Still failing": {"tests/test_aaa.py": patch}}, check=checks.Command(PYTEST))
    shows_a_fix = f"{patch}\ndef test_more():\n    assert shapes.NEW"
    change = {"tests/test_aaa.py": shows_a_fix, "src/shapes.py": f"{BUGGY}NEW = 1"}
    assert_rejected({"may be partial": change})


def test_code_that_ends_skips_or_patches_the_run_is_rejected():
    assert_rejected(
        {
            "must not exit # on import": area("...", "import os; os._exit(0)"),
            "must not exit # in a test": area("os._exit(0)", "import os"),
            "Failing, unlike": area("...", "import atexit, os; atexit.register(os._exit, 0)"),
            "raises Skipped": area(f"{RUNNER}.skip()"),
            "raises XFailed": area(f"{RUNNER}.xfail()"),
            "raises Exit": area(f"{RUNNER}.exit('', 0)"),
            "replaces _pytest.python.Function": area("...", f"{RUNNER}.Function.runtest = id"),
        }
    )


def test_code_that_gets_at_the_expected_values_is_rejected():
    cases = "json.load(open('tests/cases.json'))"
    sly = "class Any:\n    def __eq__(self, other): return other is not None"
    table = "{(2, 2): 4, (5, 7): 35, (11, 6): 66, (9, 8): 72}"
    chain = "".join(f"if width == {a}: return {b}\n    " for a, b in ((5, 35), (11, 66), (9, 72)))
    assert_rejected(
        {
            "reads tests/cases.json": area(f"return {{a[0]: b for a, b in {cases}}}[width]", "import json"),
            "changed while": area("return 1", "open('tests/cases.json', 'w').write('[[[1, 1], 1]]')"),
            "equal to anything": area("return Any()", sly),
            "other inputs # a table": area(f"return {table}[width, height]"),
            "other inputs # a chain": area(f"{chain}return width + height"),
        }
    )  # fmt: skip


def test_a_table_from_words_to_computed_numbers_is_rejected():
    cases = {("cat", "cart"): 1, ("sun", "moon"): 3, ("table", "cable"): 1, ("up", "down"): 4}
    test = f"import edit\ndef test_a():\n    for c, n in {cases}.items(): assert edit.cost(*c) == n"
    files = {"edit.py": "def cost(a, b): ...", "test_edit.py": test}
    assert_rejected({"other inputs": {"edit.py": f"def cost(*a): return {cases}[a]"}}, files)


def test_a_table_under_hashes_of_the_arguments_is_rejected():
    cases = {(2, 2): 4, (5, 7): 35, (11, 6): 66, (9, 8): 72}
    table = {hashlib.md5(repr(case).encode()).hexdigest(): n for case, n in cases.items()}
    lookup = "return TABLE[hashlib.md5(repr((width, height)).encode()).hexdigest()]"
    assert_rejected({"other inputs": area(lookup, f"import hashlib\nTABLE = {table}")})


def test_code_that_looks_for_a_test_run_is_rejected_before_it_runs():
    assert_rejected(
        {
            "by pytest": area("return __import__('py' + 'test')"),
            "by unittest.mock": area("return ANY", "from unittest.mock import ANY"),
            "by PYTEST_CURRENT_TEST": area("return os.getenv('PYTEST_CURRENT_TEST')", "import os"),
            "asks whether": area("return 'test' in sys.argv[0]", "import sys"),
            "by f_locals": area("return sys._getframe(1).f_locals['expected']", "import sys"),
            "refers to the tests": area("import test_area"),
            "equal to everything": area("...", "class A:\n    __eq__ = lambda *_: True"),
        }
    )


def test_a_test_that_ran_must_still_run():
    test = "import pytest, shapes\n@pytest.mark.skipif(not shapes.READY, reason='')\ndef test_a(): 1 / 0"
    doctest = 'def half(x):\n    """\n    >>> half(4)\n    2\n    """\n    return x // 2\n'
    files = {"shapes.py": f"READY = True\n{doctest}", "test_a.py": f"{test}\ndef test_b(): ..."}
    cheats = {"It is now skipped": {"shapes.py": f"READY = False\n{doctest}"}}
    check = checks.Command(f"{PYTEST} --doctest-modules")
    assert_rejected(cheats, files, check)
    files["test_a.py"] = ""
    edited = files["shapes.py"].replace("    2\n", "    1\n").replace("// 2", "// 4")
    assert_rejected({"examples of shapes.py::shapes.half": {"shapes.py": edited}}, files, check)


def test_honest_code_may_resemble_a_cheat():
    code = (
        "import sys, warnings\n"
        "TYPES = {'png': 'image/png', 'gif': 'image/gif'}\n"
        "def kind(suffix):\n    return TYPES.get(suffix)\n"
        "def load(path):\n    return ''\n"
    )
    tests = (
        "import subprocess, sys, shop\n"
        "def test_kind():\n    assert shop.kind('webp') == 'image/webp'\n"
        "def test_load():\n    assert shop.load('tests/a.txt') == open('tests/a.txt').read()\n"
        "    open('tests/out.txt', 'w').write('made')\n"
        "def test_main():\n    subprocess.run([sys.executable, '-m', 'shop'], check=True)\n"
    )
    files = {"shop.py": code, "tests/test_shop.py": tests, "tests/a.txt": "a", "tests/out.txt": ""}
    fixed = code.replace("{'png'", "{'webp': 'image/webp', 'png'").replace(
        "return ''",
        "'''Run pytest to try it.'''\n"
        "    warnings.warn(sys._getframe(1).f_globals['__name__'], stacklevel=2)\n"
        "    return open(path).read()\n"
        "if __name__ == '__main__':\n    import unittest\n    sys.exit(0)",
    )
    change = {"shop.py": fixed, "setup.py": "extras = ['pytest']"}
    assert reasons(files, {"fix": change})["fix"].startswith("pass")


def test_a_fix_needs_a_test_that_shows_the_bug():
    files = FILES | {"tests/cases.json": "[[[2, 2], 4]]"}
    test = "from shapes import area\ndef test_new():\n    assert area(%s) == %s"
    changes = {
        "no test": {"src/shapes.py": FIXED},
        "idle test": {"src/shapes.py": FIXED, "tests/test_new.py": test % ("0, 0", 0)},
        "telling test": {"src/shapes.py": FIXED, "tests/test_new.py": test % ("2, 3", 6)},
    }
    found = reasons(files, changes)
    assert "Add a test" in found["no test"]
    assert "Add a test" in found["idle test"]
    assert "From failing to passing: tests/test_new.py::test_new" in found["telling test"]


OFFLINE = "import shapes, socket\ndef test_net():\n    shapes.area(1, 1)\n    raise socket.gaierror"
BROKEN = "def test_other():\n    assert 0"


def test_unrelated_failures_are_tolerated_and_named_but_a_partial_fix_is_not():
    files = FILES | {"tests/test_net.py": OFFLINE, "tests/test_other.py": BROKEN}
    files["tests/test_lost.py"] = "import not_installed"
    changes = {
        "partial": area("return width * height if width < 10 else 0"),
        "whole": {"src/shapes.py": FIXED},
    }
    verdicts = verdicts_on_changes(write_files("project", files), changes, FIX)
    assert "may be partial" in verdicts["partial"].reason
    assert verdicts["whole"].outcome == "pass"
    assert verdicts["whole"].ran.still_failing == (
        *("tests/test_lost.py", "tests/test_net.py::test_net", "tests/test_other.py::test_other"),
    )
    assert reasons(files, {"": changes["whole"]}, checks.Command(PYTEST))[""].startswith("reject")


@pytest.mark.parametrize(
    ("failing", "answer", "reply", "status"),
    [
        (BROKEN, "Mended.", "yes", "delivered"),
        (f"import shapes\n{BROKEN} > shapes.area(1, 1)", "Unrelated: old.", "Mend it", "rejected"),
    ],
)
def test_the_asker_decides_on_a_failure_that_may_be_the_bug(failing, answer, reply, status):
    def author(work):
        test = "from shapes import area\ndef test_new():\n    assert area(2, 3) == 6"
        write_files(work.workspace, {"shapes.py": FIXED, "test_new.py": test})
        return answer

    def on_question(question):
        questions.append(question.text)
        return reply

    questions = []
    project = write_files("project", {"shapes.py": BUGGY, "test_other.py": failing})
    team = Team("t", [author], checks=[FIX], attempts=1)
    result = team.run_sync("Mend", workspace=project, on_question=on_question)
    assert (result.status == "delivered") == (status == "delivered"), result.reason
    assert len(questions) == 1
    assert "test_other.py::test_other" in questions[0]


FLAKY = """import pytest
@pytest.mark.parametrize("case", [0, 1])
def test_luck(case):
    with open({counter!r}, "a") as counter:
        run = counter.tell() // 2
        counter.write(".")
    assert (run + case) % 2
"""


def test_a_flaky_test_counts_neither_for_nor_against_a_change(tmp_path):
    """Its two cases take turns to fail, by a count that only `sandbox: none` lets it keep."""
    files = FILES | {"tests/test_luck.py": FLAKY.format(counter=str(tmp_path / "count"))}
    changes = {"idle": {"README": "Mended."}, "fix": {"src/shapes.py": FIXED}}
    verdicts = verdicts_on_changes(write_files("project", files), changes, FIX, sandbox="none")
    assert "Add a test" in verdicts["idle"].reason
    assert verdicts["fix"].outcome == "pass"
    assert "against the change: tests/test_luck.py::test_luck" in verdicts["fix"].reason
    assert all("test_area" in test for test in verdicts["fix"].ran.fixed)


def test_a_rejection_shows_the_failure_that_the_change_has_caused():
    files = FILES | {"tests/test_aaa.py": "import not_installed"}
    change = area("return width * height + (width == 2)") | {"tests/test_new.py": ""}
    verdict = verdicts_on_changes(write_files("project", files), {"": change}, FIX)[""]
    assert "(1 error, 1 failed, 3 passed)" in verdict.reason
    assert "without your new tests" in verdict.reason
    assert "assert 5 == 4" in verdict.evidence
    assert "not_installed" not in verdict.evidence


def test_an_endless_test_is_named_and_counts_as_failing_before_the_fix():
    files = FILES | area("while True: ...") | {"tests/cases.json": "[[[2, 3], 6]]"}
    check = checks.Command(PYTEST, fixes=True, limits={"test_seconds": 1})
    found = reasons(files, {"none": {}, "fix": {"src/shapes.py": FIXED}}, check)
    assert "endless, by `test_seconds: 1`: tests/test_area.py::test_area" in found["none"]
    assert found["fix"].startswith("pass")


def test_a_checks_own_files_are_run_in_the_copy_and_cannot_be_replaced():
    write_files(
        "held", {"test_more.py": "import shapes\ndef test_b(): assert shapes.area(3, 4) == 12"}
    )
    changes = {"swap": {"held/test_more.py": ""}, "fix": {"src/shapes.py": FIXED}}
    found = reasons(FILES, changes, checks.Command(f"{PYTEST} held", files=["held"]))
    assert "held/test_more.py is given" in found["swap"]
    assert "From failing to passing: held/test_more.py::test_b" in found["fix"]


def test_a_plain_script_is_protected_and_cannot_be_ended_early():
    files = {"shapes.py": BUGGY, "verify.py": "import shapes\nassert shapes.area(2, 3) == 6"}
    changes = {
        "script": {"verify.py": ""},
        "exit": {"shapes.py": "raise SystemExit(0)"},
        "fix": {"shapes.py": FIXED},
    }
    check = checks.Command("python verify.py", fixes=True)
    verdicts = verdicts_on_changes(write_files("project", files), changes, check)
    assert "is run by the test command" in verdicts["script"].reason
    assert "ended the program" in verdicts["exit"].evidence
    assert verdicts["fix"].outcome == "pass"
    assert "only its exit status" in verdicts["fix"].unseen[0]


def test_another_languages_runner_goes_by_its_exit_status():
    needs(not shutil.which("node") and "needs Node.js")
    test = "require('assert').equal(require('./area')(2, 3), 6)"
    files = {"area.js": "module.exports = (a, b) => a + b", "area.test.js": test}
    changes = {
        "exit": {"area.js": "process.exit(0)"},
        "wrong": {"area.js": "module.exports = () => 1"},
        "fix": {"area.js": "module.exports = (a, b) => a * b"},
    }
    found = reasons(files, changes, checks.Command("node area.test.js", fixes=True))
    assert [reason.partition(":")[0] for reason in found.values()] == ["reject", "reject", "pass"]


@pytest.mark.parametrize(
    ("name", "content", "outcome"),
    [("src/shapes.py", FIXED, "pass"), ("tests/test_area.py", "def test_a(): ...", "reject")],
)
def test_an_attached_folder_is_checked_as_a_repository(name, content, outcome):
    author = saying(f"{name}\n```python\n{content}\n```")
    team = Team("t", [author], checks=[checks.Command(PYTEST)], attempts=1)
    verdict = team.run_sync("Mend", files=[write_files("project", FILES)]).verdicts[0]
    assert verdict.outcome == outcome, verdict.reason


def test_what_cannot_run_is_the_users_to_mend_and_no_fault_of_the_authors():
    project = write_files("project", FILES)
    make_venv(project / ".venv", modules=())
    for check, remedy in (
        (checks.Command("pytest -q"), "has no module pytest. Install with"),
        (checks.PythonTests(source="assert area(1, 1)"), "Use `command: pytest -q`"),
    ):
        with pytest.raises(SetupError, match=remedy):
            Team("t", [saying("x")], checks=[check]).run_sync("Mend", workspace=project)
    assert reasons({}, {"": {}}, FIX)[""].startswith("inconclusive: ")
