"""The `files` tool."""

from pathlib import Path

import pytest
from support.commands import write
from support.documents import pdf
from support.teams import using

from moothall import tools
from moothall.testing import Use


@pytest.fixture
def escapes():
    """Fill the folder `docs`, and return paths to secrets that the tool must not reach."""
    secret = write("secret.txt", "secret").absolute()
    write("docs/.env", "secret")
    write("docs/sub/a.txt", "tide")
    Path("docs/b.pdf").write_bytes(pdf("moon"))
    Path("docs/link").symlink_to(secret)
    return ["../secret.txt", str(secret), "link", ".env"]


def test_it_lists_and_reads_the_files_in_its_folder(escapes):
    uses = [Use("list_files"), Use("read_file", path="sub/a.txt"), Use("read_file", path="b.pdf")]
    seen, _ = using(tools.Files("docs"), uses)
    assert [each.text for each in seen] == ["b.pdf\nlink\nsub/", "tide", "moon"]


def test_it_reaches_no_file_that_is_hidden_or_outside_its_folder(escapes):
    reads = [Use("read_file", path=path) for path in escapes]
    writes = [Use("write_file", path=path, text="new") for path in escapes]
    seen, _ = using(tools.Files("docs", write=True), reads, writes)
    assert [each.failed for each in seen] == [True] * 8
    assert Path("secret.txt").read_text() == Path("docs/.env").read_text() == "secret"


@pytest.mark.parametrize("allowed", [True, False])
def test_it_writes_only_if_that_is_allowed(allowed):
    Path("docs").mkdir()
    use = Use("write_file", path="new/c.txt", text="new")
    [seen], _ = using(tools.Files("docs", write=allowed), use)
    assert seen.failed != allowed
    assert [path.read_text() for path in Path("docs").rglob("*.txt")] == ["new"] * allowed
