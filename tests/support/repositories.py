"""Small projects, their virtual environments, and commands that run in copies of them."""

import shutil
import sysconfig
import venv
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path

from moothall import Team
from moothall.runtime.resources import RunResources
from moothall.workspace.listing import list_project
from moothall.workspace.repository import Repository

_PYTEST = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")


def write_files(folder, files):
    """Write the files, delete those whose content is None, and return the folder."""
    for name, text in files.items():
        path = Path(folder, name)
        if text is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    return Path(folder).resolve()


def make_venv(folder, *, modules=_PYTEST):
    """Make a virtual environment with these modules of ours, and return its site-packages."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for name in modules:
        source = Path(find_spec(name).origin)
        source = source.parent if source.stem == "__init__" else source
        copy = shutil.copytree if source.is_dir() else shutil.copy
        copy(source, packages / source.name)
    if "pytest" in modules:
        points = "[console_scripts]\npytest = pytest:console_main\n"
        write_files(packages, {"pytest-1.dist-info/entry_points.txt": points})
    return packages


@asynccontextmanager
async def copy_of(project, sandbox="auto", *, is_askers=True):
    """Yield a working copy of the folder, and the resources of a run on it."""
    project = Path(project).resolve()
    with Repository.of_folder(project, list_project(project)) as repository:
        async with RunResources(None, sandbox) as resources:
            resources.project = project if is_askers else None
            yield repository.take_copy(), resources


def verdicts_on_changes(project, changes, check, sandbox="auto", **options):
    """Return the verdict on each change, by its name. A change is files, or a function of a path.

    As many as possible are drafts in one room, so that they share its baseline.
    """
    verdicts = {}

    def author(work):
        name = waiting[work.attempt - 1]
        work.context.copy.reset()
        change = changes[name]
        said = change(work.workspace) if callable(change) else write_files(work.workspace, change)
        return said if isinstance(said, str) else f"Done: {name}"

    while waiting := [name for name in changes if name not in verdicts]:
        team = Team("t", [author], checks=[check], attempts=len(waiting), sandbox=sandbox)
        result = team.run_sync("Mend the bug", workspace=project, **options)
        assert result.verdicts, result.reason
        verdicts |= zip(waiting, result.verdicts, strict=False)
    return verdicts
