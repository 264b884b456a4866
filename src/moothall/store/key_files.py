"""Keys. Each has a file of its own, so that a copy of the store does not give it away."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from moothall.errors import StoreError
from moothall.protocol.log.signing import Signer

SIGNING_KEY_FILE = "signing.key"


def load_signer(home: Path) -> Signer:
    return Signer(load_key(home / SIGNING_KEY_FILE, "signing"))


def load_key(path: Path, purpose: str) -> bytes:
    """It is made on first use."""
    try:
        if not path.exists():
            _create(path)
        if len(key := bytes.fromhex(path.read_text())) != 32:
            raise ValueError
        return key
    except OSError as error:
        raise StoreError(
            f"Cannot use the {purpose} key {path}: {error.strerror}. Check that its disk has room "
            "and that the file is yours."
        ) from None
    except ValueError:
        raise StoreError(
            f"The {purpose} key {path} is damaged. Restore it from a backup, or delete it to use "
            "a new key from now on."
        ) from None


def _create(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Linking a finished file into place lets two first runs agree on one whole key.
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(secrets.token_hex(32).encode())
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
