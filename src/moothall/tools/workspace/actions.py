"""The actions on a working copy. Their names, docstrings and parameters are what a model reads."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from moothall.formats.text import shorten
from moothall.runtime.project.run import ProjectCommand, run_in_copy
from moothall.runtime.resources import RunResources
from moothall.threads import run_in_thread
from moothall.tools.workspace import edits
from moothall.tools.workspace.lines import count_of, read_lines, split_lines
from moothall.tools.workspace.listing import list_paths
from moothall.tools.workspace.protected import ProtectionWatch
from moothall.tools.workspace.search import compile_pattern, search
from moothall.tools.workspace.text_file import with_plain_line_ends
from moothall.tools.workspace.tree import Tree
from moothall.workspace.working_copy import WorkingCopy

_MAX_OUTPUT_CHARACTERS = 16_000
_MAX_LISTED = 200

Where = Annotated[str, Field(description="A file, a folder, or a glob such as src/**/*.py")]


@dataclass(frozen=True)
class Shell:
    """Runs an author's commands in its copy."""

    copy: WorkingCopy
    settings: ProjectCommand
    """The interpreter and the limits. Its `run` is replaced."""
    resources: RunResources
    watch: ProtectionWatch | None

    async def shell(self, command: str, seconds: PositiveFloat = 120) -> str:
        """Run a shell command in a sandbox, at the top of the repository, with the project's
        packages. There is no network, so nothing can be installed. Only the repository's files
        last to the next command: no folder, variable or process does. `git diff` shows your
        change; git has no earlier history. Long output is cut in the middle."""
        most = self.settings.all_limits.seconds
        limits = self.settings.limits.replace(seconds=min(seconds, most))
        bounded = replace(self.settings, run=command, limits=limits)
        result = await run_in_copy(self.copy, bounded, self.resources)
        lines = [shorten(result.output.rstrip(), _MAX_OUTPUT_CHARACTERS)]
        if len(result.output) > _MAX_OUTPUT_CHARACTERS:
            lines.append("[To see what was cut, narrow the command, or pipe it to grep or sed.]")
        if result.exceeded_limit:
            may_wait_longer = result.exceeded_limit.endswith("seconds") and seconds < most
            remedy = f" `seconds` can be up to {most:g}." if may_wait_longer else ""
            lines.append(f"[{result.describe_ending()}{remedy}]")
        else:
            lines.append(f"[Exit status {result.code}]")
        if self.watch:
            lines.append(await run_in_thread(self.watch.warning))
        return "\n".join(filter(None, lines))


@dataclass(frozen=True)
class FileActions:
    """Finds, reads and changes the files of an author's copy."""

    tree: Tree
    watch: ProtectionWatch | None = None

    def ls(self, path: Where = ".") -> str:
        """List files, in all folders below the path, without those that git ignores. Where they
        are too many, a folder is shown with its number of files."""
        return list_paths(self.tree.select(path), _MAX_LISTED) or "The repository has no files."

    def grep(
        self,
        pattern: str,
        path: Where = ".",
        context: Annotated[NonNegativeInt, Field(description="Lines around each match")] = 0,
        literal: bool = False,
        ignore_case: bool = False,
    ) -> str:
        """Search the text files for a Python regular expression, or with `literal` for plain text.
        It shows the matching lines with their numbers."""
        compiled = compile_pattern(pattern, literal=literal, ignore_case=ignore_case)
        return search(self.tree, path, compiled, context)

    def read(self, path: str, start: int = 1, lines: PositiveInt = 400) -> str:
        """Read a text file from the line `start`, which counts from the end if it is negative. Each
        line comes after its number and a tab, which are not part of the file."""
        name = self.tree.name_of(path)
        return read_lines(name, self.tree.open(name).text, start, lines)

    def edit(self, path: str, old: str, new: str, everywhere: bool = False) -> str:
        """Replace the text `old` in a file with `new`. `old` must match exactly, indentation
        included, and only once unless you set `everywhere`. It shows the result, so you need not
        read the file again."""
        name = self.tree.name_of(path)
        file = self.tree.open(name)
        old = with_plain_line_ends(old)
        new = with_plain_line_ends(new)
        starts = edits.find_places(name, file.text, old, new, everywhere=everywhere)
        self.tree.write(name, file.replace(starts, old, new))
        edited = file.text.replace(old, new)
        report = edits.describe_edit(name, edited, starts, new)
        return self._with_warnings(report, name, file.text, edited)

    def write(self, path: str, text: str) -> str:
        """Create a file, and its folders, or replace a whole file. To change a part, use edit."""
        name = self.tree.name_of(path)
        old = self.tree.open_to_replace(name)
        self.tree.write(name, old.rewrite(text) if old else text.encode(errors="replace"))
        size = count_of(len(split_lines(text)), "line")
        report = f"{'Replaced' if old else 'Wrote'} {name} ({size})."
        if name not in self.tree.copy.paths():
            report += " It is ignored by git, and so is no part of your change."
        return self._with_warnings(report, name, old.text if old else "", text)

    def _with_warnings(self, report: str, name: str, before: str, after: str) -> str:
        syntax = edits.new_syntax_error(name, before, after)
        protection = self.watch.warning() if self.watch else ""
        return "\n".join(filter(None, (report, syntax, protection)))
