"""The folder that `--out` fills: the answer, its files and its receipt.

Under `redact` the receipt is for text with placeholders, and the saved files have the originals.
A further file then holds that text and those originals, so that the one can be led to the other.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from moothall.errors import SetupError
from moothall.privacy.escaping import restore_escaped
from moothall.privacy.files import restore_file, restore_file_name
from moothall.privacy.placeholders import Original
from moothall.protocol.log.receipts import Receipt
from moothall.protocol.log.verify import FileComparison
from moothall.protocol.values import Value, sha256
from moothall.protocol.views.results import Restoration, Result
from moothall.store.local.originals import LocalOriginals

_ANSWER = "answer.txt"
_RECEIPT = "receipt.json"
RESTORED_FILE = "receipt.restored.json"


class _Restored(Value):
    format: Literal["moothall-restored/1"] = "moothall-restored/1"
    room: str
    originals: dict[str, Original]
    """By the codes of their placeholders."""
    signed: dict[str, bytes]
    """What the receipt was signed for, by its digest, wherever something was put back."""


def save_result(result: Result, folder: Path) -> list[str]:
    """Write what was delivered, and return the names."""
    files = {_saved_as(artifact.name): artifact.content for artifact in result.artifacts}
    if result.answer:
        files.setdefault(_ANSWER, result.answer.encode())
    if result.receipt:
        files[_RECEIPT] = result.receipt.model_dump_json(indent=2).encode()
        if restoration := result._restoration:
            restored = _restored(result, restoration)
            files[RESTORED_FILE] = restored.model_dump_json(indent=2).encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return list(files)


def compare_with_receipt(folder: Path, receipt: Receipt) -> FileComparison:
    """Hold the delivered files that are in the folder to the receipt."""
    restored = _read_restored(folder, receipt)
    # The hub never saw the originals, so only the machine that redacted them can vouch for them.
    confirmed = LocalOriginals().find("", list(restored.originals)) if restored.originals else {}
    digests = _expected_digests(receipt, restored.signed, restored.originals | confirmed)
    files = {
        name: sha256((folder / name).read_bytes()) == digest
        for name, digest in digests.items()
        if (folder / name).is_file()
    }
    return FileComparison(files, len(restored.originals) - len(confirmed))


def _restored(result: Result, restoration: Restoration) -> _Restored:
    contents = [restoration.answer.encode(), *(file.content for file in restoration.artifacts)]
    unchanged = {file.digest for file in result.artifacts}
    signed = {sha256(each): each for each in contents if sha256(each) not in unchanged}
    originals = {code: Original(*each) for code, each in restoration.originals.items()}
    return _Restored(room=result.room, originals=originals, signed=signed)


def _read_restored(folder: Path, receipt: Receipt) -> _Restored:
    nothing = _Restored(room=receipt.room, originals={}, signed={})
    if not (path := folder / RESTORED_FILE).is_file():
        return nothing
    try:
        restored = _Restored.model_validate_json(path.read_bytes())
    except ValidationError:
        remedy = f"Save it again with: moothall resume {receipt.room} --out DIR"
        raise SetupError(f"{path} cannot be read. {remedy}") from None
    return restored if restored.room == receipt.room else nothing  # left by an earlier run


def _expected_digests(
    receipt: Receipt, signed: Mapping[str, bytes], originals: Mapping[str, Original]
) -> dict[str, str]:
    """Of what was signed, with the originals put back, by the names that it is saved under."""
    # Indexed anew, so that nothing counts as signed unless it has a digest from the receipt.
    contents = {sha256(content): content for content in signed.values()}
    digests = {_ANSWER: receipt.answer}
    if answer := contents.get(receipt.answer):
        digests[_ANSWER] = sha256(restore_escaped(answer.decode(), originals).encode())
    for file in receipt.artifacts:
        if content := contents.get(file.digest):
            file = restore_file(file.with_content(content), originals)
        digests[_saved_as(restore_file_name(file.name, originals))] = file.digest
    return digests


def _saved_as(name: str) -> str:
    """An artifact must not pass for the receipt."""
    return f"artifact-{name}" if name in (_RECEIPT, RESTORED_FILE) else name
