"""Find a team file by its path or by a template's name, and copy templates."""

import shutil
from pathlib import Path

from moothall.errors import SetupError, suggest_name

_TEMPLATES = Path(__file__).with_name("templates")
TEAM_FILE = "team.yaml"


def list_templates() -> list[str]:
    """Return the names of the templates that ship with Moothall."""
    return sorted(path.parent.name for path in _TEMPLATES.glob(f"*/{TEAM_FILE}"))


def find_template(name: str) -> Path:
    return _TEMPLATES / name / TEAM_FILE


def find_team_file(team: str | Path) -> Path:
    """Return the file for a path, a folder that holds team.yaml, or a template's name."""
    path = Path(team).expanduser()
    if path.is_file():
        return path
    if isinstance(team, str) and team in list_templates():
        return find_template(team)
    if (path / TEAM_FILE).is_file():
        return path / TEAM_FILE
    raise SetupError(
        f"There is no team file or template named {team}. Check the path. "
        f"Templates: {', '.join(list_templates())}."
    )


def is_hub_name(team: str) -> bool:
    """Return whether this can only mean a team on a hub, as `@NAME` always does."""
    if team.startswith("@"):
        return True
    looks_like_path = any(character in team for character in "./\\")
    return not (looks_like_path or Path(team).exists() or team in list_templates())


def is_template(file: Path) -> bool:
    return file.parent.parent == _TEMPLATES


def reference_to(file: Path) -> str:
    """Return what finds the file again from any folder, and a template after an upgrade too."""
    return file.parent.name if is_template(file) else str(file.absolute())


def copy_template(name: str, folder: Path) -> Path:
    """Copy a template's files into a folder, and return the path of its team file."""
    if name not in list_templates():
        raise SetupError(f"There is no template '{name}'. {suggest_name(name, list_templates())}")
    source = _TEMPLATES / name
    files = [path for path in source.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    targets = {file: folder / file.relative_to(source) for file in files}
    if existing := [target for target in targets.values() if target.exists()]:
        raise SetupError(f"{existing[0]} exists already. Choose another folder.")
    for file, target in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    return folder / TEAM_FILE
