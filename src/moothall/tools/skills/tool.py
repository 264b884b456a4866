"""The `skills` tool: list a model's skills in its prompt, and let it read one when it needs it."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import ClassVar

from pydantic import Field

from moothall.config.options import OneOrMore
from moothall.config.paths import ExistingPath, walk_files
from moothall.errors import suggest_name
from moothall.formats.decoding import decode, is_document
from moothall.formats.documents.extract import artifact_text
from moothall.protocol.values import digest_of
from moothall.protocol.work.content import Artifact
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.threads import run_in_thread
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool, ToolError
from moothall.tools.skills.catalogue import SKILL_FILE, Skill, find_skills
from moothall.workspace.ignored import is_cache

_MAX_LISTED = 200
_INTRODUCTION = (
    "You have these skills. If one fits the work, read it with read_skill before you begin, and "
    "follow it."
)


class Skills(Tool):
    """Folders of Agent Skills. The model sees each one's description, and reads those it needs."""

    key: ClassVar[str] = "skills"
    sees_originals: ClassVar[bool] = False
    gives_instructions: ClassVar[bool] = True
    folders: OneOrMore[ExistingPath] = Field(kw_only=False)
    """Each has a SKILL.md, or holds folders that have one. Nothing outside them can be read."""

    def fingerprint(self) -> object:
        skills = find_skills(self.folders).values()
        texts = [[skill.name, skill.description, skill.instructions] for skill in skills]
        return [self.key, self.approval, digest_of(texts)]

    async def prepare(self, resources: RunResources) -> None:
        await self._skills(resources)

    async def opening(self, work: Work) -> Sequence[str]:
        skills = await self._skills(work.context.resources)
        lines = [f"- {skill.name}: {skill.description}" for skill in skills.values()]
        return ["\n".join([_INTRODUCTION, *lines])] if lines else []

    async def actions(self, work: Work) -> Sequence[Action]:
        skills = await self._skills(work.context.resources)
        action = Action(partial(read_skill, skills=skills), idempotent=True, reads_only=True)
        return [action] if skills else []

    async def _skills(self, resources: RunResources) -> dict[str, Skill]:
        """Return the skills as they were when the run began, so that its prompts stay the same."""
        key = f"skills in {self.folders}"
        if key not in resources.cache:
            resources.cache[key] = await run_in_thread(find_skills, self.folders)
        skills: dict[str, Skill] = resources.cache[key]
        return skills


def read_skill(name: str, file: str = "", *, skills: Mapping[str, Skill]) -> str:
    """Read a skill's instructions or, with `file`, one of the other files that they name."""
    skill = skills.get(name)
    if skill is None:
        raise ToolError(f"There is no skill {name:.64}. {suggest_name(name, skills)}")
    # Only what this walk finds can be read, and it follows no link out of the folder.
    files = {
        relative: path
        for relative, path in walk_files(skill.folder)
        if relative.lower() != SKILL_FILE.lower() and not is_cache(relative)
        if not any(part.startswith(".") for part in path.resolve().relative_to(skill.folder).parts)
    }
    listing = ", ".join(islice(files, _MAX_LISTED))
    wanted = file.replace("\\", "/").removeprefix("./")
    if wanted.lower() in ("", SKILL_FILE.lower()):
        others = f"\n\nThe skill's other files, for `file`: {listing}" if files else ""
        return f"{skill.instructions or skill.description}{others}"
    if wanted not in files:
        raise ToolError(f"The skill has no file {file:.200}. It has: {listing or 'no others'}.")
    artifact = Artifact.read(files[wanted])
    text = artifact_text(artifact) if is_document(artifact.content) else decode(artifact.content)
    if text is None:
        raise ToolError(f"{wanted} is not text.")
    return text
