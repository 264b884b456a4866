"""Build a thin virtual environment over a project's own, in which imports find the copy's code.

PYTHONPATH would not do: commands set their own, and tests start programs without it. So the
overlay has its own `python` and commands, and no packages, only .pth files. The first lists the
copy's source folders, and then the real packages. The rest are the real environment's, with the
copy's path in place of the user's folder, which is what an editable install points at.
"""

import json
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from moothall.runtime.project.environment import Environment
from moothall.sandbox import recorder
from moothall.sandbox.recorder.session import PLAN

RECORDER = "_moothall_recorder"
"""The recorder's name as a package in the sandbox."""

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCE_FOLDERS = ("src", "lib", "python", "source", ".")
_SCRIPT = """#!{python}
import sys
from {module} import {head}
if __name__ == "__main__":
    sys.exit({function}())
"""


def find_import_roots(paths: Collection[str], environment: Environment) -> list[str]:
    """Return the folders of a repository that its own packages are imported from.

    Those are its top and `src`, and any other usual place that holds a package which is installed.
    """
    installed = environment.modules()
    projects = [PurePosixPath(path).parent for path in paths if path.endswith(_BUILD_FILES)]
    places = {str(project / name) for project in projects for name in _SOURCE_FOLDERS}
    found = set()
    for path in paths:
        if path.endswith(".py"):
            place, _, name = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")
            is_elsewhere = re.search(r"test|example|vendor|fixture|third.party", place)
            if place in places and not is_elsewhere and (name in installed or "/" not in place):
                found.add(place)
    roots = [root for root in sorted(found | {"src"}) if f"{root}/__init__.py" not in paths]
    return [*roots, "."]


def write_overlay(
    overlay: Path,
    environment: Environment,
    roots: list[Path],
    moved: Mapping[Path, Path],
    plan: Mapping[str, object],
) -> list[Path]:
    """Write the overlay, and return what else the sandbox must show for it to work.

    `moved` has the copy by the path of the user's folder, and `plan` is for the recorder.
    """
    library = environment.python.library
    packages = overlay / "lib" / library / "site-packages"
    packages.mkdir(parents=True)
    (overlay / "lib64").symlink_to("lib")
    home = Path(environment.python.executable).parent
    (overlay / "pyvenv.cfg").write_text(f"home = {home}\ninclude-system-site-packages = false\n")

    source = Path(recorder.__file__).parent
    shutil.copytree(source, packages / RECORDER, ignore=shutil.ignore_patterns("__pycache__"))
    (packages / RECORDER / PLAN).write_text(json.dumps(plan))
    install = f"__import__('{RECORDER}.startup').startup.install()"
    start = f"import sys; sys.version_info >= (3, 8) and {install}"
    lines = [*map(str, roots), *map(str, environment.packages), start]
    (packages / "!first.pth").write_text("\n".join(lines))  # they are read in order of name

    needed = _write_commands(overlay / "bin", environment, library)
    if environment.is_local:
        for folder in reversed(environment.packages):
            needed += [folder, *_redirect_path_files(folder, packages, moved)]
    return needed


def _write_commands(folder: Path, environment: Environment, library: str) -> list[Path]:
    folder.mkdir()
    for name in {"python", "python3", library}:
        (folder / name).symlink_to(environment.python.executable)
    (folder / "activate").write_text("# The environment is active already.\n")
    python = folder / "python"
    # Without one here, the command would find another Python's pytest, and lack the packages.
    scripts = {"pytest": f'#!/bin/sh\nexec "{python}" -m pytest "$@"\n'}
    for name, target in environment.scripts.items():
        module, _, function = target.partition(":")
        head = function.partition(".")[0]
        scripts[name] = _SCRIPT.format(python=python, module=module, head=head, function=function)
    for name, text in scripts.items():
        with suppress(FileExistsError), (folder / name).open("x") as script:
            script.write(text)
            (folder / name).chmod(0o755)
    if environment.folder is None or (environment.folder / "bin").is_symlink():
        return []
    programs = environment.folder.resolve() / "bin"
    for program in programs.iterdir():  # those that are no Python, such as ruff
        with suppress(FileExistsError):
            (folder / program.name).symlink_to(program)
    return [programs]


def _redirect_path_files(real: Path, packages: Path, moved: Mapping[Path, Path]) -> Iterator[Path]:
    """Copy the .pth files and editable finders, and yield the other packages that they point at."""

    def redirect(text: str) -> str:
        for project, copy in moved.items():
            # The environment itself may lie in the user's folder, and stays where it is.
            pattern = rf"(?!{re.escape(str(real))}){re.escape(str(project))}(?![\w.-])"
            text = re.sub(pattern, str(copy).replace("\\", r"\\"), text)
        return text

    for file in (*real.glob("*editable*.py"), *real.glob("_*_finder.py")):
        text = file.read_text(errors="replace")
        if redirect(text) != text:
            (packages / file.name).write_text(redirect(text))
        if file.name.startswith("__editable__"):
            yield from _other_packages(re.findall(r"'(/[^']+)'", text), moved)
    for file in real.glob("*.pth"):
        lines = file.read_text(errors="replace").splitlines()
        code = [line for line in lines if line.startswith(("import ", "import\t"))]
        named = [line for line in lines if line.strip() and line[0] != "#" and line not in code]
        folders = [(real / line.rstrip()).resolve() for line in named]
        (packages / file.name).write_text(redirect("\n".join([*map(str, folders), *code])))
        for folder in filter(Path.is_dir, folders):
            yield from _other_packages(folder.iterdir(), moved)


def _other_packages(paths: Iterable[Path | str], moved: Collection[Path]) -> Iterator[Path]:
    """Yield those that are the package of another editable install, such as a sister library."""
    for path in map(Path, paths):
        is_own = any(path.is_relative_to(own) or own.is_relative_to(path) for own in moved)
        if not is_own and (path / "__init__.py").is_file():
            yield path
