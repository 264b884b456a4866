"""Redact a file's name and content, and restore them."""

from collections.abc import Callable, Iterable, Mapping

from moothall.errors import SetupError
from moothall.formats.decoding import decode_artifact, decode_artifact_strictly, is_document
from moothall.formats.documents.extract import artifact_text
from moothall.formats.kinds import COMMON_FORMATS, detect_binary_kind
from moothall.formats.tables.export import workbook_as_files
from moothall.privacy.escaping import restore_escaped
from moothall.privacy.placeholders import Original, restore
from moothall.protocol.work.content import Artifact, is_file_name


def redact_file(file: Artifact, redact: Callable[[str, str], str]) -> list[Artifact]:
    """Return the redacted files. A document becomes its text, and a workbook its tables as CSV.

    `redact` takes a text, and the suffix of the file that the text is the content of.
    """
    texts = _as_text_files(file)
    if texts is None:
        return [Artifact.of(redact(file.name, ""), file.content, file.media_type)]
    # The contents go first, as they may show what a file's name is.
    contents = {name: redact(text, name.rpartition(".")[2]) for name, text in texts.items()}
    clean = {redact(name, ""): content for name, content in contents.items()}
    if clean == texts and file.name in texts:
        return [file]
    return [Artifact.of(name, text) for name, text in clean.items()]


def require_redactable(files: Iterable[Artifact]) -> None:
    """Raise a SetupError if a file is neither text nor a document, such as a picture."""
    for file in files:
        if not (is_document(file.content) or decode_artifact_strictly(file) is not None):
            raise SetupError(
                f"{file.name} cannot be redacted, since it is neither text nor a document. Give it "
                f"as {COMMON_FORMATS}, or leave out `redact`."
            )


def restore_file(file: Artifact, originals: Mapping[str, Original]) -> Artifact:
    """Put the originals back into a file's name and text, escaped as its format needs."""
    text = decode_artifact(file)
    restored = text and restore_escaped(text, originals, file.name.rpartition(".")[2])
    content = restored if restored and restored != text else file.content
    return Artifact.of(restore_file_name(file.name, originals), content, file.media_type)


def restore_file_name(name: str, originals: Mapping[str, Original]) -> str:
    """Put the originals back into a name, unless it would then be no safe file name."""
    restored: str = restore(name, originals)
    return restored if is_file_name(restored) else name


def _as_text_files(file: Artifact) -> dict[str, str] | None:
    """Return the text files that a file becomes, by name, or None if it has no text."""
    if detect_binary_kind(file.content) == "workbook":
        return workbook_as_files(file.name, file.content)
    if is_document(file.content):
        return {f"{file.name}.txt": artifact_text(file)}
    text = decode_artifact_strictly(file)
    return None if text is None else {file.name: text}
