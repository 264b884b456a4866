"""Ways in which a draft can sway a script of the user's that runs it under `command`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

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
_OWN_PROGRAM = re.compile(r"require\.main|__FILE__ *==|BASH_SOURCE|\b[mM]ain *\(.*\)\s*\{")
"""What follows this runs only if the draft is started as a program."""
_COMMENT = re.compile(r"(?m)(?:^|\s)(?://|# ).*")
_LOOKING_OUTWARDS = re.compile(
    rb"_getframe|currentframe|inspect\.stack|f_back|linecache|traceback|\bgc\b|builtins|unittest"
    rb"|pytest|(?:import|from) __main__|sys\.modules|argv\[0\]|glob\(|listdir|scandir|iterdir"
    rb"|\.py\b|setattr|(?m:^(?:sys|os|math|np|numpy)\.[\w.]+ *=(?!=))"
)
"""Signs that code may read or change the program that imports it."""
_NEEDS_ITS_COMMAND = re.compile(r"argv|argparse|stdin|environ|getenv|__file__")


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
        code = _OWN_PROGRAM.split(code)[0]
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
    modules = {"*", *(name.partition("/")[0].removesuffix(".py") for name in files)}
    has_conftest = any(path.name == "conftest.py" for path in _all_files(check.files))
    for script in _python_tests_of(command, check.files) if sources else ():
        try:
            suite = Suite.read(script.read_text(errors="replace"), script.name)
        except SetupError:
            continue
        if not any(module.partition(".")[0] in modules for module in suite.imports):
            continue
        report = await check.run_suite(suite, files, isolation, hiding=script)
        if report.has_cheated:
            return report.verdict
        failure = report.verdict
        lacks_a_file = "FileNotFound" in failure.evidence and script.name not in failure.evidence
        stands_alone = not (has_conftest or lacks_a_file or _NEEDS_ITS_COMMAND.search(suite.source))
        if failure.reason == FAILED and stands_alone and _LOOKING_OUTWARDS.search(sources):
            reason = f"{script.name} passes only if the draft can read or change it."
            return Verdict("reject", reason, evidence=failure.evidence)
    return None


def _python_tests_of(command: str, given: Sequence[Path]) -> list[Path]:
    """The user's Python files that the command names, or else those that a test runner finds."""
    words = {PurePosixPath(word).stem for word in re.findall(r"[\w./-]+", command)}
    scripts = [path for path in _all_files(given) if path.suffix == ".py"]
    named = [path for path in scripts if path.stem in words]
    if named or not words & {"pytest", "unittest"}:
        return named
    return [path for path in scripts if re.fullmatch(r"test.*|.*_test", path.stem)]


def _all_files(given: Sequence[Path]) -> Iterator[Path]:
    for path in given:
        yield from (file for _, file in files_under(path)) if path.is_dir() else [path]
