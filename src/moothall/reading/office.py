"""The text of PDF and Word files. Only agents' processes parse them, never the hub."""

import io
import logging
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from moothall.errors import SetupError, describe
from moothall.protocol.content import Artifact
from moothall.protocol.facts import Given
from moothall.protocol.limits import MB
from moothall.reading.text import is_document, texts_of

MOST_PAGES = 500
MOST_UNPACKED_MB = 100
PICTURES_LEFT_OUT = "[The document's pictures are left out.]"
"""Ends the text of a document that has any. They may be whole scanned pages."""

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_SPACING = {f"{_WORD}tab": "\t", f"{_WORD}br": "\n", f"{_WORD}noBreakHyphen": "-"}


def readable(inputs: Iterable[Given]) -> dict[str, str]:
    """The inputs that are text, by name. That includes documents that were given as text."""
    inputs = list(inputs)
    documents = {
        given.name: text_in(given.artifact)
        for given in inputs
        if given.as_text and given.artifact and is_document(given.artifact.content)
    }
    return texts_of(inputs) | documents


def text_in(document: Artifact) -> str:
    return document_text(document.name, document.content)


def document_text(name: str, content: bytes) -> str:
    try:
        text = _read(content)
    except SetupError as error:
        raise SetupError(f"{name} {error}") from None
    except Exception as error:  # the parsers raise whatever they trip over
        raise SetupError(
            f"{name} cannot be read ({describe(error):.100}). Save it again, as text, PDF or docx."
        ) from None
    if text in ("", PICTURES_LEFT_OUT):
        raise SetupError(f"{name} holds no text. If it is a scan, run OCR on it first.")
    return text


def unpacks_too_large(content: bytes) -> bool:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED_MB * MB


@lru_cache(8)
def _read(content: bytes) -> str:
    parts = _paragraphs(content) if content.startswith(b"PK") else _pages(content)
    return "\n".join(parts).replace("\0", "").encode(errors="replace").decode().strip()


def _pages(content: bytes) -> Iterator[str]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    reader = PdfReader(io.BytesIO(content))
    if reader.is_encrypted and not reader.decrypt(""):
        raise SetupError("is locked with a password. Save it without one.")
    if len(reader.pages) > MOST_PAGES:
        raise SetupError(f"has over {MOST_PAGES} pages. Give a part of it.")
    yield from (page.extract_text() for page in reader.pages)
    with suppress(Exception):  # a damaged picture leaves the text readable
        if any(len(page.images) for page in reader.pages):
            yield PICTURES_LEFT_OUT


def _paragraphs(content: bytes) -> Iterator[str]:
    """Those of tables, text boxes, headers, footers and footnotes too."""
    import docx
    from docx.oxml import parse_xml

    if unpacks_too_large(content):
        raise SetupError(f"unpacks to over {MOST_UNPACKED_MB} MB. Give a part of it.")
    document = docx.Document(io.BytesIO(content))
    related: dict[str, Any] = document.part.related_parts
    margins = {str(part.partname): part for part in related.values()}
    heads = [part.element for name, part in sorted(margins.items()) if "/header" in name]
    feet = [part.element for name, part in sorted(margins.items()) if "/footer" in name]
    notes = [
        parse_xml(part.blob)
        for name, part in sorted(margins.items())
        if name.endswith(("/footnotes.xml", "/endnotes.xml"))
    ]
    for root in (*heads, document.element, *notes, *feet):
        for paragraph in root.iter(f"{_WORD}p"):
            if next(paragraph.iterancestors(_FALLBACK), None) is None:  # else it is a second copy
                yield "".join(_runs(paragraph))
    if any("/media/" in name or "/charts/" in name for name in margins):
        yield PICTURES_LEFT_OUT


def _runs(element: Any) -> Iterator[str]:
    for child in element:
        if child.tag == f"{_WORD}t":
            yield child.text or ""
        elif child.tag in _SPACING:
            yield _SPACING[child.tag]
        elif child.tag not in (f"{_WORD}p", f"{_WORD}pPr"):
            yield from _runs(child)
