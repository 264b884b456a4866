"""What kind of document a file is."""

import io
import re
from pathlib import PurePosixPath
from typing import Literal
from zipfile import ZipFile

DocumentKind = Literal["pdf", "office", "workbook", "book", "locked", "page", "notebook"]

COMMON_FORMATS = "text, PDF, docx, xlsx or pptx"
"""The commonest, for a remedy."""

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_STREAMS: dict[str, DocumentKind | None] = {
    "EncryptedPackage": "locked",
    "WordDocument": None,  # these two may have a workbook inside
    "PowerPoint Document": None,
    "Workbook": "workbook",
}
_PARTS: dict[str, DocumentKind] = {
    r"word/document\d*\.xml|ppt/presentation\.xml": "office",
    r"xl/workbook\.xml": "workbook",
    r"META-INF/container\.xml": "book",
}
_SUFFIXES: dict[str, DocumentKind] = {
    ".html": "page",
    ".htm": "page",
    ".xhtml": "page",
    ".ipynb": "notebook",
}


def detect_kind(name: str, content: bytes) -> DocumentKind | None:
    """Pages and notebooks are text, so their names decide. Under another, they are source code."""
    suffix = PurePosixPath(name).suffix.lower()
    if not suffix and re.match(rb"(?i)\s*<(!doctype )?html", content):
        return "page"
    return detect_binary_kind(content) or _SUFFIXES.get(suffix)


def detect_binary_kind(content: bytes) -> DocumentKind | None:
    if content[:1024].lstrip().startswith(b"%PDF-"):
        return "pdf"
    if content.startswith(_OLD_OFFICE):
        streams = (name for name in _STREAMS if f"{name}\0".encode("utf-16-le") in content)
        return _STREAMS.get(next(streams, ""))
    if not content.startswith(b"PK\3\4"):
        return None
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            names = archive.namelist()
            if "META-INF/manifest.xml" in names or "content.xml" in names:
                return _open_document(archive)
    except Exception:  # a damaged archive raises whatever it trips over
        return None
    found = (kind for part, kind in _PARTS.items() if any(re.fullmatch(part, n) for n in names))
    return next(found, None)


def is_rtf(content: bytes) -> bool:
    """It is text, but so thick with markup that its words cannot be read off it."""
    return content.startswith(b"{\\rtf")


def _open_document(archive: ZipFile) -> DocumentKind | None:
    def beginning(name: str) -> bytes:
        if name not in archive.namelist():
            return b""
        with archive.open(name) as part:
            return part.read(100_000)

    if b"encryption-data" in beginning("META-INF/manifest.xml"):
        return "locked"
    if b"opendocument" not in (media_type := beginning("mimetype")):
        return None
    return "workbook" if b"spreadsheet" in media_type else "office"
