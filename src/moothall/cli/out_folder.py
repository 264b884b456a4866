"""Save a delivered answer in the `--out` folder, and compare such a folder with its receipt.

Under `redact`, the receipt is signed for text with placeholders, while the saved files have the
original values. A further file then holds the signed text and those values, so that `verify` can
derive the saved files from what was signed.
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

_ANSWER_FILE = "answer.txt"
_RECEIPT_FILE = "receipt.json"
RESTORED_FILE = "receipt.restored.json"


class _Restored(Value):
    """The content of `receipt.restored.json`."""

    format: Literal["moothall-restored/1"] = "moothall-restored/1"
    room: str
    originals: dict[str, Original]
    """The redacted values, by the codes of their placeholders."""
    signed: dict[str, bytes]
    """What the receipt was signed for, by its digest, wherever something was put back."""


def save_result(result: Result, folder: Path) -> list[str]:
    """Write the answer, its files and its receipt, and return the files' names."""
    files = {_file_name_for(artifact.name): artifact.content for artifact in result.artifacts}
    if result.answer:
        files.setdefault(_ANSWER_FILE, result.answer.encode())
    if result.receipt:
        files[_RECEIPT_FILE] = result.receipt.model_dump_json(indent=2).encode()
        if restoration := result._restoration:
            restored = _describe_restoration(result, restoration)
            files[RESTORED_FILE] = restored.model_dump_json(indent=2).encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return list(files)


def compare_with_receipt(folder: Path, receipt: Receipt) -> FileComparison:
    """Compare each delivered file that is in the folder with what the receipt was signed for."""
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


def _describe_restoration(result: Result, restoration: Restoration) -> _Restored:
    contents = [restoration.answer.encode(), *(file.content for file in restoration.artifacts)]
    unchanged = {file.digest for file in result.artifacts}
    signed = {sha256(each): each for each in contents if sha256(each) not in unchanged}
    originals = {code: Original(*each) for code, each in restoration.originals.items()}
    return _Restored(room=result.room, originals=originals, signed=signed)


def _read_restored(folder: Path, receipt: Receipt) -> _Restored:
    nothing = _Restored(room=receipt.room, originals={}, signed={})
    path = folder / RESTORED_FILE
    if not path.is_file():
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
    """Return, by file name, the digest of what was signed once the originals are put back."""
    # Indexed anew, so that nothing counts as signed unless it has a digest from the receipt.
    contents = {sha256(content): content for content in signed.values()}
    digests = {_ANSWER_FILE: receipt.answer}
    if answer := contents.get(receipt.answer):
        digests[_ANSWER_FILE] = sha256(restore_escaped(answer.decode(), originals).encode())
    for file in receipt.artifacts:
        if content := contents.get(file.digest):
            file = restore_file(file.with_content(content), originals)
        digests[_file_name_for(restore_file_name(file.name, originals))] = file.digest
    return digests


def _file_name_for(name: str) -> str:
    """Return the name that an artifact is saved under, which is never that of the receipt."""
    return f"artifact-{name}" if name in (_RECEIPT_FILE, RESTORED_FILE) else name
