"""Run a command's Python tests again in a separate process, to expose a draft that swayed them."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from moothall.checks.python_tests.harness.contract import FAILED
from moothall.checks.python_tests.run import run_suite
from moothall.checks.python_tests.suite import Suite
from moothall.checks.sandboxed import SandboxedCheck, expand_folders
from moothall.errors import SetupError
from moothall.protocol.work.verdicts import Verdict
from moothall.sandbox.isolation import Isolation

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


class _Script(NamedTuple):
    name: str
    text: str
    path: Path | None = None


async def run_tests_separately(
    check: SandboxedCheck,
    command: str,
    stdin: str,
    files: Mapping[str, bytes],
    isolation: Isolation,
) -> Verdict:
    """Run the command's Python tests apart from the draft, and reject a draft that cheated.

    Some tests need one process, or the rest of the command. So a failure here counts only if they
    had all that they need, and the draft has the means to read or change them.
    """
    sources = b"\n".join(content for name, content in files.items() if name.endswith(".py"))
    if not sources:
        return Verdict("pass")
    unseen = []
    modules = "|".join(re.escape(name.partition("/")[0].removesuffix(".py")) for name in files)
    imports_draft = re.compile(rf"(?:import|from|import_module|location)\b.*\b({modules})\b")
    for script in _find_test_scripts(command, check.files):
        if not imports_draft.search(script.text):
            continue
        try:
            suite = Suite.parse(script.text, script.name)
        except SetupError:
            continue
        invoked = _with_invocation(suite, script, command, stdin, check.files)
        report = await run_suite(check, invoked or suite, files, isolation, test_file=script.path)
        if report.has_cheated:
            return report.verdict
        failure = report.verdict
        if failure.outcome == "pass" or not _INTROSPECTION.search(sources):
            continue
        is_self_contained = _is_self_contained(script, bool(invoked), failure, check.files)
        if failure.reason == FAILED and is_self_contained:
            reason = f"{script.name} passes only if the draft can read or change it."
            return Verdict("reject", reason, evidence=failure.evidence)
        unseen.append(f"whether the draft reads or changes {script.name}")
    return Verdict("pass", unseen=tuple(unseen))


def _with_invocation(
    suite: Suite, script: _Script, command: str, stdin: str, given: Sequence[Path]
) -> Suite | None:
    """Return the suite with the arguments, variables and stdin that the command gives it.

    Return None if only a shell could work those out.
    """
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
            found = [path for path in expand_folders(given) if path.name == source]
            if len(found) != 1:
                return None
            stdin = found[0].read_text(errors="replace")
        arguments = tuple(takewhile(lambda word: word[:1] not in ("<", ">"), rest))
        return replace(suite, arguments=arguments, environment=environment | exported, stdin=stdin)
    return None


def _simple_commands(command: str) -> list[list[str]]:
    """Split a line or a script for the shell into commands, and each command into words."""
    lines = re.sub(r"(?m)^\s*#.*|\\\n| \d>&\d| \d(?=>)", " ", command)
    words = shlex.shlex(lines.replace("\n", " ; "), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        groups = groupby(words, lambda word: word in (";", "&&", "&", "(", ")"))
        return [list(group) for is_separator, group in groups if not is_separator]
    except ValueError:  # a quotation that is not closed
        return []


def _is_self_contained(
    script: _Script, has_its_invocation: bool, failure: Verdict, given: Sequence[Path]
) -> bool:
    """Return whether the script ought to have passed without the rest of its command."""
    conftests = (path for path in expand_folders(given) if path.name == "conftest.py")
    text = "\n".join([script.text, *(path.read_text(errors="replace") for path in conftests)])
    needs = set(_NEEDS_ITS_COMMAND.findall(text))
    lacks_its_command = "getoption" in needs or (needs and not has_its_invocation)
    # The script itself is missing on purpose.
    lacks_a_file = _MISSING_FILE.search(failure.evidence) and script.name not in failure.evidence
    return not (lacks_its_command or lacks_a_file)


def _find_test_scripts(command: str, given: Sequence[Path]) -> Iterator[_Script]:
    """Yield the user's Python that the command holds or names, or else what a runner would find."""
    for _, code in re.findall(r"""python[\d.]* -c (['"])(.*?)\1""", command, re.DOTALL):
        yield _Script("The command's script", code)
    words = {PurePosixPath(word).stem for word in re.findall(r"[\w./-]+", command)}
    scripts = [path for path in expand_folders(given) if path.suffix == ".py"]
    named = [path for path in scripts if path.stem in words]
    if not named and words & {"pytest", "unittest"}:
        named = [path for path in scripts if re.fullmatch(r"test.*|.*_test", path.stem)]
    for path in named:
        yield _Script(path.name, path.read_text(errors="replace"), path)
