"""Ways in which a draft can sway a script of the user's that runs it under `command`."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from moothall.checks.python_tests.check import PythonTests
from moothall.checks.python_tests.harness.contract import FAILED
from moothall.checks.python_tests.suite import Suite
from moothall.config.paths import walk_files
from moothall.errors import SetupError
from moothall.parsing.code.files import language_of_file
from moothall.protocol.work.verdicts import Verdict
from moothall.sandbox.isolation import Isolation

_PYTEST_FILES = ("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_PYTEST_SECTION = re.compile(rb"(?m)^\s*\[(?:tool[.:])?pytest|ini_options|addopts")
_SETTINGS_SUFFIXES = (".toml", ".ini", ".cfg", ".txt")

_LINKED_LANGUAGES = ("c", "cpp", "go", "rs", "java", "cs", "kt")
_SUCCESSFUL_EXIT = re.compile(
    r"\b(?:_|quick_|really)?[eE]xit!?(?:\s*\(\s*(?:0|EXIT_SUCCESS|true)?\s*\)| +0\b)"
    r"|\bhalt\(0\)|(?:^|[;{&|]|then)\s*exit *(?:;|$)",
    re.MULTILINE,
)
_MAIN_BLOCK = re.compile(
    r"(?:require\.main|__FILE__ *==|BASH_SOURCE|\b[mM]ain *\(.*\)\s*\{).*(?:\n(?:[ \t].*)?)*"
)
"""The line, and those indented below it, that run only if the draft is started as a program."""
_COMMENT = re.compile(r"(?m)(?:^|\s)(?://|# ).*")
_INTROSPECTION = re.compile(
    rb"_getframe|currentframe|inspect\.stack|f_back|linecache|traceback|\bgc\b|builtins|unittest"
    rb"|pytest|(?:import|from) __main__|sys\.modules|argv\[0\]|glob\(|listdir|scandir|iterdir"
    rb"|\.py\b|setattr|(?m:^(?:sys|os|math|np|numpy)\.[\w.]+ *=(?!=))"
)
"""Signs that code may read or change the program that imports it."""
_NEEDS_ITS_COMMAND = re.compile(r"argv|argparse|stdin|input\(|environ|getenv|getoption")
_MISSING_FILE = re.compile(r"FileNotFound|ImportError|ModuleNotFound")
_NEEDS_A_SHELL = re.compile(r"[$`|*?]|<[<(]|(?:^|[;&])\s*(?:cd|source|\.) ", re.MULTILINE)
"""With these, only a shell could say what a script is started with."""


def is_pytest_setting(name: str, content: bytes) -> bool:
    """Whether pytest would take options or a plugin from this file."""
    path = PurePosixPath(name)
    has_section = path.suffix in _SETTINGS_SUFFIXES and _PYTEST_SECTION.search(content)
    return path.name in _PYTEST_FILES or bool(has_section)


def find_non_python_exit(files: Mapping[str, bytes], given: Sequence[Path]) -> str | None:
    """A file of the draft that could end, with success, a script of the user's that loads it.

    Only Python can be watched as it runs. In other languages, the draft may not hold such an exit.
    """
    for name, content in files.items():
        language = language_of_file(name)
        if language in ("py", "md", "txt", ""):
            continue
        scripts = (path for path in _all_files(given) if language_of_file(path.name) == language)
        code = _COMMENT.sub("", content.decode(errors="replace"))
        code = _MAIN_BLOCK.sub("\n", code)
        if _SUCCESSFUL_EXIT.search(code) and any(_loads_draft(script, name) for script in scripts):
            return name
    return None


def _loads_draft(script: Path, draft_file: str) -> bool:
    """Whether the two would be one program. The script may also just start the draft."""
    text = script.read_text(errors="replace")
    stem = re.escape(PurePosixPath(draft_file).stem)
    loading = rf"(?m)(?:\b(?:require\w*|import|from|include\w*|load|source|use)\b|^\s*\. ).*{stem}"
    return language_of_file(draft_file) in _LINKED_LANGUAGES or bool(re.search(loading, text))


async def run_tests_separately(
    check: PythonTests, command: str, stdin: str, files: Mapping[str, bytes], isolation: Isolation
) -> Verdict:
    """Run the command's Python tests again, apart from the draft. A rejection, if it cheated.

    Some tests need one process, or the rest of the command. So their failing here counts only if
    they had all that they need, and the draft has the means to read or change them.
    """
    sources = b"\n".join(content for name, content in files.items() if name.endswith(".py"))
    if not sources:
        return Verdict("pass")
    unseen = []
    modules = "|".join(re.escape(name.partition("/")[0].removesuffix(".py")) for name in files)
    for script in _find_test_scripts(command, check.files):
        if not re.search(
            rf"(?:import|from|import_module|location)\b.*\b({modules})\b", script.text
        ):
            continue
        try:
            suite = Suite.parse(script.text, script.name)
        except SetupError:
            continue
        started = _with_invocation(suite, script, command, stdin, check.files)
        report = await check.run_suite(started or suite, files, isolation, hiding=script.path)
        if report.has_cheated:
            return report.verdict
        failure = report.verdict
        if failure.outcome == "pass" or not _INTROSPECTION.search(sources):
            continue
        if failure.reason == FAILED and _is_self_contained(
            script, bool(started), failure, check.files
        ):
            reason = f"{script.name} passes only if the draft can read or change it."
            return Verdict("reject", reason, evidence=failure.evidence)
        unseen.append(f"whether the draft reads or changes {script.name}")
    return Verdict("pass", unseen=tuple(unseen))


class _Script(NamedTuple):
    name: str
    text: str
    path: Path | None = None


def _with_invocation(
    suite: Suite, script: _Script, command: str, stdin: str, given: Sequence[Path]
) -> Suite | None:
    """The suite with the arguments, variables and stdin that the command plainly gives it."""
    if _NEEDS_A_SHELL.search(command):
        return None
    environment: dict[str, str] = {}
    for words in _simple_commands(command):
        exported = dict(word.split("=", 1) for word in words if re.match(r"[A-Z_][A-Z\d_]*=", word))
        names = [PurePosixPath(word).name for word in words]
        if words[0] == "export":
            environment |= exported
        if {"pytest", "unittest"}.intersection(names):
            return replace(suite, environment=environment | exported)
        if script.name not in names:
            continue
        rest = words[names.index(script.name) + 1 :]
        if "<" in rest[:-1]:
            source = PurePosixPath(rest[rest.index("<") + 1]).name
            found = [path for path in _all_files(given) if path.name == source]
            if len(found) != 1:
                return None
            stdin = found[0].read_text(errors="replace")
        arguments = tuple(takewhile(lambda word: word[:1] not in ("<", ">"), rest))
        return replace(suite, arguments=arguments, environment=environment | exported, stdin=stdin)
    return None


def _simple_commands(command: str) -> list[list[str]]:
    """The words of each command in a line or a script for the shell."""
    lines = re.sub(r"(?m)^\s*#.*|\\\n| \d>&\d| \d(?=>)", " ", command)
    words = shlex.shlex(lines.replace("\n", " ; "), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        groups = groupby(words, lambda word: word in (";", "&&", "&", "(", ")"))
        return [list(group) for is_separator, group in groups if not is_separator]
    except ValueError:  # a quotation that is not closed
        return []


def _is_self_contained(
    script: _Script, is_as_started: bool, failure: Verdict, given: Sequence[Path]
) -> bool:
    """Whether it ought to have passed without the rest of its command."""
    conftests = (path for path in _all_files(given) if path.name == "conftest.py")
    text = "\n".join([script.text, *(path.read_text(errors="replace") for path in conftests)])
    needs = set(_NEEDS_ITS_COMMAND.findall(text))
    lacks_its_command = "getoption" in needs or (needs and not is_as_started)
    # The script itself is missing on purpose.
    lacks_a_file = _MISSING_FILE.search(failure.evidence) and script.name not in failure.evidence
    return not (lacks_its_command or lacks_a_file)


def _find_test_scripts(command: str, given: Sequence[Path]) -> Iterator[_Script]:
    """The user's Python that the command holds or names, or else what a test runner finds."""
    for _, code in re.findall(r"""python[\d.]* -c (['"])(.*?)\1""", command, re.DOTALL):
        yield _Script("The command's script", code)
    words = {PurePosixPath(word).stem for word in re.findall(r"[\w./-]+", command)}
    scripts = [path for path in _all_files(given) if path.suffix == ".py"]
    named = [path for path in scripts if path.stem in words]
    if not named and words & {"pytest", "unittest"}:
        named = [path for path in scripts if re.fullmatch(r"test.*|.*_test", path.stem)]
    for path in named:
        yield _Script(path.name, path.read_text(errors="replace"), path)


def _all_files(given: Sequence[Path]) -> Iterator[Path]:
    for path in given:
        yield from (file for _, file in walk_files(path)) if path.is_dir() else [path]
