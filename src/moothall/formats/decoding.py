"""Decode the bytes of a text file. chardet names the encoding, and a close call is refused."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from moothall.errors import SetupError
from moothall.formats.kinds import detect_binary_kind, detect_kind
from moothall.protocol.log.facts import Given
from moothall.protocol.work.content import Artifact

if TYPE_CHECKING:
    from chardet import DetectionDict

_MIN_LEAD = 0.01
"""In chardet's confidence. A guess that leads by less is often wrong."""


def decode(content: bytes, *, is_page: bool = False) -> str | None:
    """Return the likeliest text, or None if it is not text. Its accents may be wrong.

    That is enough to search it. Text that is to be shown or saved needs `decode_strictly`.
    """
    return _decode_as(content, _rank_encodings(content, is_page)[0])


def decode_strictly(name: str, content: bytes, *, is_page: bool = False) -> str | None:
    """Return the text, or None if it is not text. Raise a SetupError if it reads in two ways."""
    best, *others = _rank_encodings(content, is_page)
    text = _decode_as(content, best)
    # Most such files are Windows-1252, so that reading needs no lead.
    if text is None or not others or text == _with_plain_line_ends(content, "cp1252"):
        return text
    for other in others:
        is_close = best["confidence"] - other["confidence"] < _MIN_LEAD
        # The variants of one language's encoding, such as Shift JIS, always tie.
        is_rival = is_close and other["language"] != best["language"]
        if is_rival and (other_text := _decode_as(content, other)) and other_text != text:
            raise SetupError(
                f"The encoding of {name} is unclear: {_first_difference(text, other_text)}. "
                "Save it as UTF-8."
            )
    return text


def is_document(content: bytes) -> bool:
    """Whether the bytes are a binary document, such as a PDF or a docx, whatever its name."""
    return detect_binary_kind(content) is not None


def decode_artifact_strictly(file: Artifact) -> str | None:
    """Return the text as `decode_strictly` does, or None for a picture or a document."""
    if file.is_media or is_document(file.content):
        return None
    is_page = detect_kind(file.name, file.content) == "page"
    return decode_strictly(file.name, file.content, is_page=is_page)


def decode_artifact(file: Artifact) -> str | None:
    """Return the text, or None if it is not a text file or its encoding is unclear."""
    with suppress(SetupError):
        return decode_artifact_strictly(file)
    return None


def decode_inputs(inputs: Iterable[Given]) -> dict[str, str]:
    """Return the inputs that are text, by name. Raise a SetupError if an encoding is unclear."""
    texts = {i.name: decode_artifact_strictly(i.artifact) if i.artifact else i.text for i in inputs}
    return {name: text for name, text in texts.items() if text is not None}


def read_text(path: Path) -> str:
    """Return a text file's content, or raise a SetupError that says why it cannot be read."""
    text = decode_strictly(str(path), Artifact.read(path, "text").content)
    if text is None:
        raise SetupError(f"{path} is not a text file. Save it as plain text, in UTF-8.")
    return text


@lru_cache(8)  # each piece of work reads the room's files again
def _rank_encodings(content: bytes, is_page: bool) -> list["DetectionDict"]:
    """Return chardet's guesses, the best first.

    A web page may declare any encoding. Other files are taken to have one that is still in use.
    """
    import chardet  # slow to import

    return chardet.detect_all(
        content.replace(b"\x1b[", b""),  # or a log from a terminal passes for binary
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.ALL if is_page else chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        prefer_superset=True,
    )


def _decode_as(content: bytes, guess: "DetectionDict") -> str | None:
    if guess["encoding"] is None:
        return None
    text = _with_plain_line_ends(content, guess["encoding"])
    return None if "\0" in text else text


def _with_plain_line_ends(content: bytes, encoding: str) -> str:
    return content.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def _first_difference(text: str, other: str) -> str:
    """Describe where two readings part. It quotes no word, since the file may be private."""
    pairs = enumerate(zip_longest(text, other, fillvalue=""))
    index, (one, another) = next((index, pair) for index, pair in pairs if pair[0] != pair[1])
    line = text.count("\n", 0, index) + 1
    return f"line {line} may hold {one!r} or {another!r}"
