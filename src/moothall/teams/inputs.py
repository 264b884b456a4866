"""What a team takes from its asker besides the goal."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal

from pydantic import model_validator

from moothall.errors import SetupError, choices
from moothall.protocol.content import Artifact
from moothall.protocol.facts import Given
from moothall.reading.options import Options
from moothall.reading.text import text_of, texts_of

File = str | PathLike[str] | Artifact


class Input(Options):
    description: str = ""
    type: Literal["text", "file"] = "text"
    """`text` takes a value or a text file, and `file` takes a file of any kind."""
    required: bool = True
    default: str | None = None
    hidden: bool = False
    """Only hidden checks see it."""

    @model_validator(mode="wrap")
    @classmethod
    def _may_be_its_description(cls, given: Any, validate: Any) -> Any:
        return validate({"description": given} if isinstance(given, str) else given or {})


def gather(
    declared: Mapping[str, Input],
    values: Mapping[str, File],
    files: Iterable[File],
    inherited: Iterable[Given],
) -> list[Given]:
    """A string among `values` is text; a path or an artifact is a file."""
    given = {earlier.name: earlier for earlier in inherited}
    for name, value in values.items():
        if declared and name not in declared:
            raise SetupError(f"This team has no input '{name}'. {choices(name, declared)}")
        given[name] = _given(name, value, declared.get(name))
    artifacts = [
        _artifact(file)
        for file in ([files] if isinstance(files, str | PathLike | Artifact) else files)
    ]
    for artifact in artifacts:
        if artifact.name in values or sum(a.name == artifact.name for a in artifacts) > 1:
            raise SetupError(f"Two inputs are named {artifact.name}. Rename one of the files.")
        given[artifact.name] = _given(artifact.name, artifact, declared.get(artifact.name))

    for name, wanted in declared.items():
        if name not in given and wanted.default is not None:
            given[name] = _given(name, wanted.default, wanted)
        if name not in given and wanted.required:
            about = wanted.description and f" ({wanted.description.rstrip('.')})"
            raise SetupError(
                f"The input '{name}' is missing{about}. Give it with -i {name}=@FILE or "
                f"-i {name}=TEXT (in Python, inputs=…)."
            )
    return list(given.values())


def fill_in(goal: str, declared: Mapping[str, Input], given: Iterable[Given]) -> str:
    """Replace each `{name}` of a declared input. What is put in is not looked at again."""
    texts = texts_of(i for i in given if not i.hidden)
    return re.sub(
        r"\{([^{}]+)\}", lambda m: texts.get(m[1], "") if m[1] in declared else m[0], goal
    )


def _given(name: str, value: File | bytes, wanted: Input | None) -> Given:
    hidden = bool(wanted and wanted.hidden)
    if isinstance(value, bytes):
        value = Artifact.of(name, value)
    if not isinstance(value, PathLike | Artifact):
        if wanted and wanted.type == "file":
            raise SetupError(f"The input '{name}' is a file. Give it with -i {name}=@FILE.")
        return Given(name=name, text=str(value), hidden=hidden)
    artifact = _artifact(value)
    if wanted and wanted.type == "text" and text_of(artifact) is None:
        raise SetupError(
            f"The input '{name}' is text, and {artifact.name} is not. Save it as text."
        )
    return Given(name=name, artifact=artifact, hidden=hidden)


def _artifact(file: File) -> Artifact:
    return file if isinstance(file, Artifact) else Artifact.read(file)
