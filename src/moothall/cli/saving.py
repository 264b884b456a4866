"""The folder that `--out` fills: the answer, its files and its receipt."""

from pathlib import Path

from moothall.protocol.receipts import Receipt
from moothall.protocol.results import Result
from moothall.protocol.values import sha256

_ANSWER, _RECEIPT = "answer.txt", "receipt.json"


def save(result: Result, folder: Path) -> list[str]:
    """Write what was delivered, and return the names."""
    files = {_saved_as(artifact.name): artifact.content for artifact in result.artifacts}
    if result.answer:
        files.setdefault(_ANSWER, result.answer.encode())
    if result.receipt:
        files[_RECEIPT] = result.receipt.model_dump_json(indent=2).encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return list(files)


def matches(folder: Path, receipt: Receipt) -> dict[str, bool]:
    """For each delivered file that is in the folder, whether it is unchanged."""
    digests = {_ANSWER: receipt.answer} | {_saved_as(a.name): a.digest for a in receipt.artifacts}
    return {
        name: sha256((folder / name).read_bytes()) == digest
        for name, digest in digests.items()
        if (folder / name).is_file()
    }


def _saved_as(name: str) -> str:
    """An artifact must not pass for the receipt."""
    return f"artifact-{name}" if name == _RECEIPT else name
