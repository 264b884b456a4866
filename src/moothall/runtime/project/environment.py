"""Find the Python environment that holds a project's installed packages."""

import os
import pkgutil
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from moothall.errors import SetupError
from moothall.sandbox import container, interpreter
from moothall.sandbox.interpreter import Interpreter
from moothall.sandbox.isolation import Isolation
from moothall.threads import run_in_thread

USUAL_NAMES = (".venv", "venv", "env", ".env", ".virtualenv")


@dataclass(frozen=True)
class Environment:
    """A Python, and the packages that a project has for it."""

    python: Interpreter
    """The installation itself, and never a virtual environment."""
    packages: tuple[Path, ...]
    """The folders that packages are installed in."""
    scripts: Mapping[str, str] = field(default_factory=dict)
    """The packages' commands, each as MODULE:FUNCTION."""
    folder: Path | None = None
    """The virtual environment, if it is one."""

    @property
    def is_local(self) -> bool:
        """False for the Python of a container's image."""
        return bool(self.python.readable)

    @property
    def executable(self) -> str:
        return str(self.folder / "bin" / "python") if self.folder else self.python.executable

    def modules(self) -> set[str]:
        """Return the names of the installed modules and packages."""
        if not self.is_local:
            return set(self.python.modules)
        return {module.name for module in pkgutil.iter_modules(map(str, self.packages))}


async def find_environment(
    named: Path | None, project: Path | None, isolation: Isolation
) -> Environment:
    """Return the environment of the `named` Python, or the project's, or the active one."""
    if isolation in container.ENGINES:
        python = await interpreter.find(named, isolation)
        return Environment(python, tuple(map(Path, python.packages)))
    return await run_in_thread(_find_local, named, project)


def _find_local(named: Path | None, project: Path | None) -> Environment:
    if named:
        return _describe(named.absolute())
    for folder in _virtual_environments_in(project):
        return _describe_virtual(folder)
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        python = Path(os.environ.get(variable) or os.devnull, "bin", "python")
        if python.exists():
            return _describe(python)
    own = _describe(Path(sys.executable))
    # What the user would get by typing the command, unless only ours can run tests.
    with suppress(SetupError):
        usual = _describe(Path(shutil.which("python3") or sys.executable))
        if "pytest" in usual.scripts or "pytest" not in own.scripts:
            return usual
    return own


def _virtual_environments_in(project: Path | None) -> Iterator[Path]:
    if project:
        usual = (project / name / "pyvenv.cfg" for name in USUAL_NAMES)
        found = (*usual, *sorted(project.glob("*/pyvenv.cfg")))
        yield from (settings.parent for settings in found if settings.is_file())


def _describe(python: Path) -> Environment:
    folder = python.parent.parent
    if (folder / "pyvenv.cfg").is_file():
        return _describe_virtual(Path(os.path.normpath(folder)))
    found = interpreter.inspect_local(python)
    if (Path(found.executable).parent.parent / "pyvenv.cfg").is_file():  # it was a shim for one
        return _describe(Path(found.executable))
    packages = tuple(map(Path, found.packages))
    return Environment(found, packages, _scripts_of(packages))


def _describe_virtual(folder: Path) -> Environment:
    """Read a virtual environment. Nothing in it is run, since it may have come with a download."""
    lines = (folder / "pyvenv.cfg").read_text(errors="replace").splitlines()
    settings = {key.strip(): value.strip() for key, _, value in (x.partition("=") for x in lines)}
    real = folder.resolve()
    found = (path.resolve() for path in sorted(folder.glob("lib/*/site-packages")))
    packages = tuple(path for path in found if path.is_relative_to(real))
    base = (folder / "bin" / "python").resolve()
    if base.is_relative_to(real) and packages:  # a copy, and not a link
        base = Path(settings.get("home", ""), packages[0].parent.name).resolve()
    is_installation = any(base.parent.parent.glob("lib*/p*/os.py"))
    if not (packages and base.is_file() and is_installation) or _is_planted(base, folder):
        raise SetupError(
            f"The virtual environment {folder} has no Python that works here. Create it again, or "
            "name another Python in the check's `interpreter`."
        )
    python = interpreter.inspect_local(base)
    if settings.get("include-system-site-packages") == "true":
        packages += tuple(map(Path, python.packages))
    return Environment(python, packages, _scripts_of(packages), folder)


def _is_planted(base: Path, folder: Path) -> bool:
    """Return whether the environment's Python lies within the repository that holds both."""
    holder = folder.parent.resolve()
    is_home = Path.home().is_relative_to(holder)  # as with ~/.venv and ~/.pyenv
    return base.is_relative_to(holder) and not is_home and not base.is_relative_to(sys.base_prefix)


def _scripts_of(packages: tuple[Path, ...]) -> Mapping[str, str]:
    changed = tuple(folder.stat().st_mtime_ns for folder in packages if folder.exists())
    return _read_scripts(packages, changed)


@cache
def _read_scripts(packages: tuple[Path, ...], _changed: tuple[int, ...]) -> Mapping[str, str]:
    installed = distributions(path=[str(folder) for folder in reversed(packages)])
    return {
        entry.name: f"{entry.module}:{entry.attr}"
        for distribution in installed
        for entry in distribution.entry_points.select(group="console_scripts")
        if "/" not in entry.name
    }
