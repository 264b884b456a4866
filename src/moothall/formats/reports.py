"""The files of a draft that people read as prose. Checks read them as they read its text."""

from moothall.formats.text import decode
from moothall.protocol.work.content import Artifact

REPORT_SUFFIXES = (".md", ".txt")


def report_text(file: Artifact) -> str | None:
    """The file's text, if it is a report."""
    return decode(file.content) if file.name.lower().endswith(REPORT_SUFFIXES) else None
