"""Read a draft's .md and .txt files, which checks treat as part of the draft's text."""

from moothall.formats.decoding import decode
from moothall.protocol.work.content import Artifact

REPORT_SUFFIXES = (".md", ".txt")


def report_text(file: Artifact) -> str | None:
    """Return the file's text if it is a report, and otherwise None."""
    return decode(file.content) if file.name.lower().endswith(REPORT_SUFFIXES) else None
