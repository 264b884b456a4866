"""bubblewrap: new namespaces of every kind, in which only the named paths exist."""

import shutil
from collections.abc import Iterable

WORK = "/tmp/work"


def arguments(readable: Iterable[str], disk: int) -> list[str]:
    def memory_disk(path: str) -> tuple[str, ...]:
        return "--size", str(disk), "--tmpfs", path

    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
        *("--die-with-parent", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"),
        *memory_disk("/dev/shm"),
        *memory_disk("/tmp"),
        *(word for path in sorted(set(readable)) for word in ("--ro-bind-try", path, path)),
        *("--dir", WORK, "--chdir", WORK, "--remount-ro", "/dev", "--remount-ro", "/"),
    ]
