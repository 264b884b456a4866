"""Make folders and git repositories to work on, and see what is in them."""

import os
import subprocess
from pathlib import Path

from moothall import Team, agent


def git(folder, *arguments, stdin=None):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", *identity, *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=environment, input=stdin, check=True, capture_output=True
    ).stdout.decode()


def fill(folder, files):
    """Write texts or bytes by their paths, and delete the paths that have None."""
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def committed(folder, files):
    """Return a new git repository with these files in its one commit."""
    folder = fill(folder, files)
    git(folder, "init", "-q")
    git(folder, "add", "--all")
    git(folder, "commit", "-qm", "Start")
    return folder


def contents(folder, *, with_git=False):
    """Return each file's bytes and whether it can be run, and each link's target."""
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if ".git" in path.relative_to(folder).parts and not with_git:
            continue
        if path.is_symlink():
            found[name] = str(path.readlink())
        elif path.is_file():
            found[name] = (path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return found


def writer(files, name="writer"):
    """Return an agent that makes these changes to its copy."""

    @agent(name=name)
    def write(work):
        fill(work.workspace, files)
        return f"Changed by {name}."

    return write


def accepts(draft):
    return True


def deliver(change, **options):
    """Run a room whose author writes these files, or calls this function on its copy."""

    def author(work):
        if callable(change):
            change(work.workspace)
        else:
            fill(work.workspace, change)
        return "Changed."

    return Team("t", [author], checks=[accepts], attempts=1).run_sync("Change it", **options)


def patch_of(result):
    assert result.status == "delivered", (result.reason, result.verdicts)
    [patch] = result.artifacts
    assert patch.name == "changes.patch"
    return patch.content
