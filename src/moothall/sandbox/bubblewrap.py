"""Build the command for bubblewrap: new namespaces, in which only the named paths exist."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

WORK = "/tmp/work"
_HOSTNAME = "sandbox"


def write_system_files(folder: Path) -> dict[str, Path]:
    """Write stand-ins for the files that name this machine and its user. Return them by path."""
    contents = {
        "hosts": f"127.0.0.1 localhost {_HOSTNAME}\n::1 localhost\n",
        "nsswitch.conf": "hosts: files\npasswd: files\ngroup: files\n",
        "passwd": f"user:x:{os.getuid()}:{os.getgid()}::/tmp:/bin/sh\n",
        "group": f"user:x:{os.getgid()}:\n",
    }
    folder.mkdir()
    for name, content in contents.items():
        (folder / name).write_text(content)
    return {f"/etc/{name}": folder / name for name in contents}


def build_command(
    readable: Iterable[str],
    disk: int,
    writable: Sequence[str] = (),
    stand_ins: Mapping[str, Path] | None = None,
) -> list[str]:
    """Return the words that go before a program's own. `disk` is in bytes.

    The first of the `writable` folders, if there is one, is the working folder.
    """

    def memory_disk(path: str) -> tuple[str, ...]:
        return "--size", str(disk), "--tmpfs", path

    paths = sorted(set(readable))
    # /tmp is writable. A folder in it could be renamed, and a forged one put in its place.
    shown = {*paths, *writable}
    parents = {"/".join(path.split("/")[:3]) for path in shown if path.startswith("/tmp/")}
    fixed = sorted(parents - {*shown, WORK})
    work = writable[0] if writable else WORK
    replaced = (stand_ins or {}).items()
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"),
        "--as-pid-1",  # bubblewrap's own first process would show our streams in /proc
        *("--die-with-parent", "--hostname", _HOSTNAME, "--proc", "/proc", "--dev", "/dev"),
        *memory_disk("/dev/shm"),
        *memory_disk("/tmp"),
        *(word for folder in fixed for word in ("--tmpfs", folder)),
        *(word for path in paths for word in ("--ro-bind-try", path, path)),
        *(word for path in writable for word in ("--bind", path, path)),
        *(word for path, file in replaced for word in ("--ro-bind", str(file), path)),
        *(word for folder in fixed for word in ("--remount-ro", folder)),
        *("--dir", work, "--chdir", work, "--remount-ro", "/dev", "--remount-ro", "/"),
    ]
