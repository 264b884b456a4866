"""Decode the bytes of a text file."""

from collections.abc import Iterable
from pathlib import Path

from moothall.errors import SetupError
from moothall.formats.kinds import detect_binary_kind
from moothall.protocol.log.facts import Given
from moothall.protocol.work.content import Artifact


def decode(content: bytes, *, is_page: bool = False) -> str | None:
    """Return the text, with plain line ends and no byte order mark, or None if it is not text.

    A web page may declare any encoding. Other files are taken to have one that is still in use.
    """
    import chardet  # slow to import

    era = chardet.EncodingEra.ALL if is_page else chardet.EncodingEra.MODERN_WEB
    uncoloured = content.replace(b"\x1b[", b"")  # or a log from a terminal passes for binary
    found = chardet.detect(
        uncoloured, encoding_era=era, max_bytes=len(content) + 1, prefer_superset=True
    )
    if found["encoding"] is None:
        return None
    text = content.decode(found["encoding"], "replace")
    return None if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")


def is_document(content: bytes) -> bool:
    """Whether the bytes are a binary document, such as a PDF or a docx, whatever its name."""
    return detect_binary_kind(content) is not None


def decode_artifact(artifact: Artifact) -> str | None:
    """Return the artifact's text, or None if it is a picture, a document or other binary data."""
    return None if artifact.is_media or is_document(artifact.content) else decode(artifact.content)


def decode_inputs(inputs: Iterable[Given]) -> dict[str, str]:
    """Return the inputs that are text or text files, by name."""
    texts = {i.name: decode_artifact(i.artifact) if i.artifact else i.text for i in inputs}
    return {name: text for name, text in texts.items() if text is not None}


def read_text(path: Path) -> str:
    """Return a text file's content, or raise a SetupError if it is not text."""
    text = decode(Artifact.read(path, "text").content)
    if text is None:
        raise SetupError(f"{path} is not a text file. Save it as plain text, in UTF-8.")
    return text
