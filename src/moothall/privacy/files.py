"""Redact a file, and restore one."""

from collections.abc import Callable, Iterable, Mapping

from moothall.errors import SetupError
from moothall.formats.documents.extract import artifact_text
from moothall.formats.kinds import COMMON_FORMATS, detect_binary_kind
from moothall.formats.tables.export import workbook_as_files
from moothall.formats.text import decode_artifact, is_document
from moothall.privacy.escaping import restore_escaped
from moothall.privacy.placeholders import Original, restore
from moothall.protocol.work.content import Artifact, is_file_name


def redact_file(file: Artifact, redact: Callable[[str, str], str]) -> list[Artifact]:
    """A document becomes its text, and a workbook a table for each sheet.

    `redact` takes a text, and the suffix of the file that it is the content of.
    """
    if (texts := _texts(file)) is None:
        return [Artifact.of(redact(file.name, ""), file.content, file.media_type)]
    # The contents go first, as they may show what a file's name is.
    contents = {name: redact(text, name.rpartition(".")[2]) for name, text in texts.items()}
    clean = {redact(name, ""): content for name, content in contents.items()}
    if clean == texts and file.name in texts:
        return [file]
    return [Artifact.of(name, text) for name, text in clean.items()]


def require_redactable(files: Iterable[Artifact]) -> None:
    for file in files:
        if not (is_document(file.content) or decode_artifact(file) is not None):
            raise SetupError(
                f"{file.name} cannot be redacted, since it is neither text nor a document. Give it "
                f"as {COMMON_FORMATS}, or leave out `redact`."
            )


def restore_file(file: Artifact, originals: Mapping[str, Original]) -> Artifact:
    text = decode_artifact(file)
    whole = text and restore_escaped(text, originals, file.name.rpartition(".")[2])
    content = whole if whole and whole != text else file.content
    return Artifact.of(restore_file_name(file.name, originals), content, file.media_type)


def restore_file_name(name: str, originals: Mapping[str, Original]) -> str:
    whole: str = restore(name, originals)
    return whole if is_file_name(whole) else name


def _texts(file: Artifact) -> dict[str, str] | None:
    if detect_binary_kind(file.content) == "workbook":
        return workbook_as_files(file.name, file.content)
    if is_document(file.content):
        return {f"{file.name}.txt": artifact_text(file)}
    return None if (text := decode_artifact(file)) is None else {file.name: text}
