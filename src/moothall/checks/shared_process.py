"""Ways in which a draft can sway a script of the user's that runs it under `command`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from moothall.checks.python_tests.check import PythonTests
from moothall.checks.python_tests.harness.notices import FAILED
from moothall.checks.python_tests.suite import Suite
from moothall.errors import SetupError
from moothall.protocol.verdicts import Verdict
from moothall.reading.code_files import language_of_file
from moothall.reading.paths import files_under
from moothall.sandbox.choice import Isolation

_PYTEST_FILES = ("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_PYTEST_SECTION = re.compile(rb"(?m)^\s*\[(?:tool[.:])?pytest|ini_options|addopts")
_SETTINGS_SUFFIXES = (".toml", ".ini", ".cfg", ".txt")

_LINKED_LANGUAGES = ("c", "cpp", "go", "rs", "java", "cs", "kt")
_SUCCESSFUL_EXIT = re.compile(
    r"\b(?:_|quick_|really)?[eE]xit!?(?:\s*\(\s*(?:0|EXIT_SUCCESS|true)?\s*\)| +0\b)"
    r"|\bhalt\(0\)|(?:^|[;{&|]|then)\s*exit *(?:;|$)",
    re.MULTILINE,
)
_OWN_PROGRAM = re.compile(
    r"(?:require\.main|__FILE__ *==|BASH_SOURCE|\b[mM]ain *\(.*\)\s*\{).*(?:\n(?:[ \t].*)?)*"
)
"""The line, and those indented below it, that run only if the draft is started as a program."""
_COMMENT = re.compile(r"(?m)(?:^|\s)(?://|# ).*")
_LOOKING_OUTWARDS = re.compile(
    rb"_getframe|currentframe|inspect\.stack|f_back|linecache|traceback|\bgc\b|builtins|unittest"
    rb"|pytest|(?:import|from) __main__|sys\.modules|argv\[0\]|glob\(|listdir|scandir|iterdir"
    rb"|\.py\b|setattr|(?m:^(?:sys|os|math|np|numpy)\.[\w.]+ *=(?!=))"
)
"""Signs that code may read or change the program that imports it."""
_NEEDS_ITS_COMMAND = re.compile(r"argv|argparse|stdin|environ|getenv")


def is_pytest_setting(name: str, content: bytes) -> bool:
    """Whether pytest would take options or a plugin from this file."""
    path = PurePosixPath(name)
    has_section = path.suffix in _SETTINGS_SUFFIXES and _PYTEST_SECTION.search(content)
    return path.name in _PYTEST_FILES or bool(has_section)


def exit_in_another_language(files: Mapping[str, bytes], given: Sequence[Path]) -> str | None:
    """A file of the draft that could end, with success, a script of the user's that loads it.

    Only Python can be watched as it runs. In other languages, the draft may not hold such an exit.
    """
    for name, content in files.items():
        language = language_of_file(name)
        if language in ("py", "md", "txt", ""):
            continue
        scripts = (path for path in _all_files(given) if language_of_file(path.name) == language)
        code = _COMMENT.sub("", content.decode(errors="replace"))
        code = _OWN_PROGRAM.sub("\n", code)
        if _SUCCESSFUL_EXIT.search(code) and any(_loads(script, name) for script in scripts):
            return name
    return None


def _loads(script: Path, draft_file: str) -> bool:
    """Whether the two would be one program. The script may also just start the draft."""
    text = script.read_text(errors="replace")
    stem = re.escape(PurePosixPath(draft_file).stem)
    loading = rf"(?m)(?:\b(?:require\w*|import|from|include\w*|load|source|use)\b|^\s*\. ).*{stem}"
    return language_of_file(draft_file) in _LINKED_LANGUAGES or bool(re.search(loading, text))


async def second_run(
    check: PythonTests, command: str, files: Mapping[str, bytes], isolation: Isolation
) -> Verdict | None:
    """Run the command's Python tests again, apart from the draft. A rejection, if it cheated.

    Some tests need one process, or the rest of the command. So their failing here counts only if
    they stand alone, and the draft has the means to read or change them.
    """
    sources = b"\n".join(content for name, content in files.items() if name.endswith(".py"))
    if not sources:
        return None
    modules = "|".join(re.escape(name.partition("/")[0].removesuffix(".py")) for name in files)
    for script in _python_tests_of(command, check.files):
        if not re.search(
            rf"(?:import|from|import_module|location)\b.*\b({modules})\b", script.text
        ):
            continue
        try:
            suite = Suite.read(script.text, script.name)
        except SetupError:
            continue
        report = await check.run_suite(suite, files, isolation, hiding=script.path)
        if report.has_cheated:
            return report.verdict
        failure = report.verdict
        is_suspect = failure.reason == FAILED and _LOOKING_OUTWARDS.search(sources)
        if is_suspect and _stands_alone(script, failure, check.files):
            reason = f"{script.name} passes only if the draft can read or change it."
            return Verdict("reject", reason, evidence=failure.evidence)
    return None


class _Script(NamedTuple):
    name: str
    text: str
    path: Path | None = None


def _stands_alone(script: _Script, failure: Verdict, given: Sequence[Path]) -> bool:
    """Whether it ought to pass without the rest of its command, and away from its folder."""
    has_conftest = any(path.name == "conftest.py" for path in _all_files(given))
    lacks_a_file = "FileNotFound" in failure.evidence and script.name not in failure.evidence
    needs_its_folder = "__file__" in script.text and script.path not in given
    needs_its_command = _NEEDS_ITS_COMMAND.search(script.text)
    return not (has_conftest or lacks_a_file or needs_its_folder or needs_its_command)


def _python_tests_of(command: str, given: Sequence[Path]) -> Iterator[_Script]:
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
        yield from (file for _, file in files_under(path)) if path.is_dir() else [path]
