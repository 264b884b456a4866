"""Load an asker's texts and files, and check them against the inputs that the team declares."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from os import PathLike
from pathlib import Path

from moothall.config.paths import walk_files
from moothall.errors import SetupError, suggest_name
from moothall.formats.decoding import (
    decode_artifact,
    decode_artifact_strictly,
    decode_inputs,
    is_document,
)
from moothall.formats.kinds import COMMON_FORMATS, detect_kind
from moothall.parsing.code.held_back_tests import hold_back_cases
from moothall.protocol.limits import MB
from moothall.protocol.log.directory import Input
from moothall.protocol.log.facts import Given
from moothall.protocol.work.content import Artifact
from moothall.workspace.ignored import is_cache
from moothall.workspace.listing import list_project

InputFile = str | PathLike[str] | Artifact

_MAX_FILES = 1000
_MAX_MB = 20
"""The limits for a folder that is attached whole."""


def read_inputs(values: Mapping[str, InputFile], files: Iterable[InputFile]) -> list[Given]:
    """Load the inputs. A string among `values` is text, and a path or an artifact is a file."""
    artifacts = [artifact for file in files for artifact in _load_artifacts(file)]
    return [
        *map(_load_input, values, values.values()),
        *(_load_input(a.name, a) for a in artifacts),
    ]


def _load_input(name: str, value: InputFile | bytes) -> Given:
    if isinstance(value, bytes):
        value = Artifact.of(name, value)
    if isinstance(value, PathLike | Artifact):
        return Given(name=name, artifact=_load_artifact(value))
    return Given(name=name, text=str(value))


def resolve_inputs(
    declared: Mapping[str, Input], inputs: Iterable[Given], inherited: Iterable[Given] = ()
) -> list[Given]:
    """Return the room's inputs, with defaults and `inherited` ones filled in.

    Raise a SetupError if one is unknown, missing or of the wrong type.
    """
    given: dict[str, Given] = {}
    for new in inputs:
        is_extra_file = new.artifact and new.artifact.name == new.name
        if declared and new.name not in declared and not is_extra_file:
            raise SetupError(
                f"This team has no input '{new.name}'. {suggest_name(new.name, declared)}"
            )
        if given.setdefault(new.name, new) is not new:
            raise SetupError(f"Two inputs are named {new.name}. Rename one of the files.")
    earlier = {each.name: each for each in inherited}
    for name, wanted in declared.items():
        if wanted.holds_back in given and name not in given:
            earlier.pop(name, None)  # it went with the earlier tests
            given |= _split_tests(given[wanted.holds_back], name)
    given = earlier | given

    for name, wanted in declared.items():
        if name not in given and wanted.default is not None:
            given[name] = Given(name=name, text=wanted.default)
        if name in given:
            given[name] = _apply_declaration(given[name], wanted)
        elif wanted.required:
            about = wanted.description and f" ({wanted.description.rstrip('.')})"
            raise SetupError(
                f"The input '{name}' is missing{about}. Give it with -i {name}=@FILE or "
                f"-i {name}=TEXT (in Python, inputs=…)."
            )
    return list(given.values())


def fill_goal(goal: str, declared: Mapping[str, Input], given: Iterable[Given]) -> str:
    """Replace each `{name}` of a declared input. The inserted text is not searched again.

    A file that is not plain text is represented by its name.
    """
    shown = [i for i in given if not i.hidden]
    plain = (
        i for i in shown if not (i.artifact and detect_kind(i.artifact.name, i.artifact.content))
    )
    texts = {i.name: i.artifact.name for i in shown if i.artifact} | decode_inputs(plain)
    return re.sub(
        r"\{([^{}]+)\}", lambda m: texts.get(m[1], "") if m[1] in declared else m[0], goal
    )


def _split_tests(tests: Given, name: str) -> dict[str, Given]:
    """Return the tests without some of their cases, and all of the tests under `name`."""
    source = tests.text if tests.artifact is None else decode_artifact(tests.artifact)
    visible = hold_back_cases(source) if source else None
    if visible is None:
        return {}
    return {
        tests.name: Given(name=tests.name, text=visible),
        name: tests.model_copy(update={"name": name}),
    }


def _apply_declaration(given: Given, wanted: Input) -> Given:
    """Check an input against its declaration, and copy the declaration's flags to it."""
    if wanted.type == "file" and not given.artifact:
        raise SetupError(f"The input '{given.name}' is a file. Give it with -i {given.name}=@FILE.")
    if wanted.type == "text" and given.artifact:
        _require_text(given.name, given.artifact, is_required=wanted.required)
    hidden = wanted.hidden or given.hidden
    return given.model_copy(update={"hidden": hidden, "as_text": wanted.type == "text"})


def _require_text(name: str, file: Artifact, *, is_required: bool) -> None:
    """Raise a SetupError unless the file can stand for the text input `name`."""
    text = decode_artifact_strictly(file)
    if text is None:
        if not is_document(file.content):
            raise SetupError(
                f"The input '{name}' is text, and {file.name} is not. Save it as {COMMON_FORMATS}."
            )
    elif is_required and not text.strip():
        raise SetupError(f"{file.name} is empty, and the input '{name}' needs text. Give another.")
    elif text.startswith("{\\rtf"):
        raise SetupError(f"{file.name} is RTF. Save it as plain text, PDF or docx.")


def _load_artifacts(file: InputFile) -> list[Artifact]:
    """Load a file, or the files in a folder."""
    if isinstance(file, Artifact) or not Path(file).is_dir():
        return [_load_artifact(file)]
    folder = Path(file)
    found = dict(islice(_walk_unignored(folder), _MAX_FILES + 1))
    for name in [name for name, path in found.items() if path.stat().st_size > _MAX_MB * MB]:
        skipped = found.pop(name)
        logging.getLogger("moothall").warning("Skipped: %s is over %d MB.", skipped, _MAX_MB)
    if not found:
        raise SetupError(f"The folder {folder} holds no files. Check the path.")
    if len(found) > _MAX_FILES or sum(p.stat().st_size for p in found.values()) > _MAX_MB * MB:
        raise SetupError(
            f"The folder {folder} holds over {_MAX_FILES} files or {_MAX_MB} MB. Give a part of "
            "it, give it as the workspace, or name it in an agent's `knowledge` tool."
        )
    return [Artifact.read(path, name) for name, path in found.items()]


def _walk_unignored(folder: Path) -> Iterator[tuple[str, Path]]:
    """Return a folder's files without caches and, in a repository, without what git ignores."""
    files = ((name, path) for name, path in walk_files(folder) if not is_cache(name))
    if not (folder / ".git").exists():
        return files
    listed = set(list_project(folder.resolve()))
    return ((name, path) for name, path in files if name in listed)


def _load_artifact(file: InputFile) -> Artifact:
    return file if isinstance(file, Artifact) else Artifact.read(file)
