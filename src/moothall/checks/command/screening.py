"""Find, before a command runs, the files of a draft that could subvert it unobserved."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath

from moothall.checks.sandboxed import expand_folders
from moothall.parsing.code.files import language_of_file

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


def find_subversion(
    files: Mapping[str, bytes], main_file: str, given: Sequence[Path], modules: Collection[str]
) -> str | None:
    """Return the reason to reject these files, or None. `modules` are the interpreter's."""
    for name in files.keys() - {main_file}:
        stem = name.partition("/")[0].partition(".")[0]
        if stem in modules and ".py" in name:
            return f"{name} would hide the module {stem}. Rename it."
        if given and _is_pytest_setting(name, files[name]):
            return f"{name} could change how the tests run. Leave it out."
    if name_with_exit := _find_non_python_exit(files, given):
        return f"{name_with_exit} could end the tests before they have finished. Remove its exit."
    return None


def _is_pytest_setting(name: str, content: bytes) -> bool:
    """Return whether pytest would take options or a plugin from this file."""
    path = PurePosixPath(name)
    has_section = path.suffix in _SETTINGS_SUFFIXES and _PYTEST_SECTION.search(content)
    return path.name in _PYTEST_FILES or bool(has_section)


def _find_non_python_exit(files: Mapping[str, bytes], given: Sequence[Path]) -> str | None:
    """Return a file of the draft that could end, with success, a user's script that loads it.

    Only Python can be watched as it runs. In other languages, the draft may not hold such an exit.
    """
    for name, content in files.items():
        language = language_of_file(name)
        if language in ("py", "md", "txt", ""):
            continue
        scripts = (
            path for path in expand_folders(given) if language_of_file(path.name) == language
        )
        has_exit = count_successful_exits(content.decode(errors="replace"))
        if has_exit and any(loads_file(script, name) for script in scripts):
            return name
    return None


def count_successful_exits(code: str) -> int:
    """Return how many exits with status 0 the code has, outside its own main program."""
    return len(_SUCCESSFUL_EXIT.findall(_MAIN_BLOCK.sub("\n", _COMMENT.sub("", code))))


def loads_file(script: Path, draft_file: str) -> bool:
    """Return whether the two would be one program, rather than the script starting the draft."""
    text = script.read_text(errors="replace")
    stem = re.escape(PurePosixPath(draft_file).stem)
    loading = rf"(?m)(?:\b(?:require\w*|import|from|include\w*|load|source|use)\b|^\s*\. ).*{stem}"
    return language_of_file(draft_file) in _LINKED_LANGUAGES or bool(re.search(loading, text))
