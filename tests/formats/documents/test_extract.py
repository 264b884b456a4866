"""A file that cannot be read is refused, with its name and the cause."""

import pytest
from support.documents import SCAN, at, drawn, word, zipped

from moothall.errors import SetupError
from moothall.formats.documents.extract import file_text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (drawn(SCAN + at(50, 20, " Scanned by Acme")), "is a scan"),
        (drawn(*[""] * 501), "has over 500 pages"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage\0".encode("utf-16-le"), "is locked"),
        (zipped({"META-INF/manifest.xml": "<encryption-data/>"}), "is locked"),
        (zipped({"word/document.xml": "<a"}), "cannot be read"),
        (word(""), "holds no text"),
        (b"\0\1\2", "is not in a format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_by_name(content, cause):
    with pytest.raises(SetupError, match=f"^a.file {cause}"):
        file_text("a.file", content)


def test_a_file_that_unpacks_too_large_is_refused_unread():
    with pytest.raises(SetupError, match="unpacks to over 100 MB"):
        file_text("a.pptx", zipped({"ppt/presentation.xml": bytes(110_000_000)}))
