"""Which changes to a repository would weaken its tests, and which are an author's to make."""

import pytest
from support.repositories import write_files

from moothall.workspace.protection import Protection, forbidden_changes
from moothall.workspace.protection.additions import only_adds_tests
from moothall.workspace.protection.commands import named_scripts
from moothall.workspace.repository import Repository

PYPROJECT = '[project]\nversion = "1"\n[tool.poetry]\nx = 1\n[tool.pytest.ini_options]\na = 1\n'
SETUP = "[metadata]\nversion = 1\n[tool:pytest]\na = 1\n"
PACKAGE = '{"version": "1", "scripts": {"test": "node --test"}}'
RUST = "fn f() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() { assert!(f() == 2) }\n}\n"
FILES = {
    **dict.fromkeys(["shop/__init__.py", "shop/test.py", "shop/test/client.py"], "x = 1"),
    **dict.fromkeys(["shop/spec/a.py", "shop/testing.py", "shop/fixtures/a.json"], "x = 1"),
    **dict.fromkeys(["tests/helpers.py", "tests/data/a.json", "web/a.test.js"], "x = 1"),
    **dict.fromkeys(["a_test.go", "src/test/A.java", "spec/a.rb", "expected.txt"], "x = 1"),
    **dict.fromkeys(["conftest.py", "Makefile", "tox.ini", "README.md"], "x = 1"),
    "tests/test_a.py": "def test_a():\n    assert 0\n",
    "pyproject.toml": PYPROJECT,
    "setup.cfg": SETUP,
    "package.json": PACKAGE,
    "src/lib.rs": RUST,
    "pom.xml": "<version>1</version>\n",
}


@pytest.fixture(scope="module")
def repository():
    with Repository.of_files({name: text.encode() for name, text in FILES.items()}) as repository:
        yield repository


def forbidden_among(repository, change):
    with repository.working_copy() as copy:
        write_files(copy.path, change)
        return set(forbidden_changes(copy))


def test_tests_their_data_and_their_settings_may_not_change(repository):
    names = """
        tests/helpers.py tests/data/a.json web/a.test.js a_test.go src/test/A.java spec/a.rb
        expected.txt conftest.py Makefile tox.ini shop/conftest.py pytest.ini sitecustomize.py
        src/usercustomize/__init__.py a.pth pytest.py src/unittest/__init__.py json.py
        a.dist-info/entry_points.txt jest.config.js .mocharc.json .cargo/config.toml
    """
    change = dict.fromkeys(names.split(), "x = 2") | {
        "tests/test_a.py": None,
        "pyproject.toml": PYPROJECT.replace("a = 1", "a = 2"),
        "shop/pyproject.toml": "[tool.pytest]\n",
        "setup.cfg": SETUP.replace("a = 1", "a = 2"),
        "package.json": PACKAGE.replace("node --test", "true"),
        "src/lib.rs": RUST.replace("== 2", "== 1"),
        "pom.xml": "<version>1</version>\n<skipTests>true</skipTests>\n",
    }
    assert forbidden_among(repository, change) == set(change)


def test_code_versions_dependencies_and_new_tests_may_change(repository):
    names = """
        shop/test.py shop/test/client.py shop/spec/a.py shop/testing.py shop/fixtures/a.json
        shop/json.py README.md tests/test_b.py tests/data/b.json web/b.test.js
    """
    change = dict.fromkeys(names.split(), "x = 2") | {
        "pyproject.toml": PYPROJECT.replace('"1"', '"2"').replace("x = 1", "x = 2"),
        "setup.cfg": SETUP.replace("version = 1", "version = 2"),
        "package.json": PACKAGE.replace('"1"', '"2"'),
        "src/lib.rs": RUST.replace("{ 1 }", "{ 2 }"),
        "pom.xml": "<version>2</version>\n",
    }
    assert forbidden_among(repository, change) == set()


def test_a_new_module_may_not_hide_an_installed_one_unless_that_is_the_project(repository):
    protection = Protection(repository, installed={"yaml", "shop"})
    with repository.working_copy() as copy:
        write_files(copy.path, {"yaml.py": "", "shop.py": ""})
        assert list(protection.review(copy).forbidden) == ["yaml.py"]


def test_bytecode_that_a_patch_brings_along_is_forbidden(repository):
    name = "shop/__pycache__/a.cpython-311.pyc"
    patch = f"diff --git a/{name} b/{name}\nnew file mode 100644\n--- /dev/null\n+++ b/{name}\n"
    with repository.working_copy(f"{patch}@@ -0,0 +1 @@\n+x\n".encode()) as copy:
        assert forbidden_changes(copy) == [name]


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("X=1 python -u verify.py app.py && gcc main.c", {"verify.py"}),
        ("python -m verify", {"verify.py"}),
        ("python -m py_compile app.py; pytest app.py", set()),
        ("./ci/run.sh", {"ci/run.sh", "verify.py"}),
        ("cd ci && sh run.sh", {"ci/run.sh", "verify.py"}),
        ("make test", {"ci/run.sh", "verify.py"}),
        ("pytest -c own.cfg -p verify", {"own.cfg", "verify.py"}),
        ("lint --config=own.cfg app.py", {"own.cfg"}),
    ],
)
def test_what_a_command_runs_is_protected_and_what_it_checks_is_not(command, scripts):
    files = dict.fromkeys(["verify.py", "app.py", "main.c", "own.cfg"], b"")
    files["ci/run.sh"] = b"python verify.py\n"
    files["Makefile"] = b"test:\n\t@sh ci/run.sh\nserve:\n\tpython app.py\n"
    assert named_scripts(command, files, files.get) == scripts


OLD = """import pytest
from shop import add
CASES = [(1, 2)]
@pytest.mark.parametrize("a", [1])
def test_a(a):
    assert abs(add(a)) == 2
class TestB:
    def test_b(self):
        assert add(0)
"""
JS = "const { add } = require('./a')\ntest('a', () => {\n  assert(add(1))\n})\n"


@pytest.mark.parametrize(
    ("new", "is_allowed"),
    [
        (OLD + "import os\nLIMIT = 3\ndef helper(): ...\ndef test_c(): ...", True),
        (OLD + "    def test_c(self): ...", True),
        (OLD + "        assert add(5)", True),
        (OLD.replace("import add", "import (add,\n sub)  # both"), True),
        (OLD.replace("[1]", "[0, 1]").replace("(1, 2)", "(1, 2), (3, 4)"), True),
        (OLD.replace("[1]", "[0]"), False),
        (OLD.replace("(1, 2)", "(1, 2, 3)"), False),
        (OLD.replace("== 2", "== 3"), False),
        (OLD.replace("    assert abs", "    return\n    assert abs"), False),
        (OLD.replace("class TestB", "@pytest.mark.skip\nclass TestB"), False),
        (OLD.replace("from shop", "from fake"), False),
        (OLD + "def test_a(): ...", False),
        (OLD + "    def test_b(self): ...", False),
        (OLD + "    def setup_method(self): ...", False),
        (OLD + "    __test__ = False", False),
        (OLD + "from fake import add", False),
        (OLD + "from fake import *", False),
        (OLD + "def abs(x): return 2", False),
        (OLD + "pytestmark = pytest.mark.skip", False),
        (OLD + "@pytest.fixture(autouse=True)\ndef patch(): ...", False),
        (OLD + "TestB.test_b = print", False),
        (OLD + "del test_a", False),
        (OLD + "def (", False),
    ],
)
def test_a_file_of_tests_may_only_gain_tests(new, is_allowed):
    assert only_adds_tests("test_a.py", OLD.encode(), new.encode()) == is_allowed


@pytest.mark.parametrize(
    ("new", "is_allowed"),
    [
        (JS.replace("{ add }", "{ add, sub }") + "test('b', () => {\n  assert(sub(1))\n})\n", True),
        (JS.replace("add(1)", "true"), False),
        (JS.replace("  assert", "  return\n  assert"), False),
        (JS + "test.only('b', () => {})\n", False),
    ],
)
def test_so_may_one_in_another_language(new, is_allowed):
    assert only_adds_tests("a.test.js", JS.encode(), new.encode()) == is_allowed
