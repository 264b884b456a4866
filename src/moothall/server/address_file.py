"""Where `serve` says that it has a store, so that `console` finds it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def publish(store: Path, url: str) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(Timeout, OSError):  # another `serve` was first, and either will do
            store.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(_lock(store))
            store.with_suffix(".url").write_text(url)
        yield


def read(store: Path) -> str | None:
    """The lock tells a live notice from a dead one, whose port may be a stranger's by now."""
    if not store.with_suffix(".url").exists():
        return None
    try:
        with _lock(store):
            return None
    except Timeout:
        return store.with_suffix(".url").read_text()


def _lock(store: Path) -> FileLock:
    return FileLock(store.with_suffix(".serving"), timeout=0)
