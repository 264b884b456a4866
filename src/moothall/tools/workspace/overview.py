"""Describe a repository's starting tree to an author: its files, and its notes for agents."""

from moothall.tools.workspace.lines import split_lines, take_fitting
from moothall.tools.workspace.listing import list_paths
from moothall.tools.workspace.text_file import TextFile
from moothall.workspace.working_copy import Lender

_MAX_LISTED = 80
_MAX_GUIDE_CHARACTERS = 10_000
_GUIDES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", ".cursorrules")


def describe_repository(repository: Lender) -> str:
    """Return the top of the tree, and the first guide for agents that the project has."""
    paths = repository.paths()
    if not paths:
        return "The repository is empty."
    parts = [f"The repository's files:\n{list_paths(paths, _MAX_LISTED)}"]
    for name in filter(paths.__contains__, _GUIDES):
        file = TextFile.decode(repository.original(name) or b"")
        # Git stores a link as its target's name, and one guide often only points to another.
        if file and file.text.strip().removeprefix("@") not in ("", *_GUIDES):
            parts.append(_quote_guide(name, file.text))
            break
    return "\n\n".join(parts)


def _quote_guide(name: str, text: str) -> str:
    lines = split_lines(text)
    shown = take_fitting(lines, _MAX_GUIDE_CHARACTERS)
    if len(shown) < len(lines):
        shown.append(f"[It goes on at line {len(shown) + 1}.]")
    return "\n".join([f"The project's notes for agents, from {name}:", *shown])
