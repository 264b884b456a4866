"""Redact whole messages and files, and restore a result."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

from moothall.errors import SetupError
from moothall.privacy.placeholders import Original, restore
from moothall.privacy.redactor import Redactor
from moothall.protocol.charter import Charter
from moothall.protocol.content import Artifact, is_file_name
from moothall.protocol.facts import Given
from moothall.protocol.link import ReadState, WriteState
from moothall.protocol.results import Restoration, Result
from moothall.protocol.uses import Source
from moothall.reading.office import text_in
from moothall.reading.tables import read_tables
from moothall.reading.text import is_document, text_of

T = TypeVar("T")

_CONTENT = frozenset(
    {"text", "goal", "instruction", "data", "metadata", "reason", "reply", "arguments", "query"}
    | {"value", "expected", "description", "examples", "default", "source", "rubric", "system"}
    | {"unseen"}
)
"""The fields that hold users' words. All others hold handles, keys, digests and numbers."""
_SETTLED = ("attachments", "illustrations", "schema", "output", "shape")
"""Files that have come from the room, and schemas."""


def redacted(value: T, redactor: Redactor, met: list[Artifact] | None = None) -> T:
    """Any value of the protocol, or a prompt. The files in the outcome are added to `met`."""

    def walk(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: walk(each) for key, each in item.items()}
        if type(item) in (tuple, list):
            return type(item)(each for whole in item for each in parts(whole))
        if isinstance(item, BaseModel):
            return item.model_copy(update=changes(item, type(item).model_fields))
        if dataclasses.is_dataclass(item) and not isinstance(item, type):
            names = [field.name for field in dataclasses.fields(item)]
            return dataclasses.replace(item, **changes(item, names))
        return item

    def changes(item: Any, names: Iterable[str]) -> dict[str, Any]:
        content = _CONTENT - {"source"} if isinstance(item, Charter) else _CONTENT
        content |= {"name"} if isinstance(item, Source) else set()
        content |= {"key"} if isinstance(item, ReadState | WriteState) else set()
        own = (name for name in names if name not in _SETTLED)
        return {n: (redactor.data if n in content else walk)(getattr(item, n)) for n in own}

    def parts(item: Any) -> list[Any]:
        file = item.artifact if isinstance(item, Given) else item
        if not isinstance(file, Artifact):
            return [walk(item)]
        files = _files(file, redactor)
        if met is not None:
            met.extend(files)
        if file is item:
            return files
        names = [each.name for each in files]
        names[0] = names[0] if item.name == file.name else item.name
        pairs = zip(names, files, strict=True)
        return [item.model_copy(update={"name": name, "artifact": each}) for name, each in pairs]

    redacted_value: T = walk(value)
    return redacted_value


def require_redactable(inputs: Iterable[Given]) -> None:
    for file in (given.artifact for given in inputs if given.artifact):
        if _texts(file) is None:
            raise SetupError(
                f"{file.name} cannot be redacted, since it is not text, PDF, docx or xlsx. Give it "
                "as one of those, or leave out `redact`."
            )


def restored(result: Result, redactor: Redactor) -> Result:
    """What was delivered, and what is asked. Drafts and verdicts keep their placeholders."""
    questions = [q.model_copy(update={"text": redactor.restored(q.text)}) for q in result.questions]
    texts = [result.answer, result.data, *((f.name, text_of(f)) for f in result.artifacts)]
    originals = redactor.originals_in(str(texts))
    delivered = restore({"answer": result.answer, "data": result.data}, originals)
    files = [restored_file(file, originals) for file in result.artifacts]
    whole = result.model_copy(update={**delivered, "artifacts": files, "questions": questions})
    if originals:
        whole._restoration = Restoration(result.answer or "", result.artifacts, dict(originals))
    return whole


def restored_file(file: Artifact, originals: Mapping[str, Original]) -> Artifact:
    text = text_of(file)
    whole = restore(text, originals)
    content = file.content if whole == text else whole
    return Artifact.of(restored_name(file.name, originals), content, file.media_type)


def restored_name(name: str, originals: Mapping[str, Original]) -> str:
    whole: str = restore(name, originals)
    return whole if is_file_name(whole) else name


def _files(file: Artifact, redactor: Redactor) -> list[Artifact]:
    """A document becomes its text, and a workbook a table for each sheet."""
    if (texts := _texts(file)) is None:
        return [Artifact.of(redactor.text(file.name), file.content, file.media_type)]
    clean = {redactor.text(name): redactor.text(text) for name, text in texts.items()}
    if clean == texts and file.name in texts:
        return [file]
    return [Artifact.of(name, text) for name, text in clean.items()]


def _texts(file: Artifact) -> dict[str, str] | None:
    if is_document(file.content):
        return {f"{file.name}.txt": text_in(file)}
    if file.name.lower().endswith(".xlsx") and file.content.startswith(b"PK"):
        tables = read_tables(file.name, file.content)
        return {f"{table.name}.csv": table.as_csv() for table in tables}
    return None if (text := text_of(file)) is None else {file.name: text}
