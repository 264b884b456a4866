"""Load the signing key and the redaction key, and make each on first use.

Each key has a file of its own, so that a copy of the store does not give it away.
"""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from moothall.config.environment import Settings
from moothall.errors import SetupError, StoreError
from moothall.protocol.log.signing import Signer

SIGNING_KEY_FILE = "signing.key"


def load_signer(home: Path) -> Signer:
    """Return the signer of the hub whose data folder this is."""
    return Signer(_load_key(home / SIGNING_KEY_FILE, "signing"))


def load_redaction_key(settings: Settings) -> bytes:
    """Return the key that encrypts redacted values. It must be kept outside the data folder."""
    path = settings.redaction_key_file
    if is_in_data_folder(path, settings):
        raise SetupError(
            f"The redaction key {path} is in the data folder, beside what it encrypts. "
            "Set MOOTHALL_REDACTION_KEY_FILE to a path outside it."
        )
    return _load_key(path, "redaction")


def is_in_data_folder(path: Path, settings: Settings) -> bool:
    return path.resolve().is_relative_to(settings.home.resolve())


def _load_key(path: Path, purpose: str) -> bytes:
    """Return the 32 bytes of a key file, which is made if it is missing."""
    try:
        if not path.exists():
            _create(path)
        key = bytes.fromhex(path.read_text())
        if len(key) != 32:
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
