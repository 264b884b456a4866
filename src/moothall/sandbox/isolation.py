"""Choose the best kind of sandbox that works on this machine."""

import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from typing import Literal

from moothall.errors import SetupError
from moothall.formats.text import last_line
from moothall.sandbox import bubblewrap, container, launcher

Isolation = Literal["bubblewrap", "landlock", "podman", "docker", "monty", "none"]
Sandbox = Literal["auto", Isolation]

BEST_FIRST: tuple[Isolation, ...] = ("bubblewrap", "landlock", "podman", "docker", "monty")


def choose_isolation(sandbox: Sandbox) -> Isolation:
    """Return the isolation to use, or raise SetupError. `none` is used only when asked for."""
    candidates = BEST_FIRST if sandbox == "auto" else (sandbox,)
    for isolation in candidates:
        if why_unavailable(isolation) is None:
            return isolation
    why = "; ".join(f"{isolation}: {why_unavailable(isolation)}" for isolation in candidates)
    raise SetupError(
        f"Code cannot be isolated here ({why}). Install bubblewrap or Podman, or set "
        "`sandbox: none` to run drafts with all your own rights."
    )


@cache
def why_unavailable(isolation: Isolation) -> str | None:
    """Try the isolation, and return why it does not work here, or None if it does."""
    if isolation == "none":
        return None
    if isolation == "monty":
        return None if find_spec("pydantic_monty") else "needs `pip install pydantic-monty`"
    if isolation in container.ENGINES:
        return container.why_unavailable(isolation)
    if sys.platform != "linux":
        return "needs Linux"
    if isolation == "landlock":
        return _probe([sys.executable, "-I", "-S", launcher.__file__])
    if not shutil.which("bwrap"):
        return "not installed"
    return _probe([*bubblewrap.build_command(launcher.SYSTEM, disk=4096), "true"])


def _probe(command: list[str]) -> str | None:
    """Run the command, and return the last line of its errors if it fails."""
    tried = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if not tried.returncode:
        return None
    return last_line(tried.stderr) or "fails"
