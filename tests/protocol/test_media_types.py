"""A file's media type does not depend on the machine."""

import mimetypes

import pytest

from moothall import Artifact
from moothall.protocol.work.media_types import extension_for

WEBP = b"RIFF\n\0\0\0WEBPVP8 "
JPEG = b"\xff\xd8\xff\xe0"


@pytest.mark.parametrize(
    ("name", "content", "declared", "media_type"),
    [
        ("a.WEBP", b"", None, "image/webp"),
        ("download", WEBP, None, "image/webp"),
        ("a.png", JPEG, None, "image/jpeg"),
        ("a", JPEG, "image/jpg", "image/jpeg"),
        ("a.md", b"# A", "application/octet-stream", "text/markdown"),
        ("a.txt", b"a,b", "text/csv", "text/csv"),
        ("a.csv", b"a,b", None, "text/csv"),
        ("a.pdf.gz", b"\x1f\x8b", None, "application/gzip"),
        ("a.odt", b"PK", None, "application/vnd.oasis.opendocument.text"),
        ("Makefile", b"all:", None, "application/octet-stream"),
    ],
)
def test_bytes_count_before_a_declared_type_and_that_before_the_name(
    name, content, declared, media_type, monkeypatch
):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".csv", "application/vnd.ms-excel")  # as on Windows
    assert Artifact.of(name, content, declared).media_type == media_type


def test_a_file_without_a_name_gets_the_extension_of_its_type():
    types = ("image/webp", "image/jpeg", "text/csv; charset=utf-8", "a/b", None)
    assert [extension_for(each) for each in types] == [".webp", ".jpg", ".csv", "", ""]
