"""Look into a zip archive, such as a docx or xlsx file, without unpacking it."""

import io
from zipfile import ZipFile, ZipInfo

from moothall.protocol.limits import MB

MAX_UNPACKED_MB = 100


def list_entries(content: bytes) -> list[ZipInfo]:
    """Return the archive's entries, or none if the content is no archive."""
    if not content.startswith(b"PK"):
        return []
    with ZipFile(io.BytesIO(content)) as archive:
        return archive.infolist()


def is_too_large_unpacked(content: bytes) -> bool:
    return sum(entry.file_size for entry in list_entries(content)) > MAX_UNPACKED_MB * MB
