"""Write a served hub's address beside its store, so that other commands can find the hub."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def publish(store: Path, url: str) -> Iterator[None]:
    """Write the address, and hold a lock for the length of the block to show that it is live."""
    with ExitStack() as stack:
        with suppress(Timeout, OSError):  # another `serve` was first, and either will do
            store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(_lock(store))
            store.with_suffix(".url").write_text(url)
        yield


def read(store: Path) -> str | None:
    """Return the address of the hub that serves this store, or None if none does.

    The lock tells a live address from a dead one, whose port may be a stranger's by now.
    """
    if not store.with_suffix(".url").exists():
        return None
    try:
        with _lock(store):
            return None
    except Timeout:
        return store.with_suffix(".url").read_text()


def _lock(store: Path) -> FileLock:
    return FileLock(store.with_suffix(".serving"), timeout=0)
