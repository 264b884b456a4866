"""Decode text files, add or remove a code fence, and tidy or shorten text."""

import re
from collections.abc import Iterable
from pathlib import Path

from moothall.errors import SetupError
from moothall.formats.kinds import detect_binary_kind
from moothall.protocol.log.facts import Given
from moothall.protocol.values import json_text
from moothall.protocol.work.content import Artifact, Completion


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


def completion_text(content: Completion) -> str:
    """Return an answer as one text, with its data and text files unless it quotes them already."""
    parts = [content.text.strip(), unquoted_json(content.text, content.data)]
    for file in content.artifacts:
        text = (decode_artifact(file) or "").strip()
        if text not in content.text:
            parts.append(f"{file.name}:\n{add_fence(text)}")
    return "\n\n".join(filter(None, parts))


def unquoted_json(text: str, data: object) -> str:
    """Return the data as JSON, or "" if there is none or the text holds it, in whatever layout."""
    written = "" if data is None else json_text(data)
    return "" if "".join(written.split()) in "".join(text.split()) else written


def read_text(path: Path) -> str:
    """Return a text file's content, or raise a SetupError if it is not text."""
    text = decode(Artifact.read(path, "text").content)
    if text is None:
        raise SetupError(f"{path} is not a text file. Save it as plain text, in UTF-8.")
    return text


def add_fence(text: str, language: str = "") -> str:
    """Put the text in a Markdown code fence that is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def strip_fence(text: str) -> str:
    """Remove the code fence from a file that was copied from a chat. Lines keep their numbers."""
    fenced = re.fullmatch(r"```\w*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text


def collapse_spaces(text: str) -> str:
    """Return the text on one line, with single spaces between its words and none around them."""
    return " ".join(text.split())


def last_line(text: str) -> str:
    """Return the last line that is not blank."""
    return text.strip().rpartition("\n")[2]


def replace_surrogates(text: str) -> str:
    """Return the text with "?" for each lone surrogate, which could not be stored or sent."""
    return text.encode(errors="replace").decode()


def shorten(text: str, limit: int) -> str:
    """Return about `limit` characters of the text's beginning and end, with the cut marked."""
    if len(text) <= limit:
        return text
    half = max(limit // 2, 1)
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters cut …]\n{text[-half:]}"
