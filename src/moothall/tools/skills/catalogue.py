"""Find the skills in a user's folders, and read their SKILL.md as people really write it."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from moothall.errors import SetupError
from moothall.formats.decoding import read_text
from moothall.formats.text import collapse_spaces, shorten
from moothall.workspace.ignored import is_cache

log = logging.getLogger("moothall")

SKILL_FILE = "SKILL.md"

_MAX_DEPTH = 4
_MAX_DESCRIPTION_CHARACTERS = 2000
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$(.*)", re.DOTALL | re.M)
_FIELD = re.compile(r"^([\w-]+):(.*(?:\n(?![\w-]+:).*)*)", re.MULTILINE)
"""A key at the margin, with all that follows it up to the next one."""


@dataclass(frozen=True)
class Skill:
    """One folder with a SKILL.md."""

    name: str
    description: str
    instructions: str
    folder: Path
    """Its real path, without links."""


def find_skills(folders: Iterable[Path]) -> dict[str, Skill]:
    """Return the skills by name, or raise a SetupError. Of two with one name, the first counts."""
    roots = [(path if path.is_dir() else path.parent).resolve() for path in folders]
    skills: dict[str, Skill] = {}
    for root in roots:
        files = list(_skill_files(root, roots, _MAX_DEPTH))
        if not files:
            raise SetupError(
                f"{root} holds no {SKILL_FILE}. Name a skill's folder, or a folder of such folders."
            )
        for skill in filter(None, map(_read_skill, files)):
            first = skills.setdefault(skill.name, skill)
            if first.folder != skill.folder:
                log.warning("The skill in %s hides the one in %s.", first.folder, skill.folder)
    return skills


def _skill_files(folder: Path, roots: list[Path], depth: int) -> Iterator[Path]:
    """Yield the folder's own SKILL.md, or else those of the folders below it."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise SetupError(f"{folder} cannot be read ({error.strerror}). Check its rights.") from None
    own = [entry for entry in entries if entry.name.lower() == SKILL_FILE.lower()]
    below = [entry for entry in entries if os.path.isdir(entry)] if depth else []  # noqa: PTH112
    for entry in own[:1] or below:
        if entry.name == ".git" or is_cache(entry.name):
            continue
        real = Path(os.path.realpath(entry))
        if not any(real.is_relative_to(root) for root in roots):
            log.warning("%s is left out, since it is a link to %s. Name that too.", entry, real)
        elif own:
            yield entry
        else:
            yield from _skill_files(real, roots, depth - 1)


def _read_skill(file: Path) -> Skill | None:
    """Return the skill, or None if it is marked as not for a model to choose."""
    match = _FRONT_MATTER.fullmatch(read_text(file))
    if match is None:
        raise SetupError(
            f"{file} has no front matter. Begin it with `name:` and `description:` lines, between "
            "two lines of ---."
        )
    fields = {key: _parse_value(value) for key, value in _FIELD.findall(match[1])}
    if fields.get("disable-model-invocation", "").lower() == "true":
        return None
    if not fields.get("description"):
        raise SetupError(f"{file} has no `description`. Say there when the skill is to be used.")
    description = shorten(fields["description"], _MAX_DESCRIPTION_CHARACTERS)
    return Skill(fields.get("name") or file.parent.name, description, match[2].strip(), file.parent)


def _parse_value(written: str) -> str:
    """Return a field's text on one line.

    Only a quoted text or a block is read as YAML. A plain one often has a colon or a # in it, which
    its writer meant as it stands.
    """
    lines = [line for line in written.split("\n") if not line.startswith("#")]
    text = "\n".join(lines)
    if text.lstrip().startswith(("'", '"', "|", ">")):
        try:
            return collapse_spaces(str(YAML(typ="base", pure=True).load(f"key:{text}")["key"]))
        except (YAMLError, TypeError, KeyError):
            text = re.sub(r"\A\s*[|>][+-]?[ \t]*\n", "", text)
    return collapse_spaces(text)
