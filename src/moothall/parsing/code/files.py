"""Work out how a draft's files relate: which is the main one, which are unused, which conflict."""

import ast
from collections.abc import Mapping
from pathlib import PurePosixPath

from moothall.parsing.code import bindings
from moothall.parsing.code.bindings import parse_python
from moothall.parsing.code.blocks import normalize_language
from moothall.parsing.code.program import is_example_name

DATA_LANGUAGES = {"json", "yaml", "toml", "csv", "tsv", "xml", "ini", "md", "diff"}
_IMAGES = {"png", "jpg", "jpeg", "gif", "webp", "svg"}
_NOT_SOURCE = {*DATA_LANGUAGES, *_IMAGES, "txt", "pdf", "xlsx", "docx", ""}


def main_candidates(names: list[str], main_file: str) -> list[str]:
    """Return the files that could be the main one: those of its language that are not examples."""
    alike = [name for name in names if language_of_file(name) == language_of_file(main_file)]
    return [name for name in alike if not is_example_name(PurePosixPath(name).stem)] or alike


def find_main_guard_conflict(files: Mapping[str, str]) -> str | None:
    """Return a message if code under `if __name__` replaces a definition.

    Tests import a file, so they never reach a version that only runs as a program.
    """
    for tree in parse_python_files(files).values():
        rivals = bindings.redefined_in_main_guard(tree)
        if rivals:
            return f"The code under `if __name__` replaces {min(rivals)}. Give one final version."
    return None


def find_file_conflict(files: Mapping[str, str], goal: str, main_file: str) -> str | None:
    """Return a message if a file that nothing uses is another version of one of the others."""
    trees = parse_python_files(files)
    defined = {name: bindings.defined_names(tree) - {"main"} for name, tree in trees.items()}
    for name in sorted(_unreferenced(files, goal) - {main_file}):
        own = defined.get(name, set())
        for other, theirs in defined.items():
            path = PurePosixPath(name)
            is_beside = path.parent == PurePosixPath(other).parent or path.name == other
            if other == main_file:
                is_rival = bool(own & theirs)
            else:
                is_rival = is_beside and bool(own) and own <= theirs
            if other != name and is_rival and not all(map(is_example_name, own)):
                return (
                    f"{name} and {other} both define {min(own & theirs)}, and nothing imports "
                    f"{name}. Give one final version, in one file."
                )
    return None


def unused_files(files: Mapping[str, str], goal: str, main_file: str) -> set[str]:
    """Return the files beside a Python program that it does not use and that nobody asked for."""
    candidates = [main_file] if main_file in files else main_candidates(list(files), main_file)
    if len(candidates) != 1 or not candidates[0].endswith(".py"):
        return set()
    if not bindings.has_definitions(files[candidates[0]]):
        return set()
    return _unreferenced(files, goal) - {candidates[0]}


def source_contents(files: Mapping[str, str]) -> list[str]:
    """Return the contents of the files that are programs, and not data or documents."""
    return [code for name, code in files.items() if language_of_file(name) not in _NOT_SOURCE]


def language_of_file(file_name: str) -> str:
    return normalize_language(PurePosixPath(file_name).suffix.removeprefix("."))


def parse_python_files(files: Mapping[str, str]) -> dict[str, ast.Module]:
    """Return the syntax tree of each file that is valid Python."""
    trees = {name: parse_python(code) for name, code in files.items() if name.endswith(".py")}
    return {name: tree for name, tree in trees.items() if tree}


def _unreferenced(files: Mapping[str, str], goal: str) -> set[str]:
    """Return the files that no other imports or names, and that the goal does not name either."""
    trees = parse_python_files(files)
    imports = {name: bindings.imported_modules(tree) for name, tree in trees.items()}
    unused = set()
    for name in files:
        path = PurePosixPath(name)
        is_imported = path.suffix == ".py" and any(path.stem in each for each in imports.values())
        is_named = any(path.name in files[other] for other in imports if other != name)
        if not (is_imported or is_named or path.name in goal or path.stem.startswith("__")):
            unused.add(name)
    return unused
