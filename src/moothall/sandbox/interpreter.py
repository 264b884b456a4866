"""Inspect the Python that sandboxed programs use: its packages, and the paths that it needs."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from moothall.config.environment import Settings
from moothall.errors import SetupError, install_hint
from moothall.formats.text import last_line
from moothall.sandbox import container
from moothall.sandbox.program import Program

_PROBE_SCRIPT = """
import json, os, pkgutil, sys
# Only a virtual environment needs its link. Any other may lie in a folder that is not shown.
# So may the folder that a path such as docs/../.venv/bin/python passes through.
plain = os.path.abspath if sys.prefix != sys.base_prefix else os.path.realpath
python = plain(sys.executable)
packages = [p for p in sys.path if p.endswith(("site-packages", "dist-packages"))]
modules = [module.name for module in pkgutil.iter_modules(packages)]
modules += getattr(sys, "stdlib_module_names", ())
library = os.path.basename(os.path.dirname(os.__file__))
print(json.dumps([python, [sys.prefix, sys.base_prefix], packages, modules, library]))
"""


@dataclass(frozen=True)
class Interpreter:
    """A Python, as a sandboxed program sees it."""

    executable: str
    packages: tuple[str, ...]
    modules: frozenset[str]
    library: str
    """The name of its folder in `lib`, such as python3.12."""
    readable: tuple[str, ...] = ()
    """The paths that a sandbox must show for it to run. Empty for one in a container."""

    def install_hint(self, missing: Sequence[str]) -> str:
        """Return a sentence that tells the user how to add the missing packages."""
        if not self.readable:
            return "Name an image that has them in MOOTHALL_SANDBOX_IMAGE."
        return install_hint(missing, self.executable, has_pip="pip" in self.modules)


_in_containers: dict[tuple[str, str | None], Interpreter] = {}


async def find(python: Path | None, isolation: str) -> Interpreter:
    """Return the Python that programs get in this sandbox, or raise SetupError."""
    if isolation not in container.ENGINES:
        return inspect_local(python or Path(sys.executable))
    if python:
        raise SetupError(
            f"With {isolation}, the image brings its own Python. Remove `interpreter`, and name an "
            "image in MOOTHALL_SANDBOX_IMAGE."
        )
    key = (isolation, Settings().sandbox_image)
    if key not in _in_containers:
        result = await container.run_in_container(
            Program(("python", "-I", "-c", _PROBE_SCRIPT)), isolation
        )
        if result.code:
            raise SetupError(f"The image's Python fails ({result.output:.200}). Use 3.10 or later.")
        executable, _, packages, modules, library = json.loads(last_line(result.output))
        _in_containers[key] = Interpreter(executable, tuple(packages), frozenset(modules), library)
    return _in_containers[key]


@cache
def inspect_local(python: Path) -> Interpreter:
    """Run a Python of this machine to learn about it, or raise SetupError."""
    try:
        answer = subprocess.run(
            [python, "-E", "-B", "-c", _PROBE_SCRIPT],
            capture_output=True,
            check=True,
            timeout=60,
            cwd="/",
        )
        executable, prefixes, packages, modules, library = json.loads(answer.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        raise SetupError(
            f"{python} does not run as a Python interpreter. Name one, such as .venv/bin/python."
        ) from None
    # A prefix may be ~/.local or a project's root, so only its programs and libraries are shown.
    parts = ("bin", "lib", "lib64", "pyvenv.cfg")
    paths = [Path(prefix, part) for prefix in prefixes for part in parts]
    link = Path(executable)
    while link.is_symlink():
        link = link.parent / link.readlink()
        paths += [link.parent, link.parent.parent / "lib"]
    paths += [path.resolve() for path in paths]
    readable = {str(path) for path in paths if path.exists() and ".." not in path.parts}
    return Interpreter(
        executable, tuple(packages), frozenset(modules), library, tuple(readable.union(packages))
    )
