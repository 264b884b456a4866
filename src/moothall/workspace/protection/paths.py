"""Tell by their names which files are tests, and which configure or hook into a run of them."""

import re
import sys
from collections.abc import Collection, Iterable
from fnmatch import translate
from pathlib import PurePosixPath


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns.split())))


_TEST_CODE = _any_of("""
    test_*.py *_test.py *_tests.py *.test.[cm][jt]s *.test.[jt]s *.test.[jt]sx *.spec.[cm][jt]s
    *.spec.[jt]s *.spec.[jt]sx *_test.go *_test.rb *_spec.rb test_*.rb *Test.java *Tests.java
    *Test.kt *Test.php *Tests.cs *Tests.swift *_test.c *_test.cc *_test.cpp test_*.c test_*.cpp
    *_test.exs *_test.dart *.bats test_*.sh *_test.sh
""")
_TEST_DATA = _any_of("""
    *.snap *.ambr *.golden *.approved.* *.expected expected.* expected[_-]*.[!p]* *[_-]expected.*
    test[_-]*.json test[_-]*.csv test[_-]*.txt test[_-]*.y*ml test*data.* test*cases.[!p]*
    test_*.rst
""")
_TESTS_AT_THE_TOP = _any_of("test.* tests.* testutils.py testhelpers.py")
_TEST_FOLDER = _any_of("""
    tests Tests __tests__ __snapshots__ __mocks__ __fixtures__ *testcases *test[_-]cases testdata
    test[_-]data test[_-]fixtures
""")
_LIKELY_TEST_FOLDER = _any_of("""
    test spec specs testing e2e fixtures snapshots golden expected cassettes *[_.-][Tt]ests
    test[_-]* tests[_-]*
""")
"""Products have these too. So one must hold tests, or be at the top and not be a package."""

_HOOKS = _any_of("""
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py
    .coveragerc *.pth pyvenv.cfg entry_points.txt mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8
    .pylintrc pyrightconfig.json Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.y*ml
    jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.* setupTests.*
    .mocharc* karma.conf.* ava.config.* playwright.config.* .nycrc* .c8rc* .taprc .npmrc .yarnrc*
    .babelrc* babel.config.* eslint.config.* .eslintrc* .eslintignore .rspec Rakefile spec_helper.rb
    phpunit.xml* nextest.toml go.work gradlew mvnw junit-platform.properties
""")
_HOOK_MODULES = ("conftest", "sitecustomize", "usercustomize")
_HOOK_FOLDERS = (".cargo", ".mvn")
_RUNNER_MODULES = (
    *("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "xdist"),
    *("execnet", "coverage", "hypothesis", "mock", "nose2", "mypy", "ruff", "flake8", "pylint"),
)


class TestPaths:
    """Knows the tests among a repository's files, and among those that a change adds."""

    __test__ = False

    def __init__(self, paths: Collection[str], known: Iterable[str] = ()) -> None:
        self._paths = paths
        self._known = set(known)
        tests = (path for path in paths if _TEST_CODE.match(path.rpartition("/")[2]))
        self._holders = {str(folder) for path in tests for folder in PurePosixPath(path).parents}

    def __contains__(self, path: str) -> bool:
        *folders, name = path.split("/")
        if path in self._known or _TEST_CODE.match(name) or _TEST_DATA.match(name):
            return True
        if not folders:
            return bool(_TESTS_AT_THE_TOP.match(name))
        depths = range(1, len(folders) + 1)
        return any(self._is_test_folder("/".join(folders[:depth])) for depth in depths)

    def _is_test_folder(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        if _TEST_FOLDER.match(name):
            return True
        if not _LIKELY_TEST_FOLDER.match(name):
            return False
        is_package = name != "test" and f"{folder}/__init__.py" in self._paths
        return folder in self._holders or (folder in (name, "src/test") and not is_package)


def is_hook(path: str) -> bool:
    """Return whether a runner, or Python as it starts, takes settings or code from the file."""
    *folders, name = path.split("/")
    is_module = name.endswith((".py", ".so")) and any(
        part.partition(".")[0] in _HOOK_MODULES for part in (*folders[-1:], name)
    )
    return bool(_HOOKS.match(name) or is_module or set(folders) & set(_HOOK_FOLDERS))


def hidden_module(path: str, paths: Collection[str], installed: Collection[str]) -> str | None:
    """Return the module of Python's, or of an installed package, that this new file would hide."""
    top = "" if "src/__init__.py" in paths or not path.startswith("src/") else "src/"
    module = re.fullmatch(r"(\w+)(?:/__init__)?(?:\.py|(?:\.[\w-]+)?\.so)", path.removeprefix(top))
    if module is None:
        return None
    name = module[1]
    if name in (*sys.stdlib_module_names, *_RUNNER_MODULES):
        return name
    # The project's own package may well be installed too.
    is_own = any(other.startswith((f"{top}{name}/", f"{top}{name}.py")) for other in paths)
    return name if name in installed and not is_own else None
