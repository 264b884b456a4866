"""Which paths a Python needs in order to run, and no more than those."""

import json
import pkgutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from moothall.errors import SetupError

_QUESTION = """
import json, sys
packages = [p for p in sys.path if p.endswith(("site-packages", "dist-packages"))]
print(json.dumps([sys.executable, [sys.prefix, sys.base_prefix], packages]))
"""


@dataclass(frozen=True)
class Interpreter:
    executable: str
    packages: tuple[str, ...]
    readable: tuple[str, ...]

    def modules(self) -> set[str]:
        installed = (module.name for module in pkgutil.iter_modules(self.packages))
        return {*sys.stdlib_module_names, *installed}


@cache
def inspect(python: Path) -> Interpreter:
    try:
        answer = subprocess.run(
            [python, "-E", "-c", _QUESTION], capture_output=True, check=True, timeout=60, cwd="/"
        )
        executable, prefixes, packages = json.loads(answer.stdout)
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
    return Interpreter(executable, tuple(packages), tuple(readable.union(packages)))
