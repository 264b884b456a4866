"""Tell a file's media type, in the same way on every machine.

The system's own table is not used: a slim container has none, and Windows calls a CSV a workbook.
"""

import mimetypes
import re
from functools import cache
from pathlib import PurePosixPath

UNKNOWN_TYPE = "application/octet-stream"

MEDIA_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"%PDF-\d",
}
"""The types that a model can be shown as they are, and the bytes that each begins with."""

_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
_MISSING_FROM_PYTHON = {
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".epub": "application/epub+zip",
    ".flac": "audio/flac",
    ".gz": "application/gzip",
    ".ipynb": "application/x-ipynb+json",
    ".js": "text/javascript",
    ".jsonl": "application/jsonl",
    ".m4a": "audio/mp4",
    ".md": "text/markdown",
    ".odp": f"{_OPEN_DOCUMENT}.presentation",
    ".ods": f"{_OPEN_DOCUMENT}.spreadsheet",
    ".odt": f"{_OPEN_DOCUMENT}.text",
    ".ogg": "audio/ogg",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
    ".rtf": "application/rtf",
    ".sql": "application/sql",
    ".toml": "application/toml",
    ".webp": "image/webp",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".yaml": "application/yaml",
    ".yml": "application/yaml",
}


def media_type_of(name: str, content: bytes, declared: str | None = None) -> str:
    """Return a file's media type: by its first bytes, else as declared, else by its extension.

    The bytes count first, since providers refuse a JPEG that is called a PNG.
    """
    for media_type, signature in MEDIA_SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return media_type
    if declared and declared != UNKNOWN_TYPE:
        return declared
    _, standard = _table().types_map
    return standard.get(PurePosixPath(name).suffix.lower(), UNKNOWN_TYPE)


def extension_for(media_type: str | None) -> str:
    """Return the type's file extension with its dot, or an empty string if it is not known."""
    bare = (media_type or "").partition(";")[0].strip()
    return _table().guess_extension(bare) or ""


@cache
def _table() -> mimetypes.MimeTypes:
    table = mimetypes.MimeTypes()
    for extension, media_type in _MISSING_FROM_PYTHON.items():
        table.add_type(media_type, extension)
    return table
