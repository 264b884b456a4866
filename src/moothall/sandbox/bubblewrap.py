"""Build the command for bubblewrap: new namespaces, in which only the named paths exist."""

import shutil
from collections.abc import Iterable

WORK = "/tmp/work"


def build_command(readable: Iterable[str], disk: int) -> list[str]:
    """Return the words that go before a program's own. `disk` is in bytes."""

    def memory_disk(path: str) -> tuple[str, ...]:
        return "--size", str(disk), "--tmpfs", path

    paths = sorted(set(readable))
    # /tmp is writable. A folder in it could be renamed, and a forged one put in its place.
    parents = {"/".join(path.split("/")[:3]) for path in paths if path.startswith("/tmp/")}
    fixed = sorted(parents - {*paths, WORK})
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
        "--as-pid-1",  # bubblewrap's own first process would show our streams in /proc
        *("--die-with-parent", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"),
        *memory_disk("/dev/shm"),
        *memory_disk("/tmp"),
        *(word for folder in fixed for word in ("--tmpfs", folder)),
        *(word for path in paths for word in ("--ro-bind-try", path, path)),
        *(word for folder in fixed for word in ("--remount-ro", folder)),
        *("--dir", WORK, "--chdir", WORK, "--remount-ro", "/dev", "--remount-ro", "/"),
    ]
