"""Read a table of profiles, in which each row describes one agent."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from moothall.errors import SetupError, suggest_name
from moothall.formats.tables.reader import read_tables
from moothall.protocol.work.content import Artifact

MAX_PROFILES = 100
_OPTIONS = ("name", "description", "skills", "instructions", "model")
_PLACEHOLDER = re.compile(r"\{(\w[\w .()/-]*)\}")


def read_profiles(path: Path, shared: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return each agent's options, by its name.

    A column that is not an option is a trait, which goes into the agent's instructions.
    """
    table = read_tables(path.name, Artifact.read(path).content, typed=False)[0]
    columns = [column.casefold() for column in table.columns]
    if "name" not in columns:
        raise SetupError(f"{path.name} has no column `name`, only {', '.join(columns)}. Add one.")
    if not 0 < len(table.rows) <= MAX_PROFILES:
        raise SetupError(f"{path.name} has {len(table.rows)} profiles. Give 1 to {MAX_PROFILES}.")
    profiles: dict[str, dict[str, Any]] = {}
    for number, cells in enumerate(table.rows, 1):
        row = {c: "" if cell is None else str(cell) for c, cell in zip(columns, cells, strict=True)}
        if not row["name"] or row["name"] in profiles:
            raise SetupError(
                f"In {path.name}, profile {number} needs a name of its own. Give it one."
            )
        profiles[row["name"]] = _build_options(row, shared)
    return profiles


def _build_options(row: Mapping[str, str], shared: Mapping[str, Any]) -> dict[str, Any]:
    """Merge a row with the `shared` options, whose texts may name a column as {column}."""
    placed: set[str] = set()

    def fill(placeholder: re.Match[str]) -> str:
        column = placeholder[1].casefold()
        if column not in row:
            raise SetupError(f"The profiles have no column '{column}'. {suggest_name(column, row)}")
        placed.add(column)
        return row[column]

    def shared_text(option: str) -> str:
        return _PLACEHOLDER.sub(fill, str(shared.get(option) or ""))

    description = row.get("description") or shared_text("description")
    common = shared_text("instructions")
    traits = (f"{c}: {row[c]}" for c in row if row[c] and c not in (*_OPTIONS, *placed))
    lines = (
        f"You are {row['name']}. {description}".strip(),
        *traits,
        row.get("instructions"),
        common,
    )
    own: dict[str, Any] = {
        "description": description,
        "instructions": "\n".join(filter(None, lines)),
    }
    if row.get("skills"):
        own["skills"] = [s.strip() for s in re.split(r"[;,|\n]", row["skills"]) if s.strip()]
    if row.get("model"):
        own["model"] = row["model"]
    return {**shared, **own}
