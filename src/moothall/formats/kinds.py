"""Detect what kind of document a file is."""

import io
import re
from pathlib import PurePosixPath
from typing import Literal
from zipfile import ZipFile

DocumentKind = Literal["pdf", "office", "workbook", "book", "locked", "page", "notebook"]

COMMON_FORMATS = "text, PDF, docx, xlsx or pptx"
"""For messages that advise a format to save in."""

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_KINDS_BY_OLE_STREAM: dict[str, DocumentKind | None] = {
    "EncryptedPackage": "locked",
    "WordDocument": None,  # these two may have a workbook inside
    "PowerPoint Document": None,
    "Workbook": "workbook",
}
_KINDS_BY_ARCHIVE_PART: dict[str, DocumentKind] = {
    r"word/document\d*\.xml|ppt/presentation\.xml": "office",
    r"xl/workbook\.xml": "workbook",
    r"META-INF/container\.xml": "book",
}
_KINDS_BY_SUFFIX: dict[str, DocumentKind] = {
    ".html": "page",
    ".htm": "page",
    ".xhtml": "page",
    ".ipynb": "notebook",
}


def detect_kind(name: str, content: bytes) -> DocumentKind | None:
    """Return the kind of document, or None for plain text and unknown formats.

    Pages and notebooks are text, so their suffix decides. Under another, they are source code.
    """
    suffix = PurePosixPath(name).suffix.lower()
    if not suffix and re.match(rb"(?i)\s*<(!doctype )?html", content):
        return "page"
    return detect_binary_kind(content) or _KINDS_BY_SUFFIX.get(suffix)


def detect_binary_kind(content: bytes) -> DocumentKind | None:
    """Return the kind of document that the content alone shows, if any."""
    if content[:1024].lstrip().startswith(b"%PDF-"):
        return "pdf"
    if content.startswith(_OLE_SIGNATURE):
        streams = (
            name for name in _KINDS_BY_OLE_STREAM if f"{name}\0".encode("utf-16-le") in content
        )
        return _KINDS_BY_OLE_STREAM.get(next(streams, ""))
    if not content.startswith(b"PK\3\4"):
        return None
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            names = archive.namelist()
            if "META-INF/manifest.xml" in names or "content.xml" in names:
                return _detect_open_document(archive)
    except Exception:  # a damaged archive raises whatever it trips over
        return None
    for pattern, kind in _KINDS_BY_ARCHIVE_PART.items():
        if any(re.fullmatch(pattern, name) for name in names):
            return kind
    return None


def is_rtf(content: bytes) -> bool:
    """Return whether the file is RTF, which is text but unreadable under its markup."""
    return content.startswith(b"{\\rtf")


def _detect_open_document(archive: ZipFile) -> DocumentKind | None:
    def read_start(name: str) -> bytes:
        if name not in archive.namelist():
            return b""
        with archive.open(name) as part:
            return part.read(100_000)

    if b"encryption-data" in read_start("META-INF/manifest.xml"):
        return "locked"
    media_type = read_start("mimetype")
    if b"opendocument" not in media_type:
        return None
    return "workbook" if b"spreadsheet" in media_type else "office"
