"""The `python` tool: run a model's script in the sandbox, in a folder with the room's files."""

import base64
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import ClassVar, NamedTuple

from pydantic import Field, PositiveFloat

from moothall.config.options import OneOrMore
from moothall.config.paths import ExistingPath
from moothall.errors import SetupError
from moothall.formats.tables.reader import Table, is_table_file, read_tables
from moothall.formats.text import shorten
from moothall.parsing.code.layout import fenced_code
from moothall.protocol.work.content import (
    Artifact,
    Completion,
    FileName,
    contents_by_name,
    is_file_name,
)
from moothall.runtime.past_work import read_past_work
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.sandbox import interpreter
from moothall.sandbox.program import Limits, Program
from moothall.sandbox.run import run_program
from moothall.threads import run_in_thread
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool, ToolError
from moothall.workspace.ignored import CACHES, FOLDER_MARKERS

_SANDBOX_MAIN = Path(__file__).with_name("python_sandbox_main.py")


class ScriptLimits(Limits):
    """A script that exceeds one of these limits is stopped."""

    output_mb: PositiveFloat = 12
    """For what it prints, together with its files at a third more than their size."""


class ScriptFolder(NamedTuple):
    """The files that a script starts with. As a string, it describes them to the model."""

    files: dict[str, bytes]
    tables: dict[str, Table]
    """Those of the files that are tables."""

    @property
    def with_empty_tables(self) -> dict[str, bytes]:
        """The files, with only a header in each table."""
        return self.files | {name: table.as_csv(0).encode() for name, table in self.tables.items()}

    def __str__(self) -> str:
        others = ", ".join(name for name in self.files if name not in self.tables)
        lines = [f"Its folder holds: {shorten(others, 2000)}."] if others else []
        for name, table in self.tables.items():
            lines += [f"In {name}, {note}." for note in table.notes]
            lines.append(f"The file {name} has {len(table.rows)} rows, and begins:")
            lines.append(shorten(table.as_csv(2).strip(), 2000))
        return "\n".join(lines)


def build_script_folder(given: Iterable[Artifact], *, raw: bool = False) -> ScriptFolder:
    """Unless `raw`, write each table as plain CSV, so that a script need not guess its format."""
    files = contents_by_name(given)
    if raw:
        return ScriptFolder(files, {})
    tables: dict[str, Table] = {}
    for name in filter(is_table_file, files):
        for index, table in enumerate(read_tables(name, files[name])):
            if index == 0 and name.lower().endswith(".csv"):
                csv_name = name
            else:
                csv_name = str(PurePosixPath(name).with_name(f"{table.name}.csv"))
            if csv_name != name and (csv_name in files or csv_name in tables):
                csv_name = f"{name}.{table.name}.csv"
            tables[csv_name] = table
    as_csv = {name: table.as_csv().encode() for name, table in tables.items()}
    return ScriptFolder(files | as_csv, tables)


class Python(Tool):
    """Run a script in the sandbox, beside the room's files."""

    key: ClassVar[str] = "python"
    sees_originals: ClassVar[bool] = False
    needs: OneOrMore[str] = ()
    """Packages that must be installed, or no room opens."""
    saves: FileName | None = None
    """Each script stands alone, and the last one that ran goes with the draft under this name."""
    raw: bool = False
    """Tables stay as they were saved. Otherwise each is written anew as plain CSV."""
    interpreter: ExistingPath | None = None
    """The Python to use, with its packages."""
    limits: ScriptLimits = Field(default_factory=ScriptLimits)
    """The limits for each run."""

    async def prepare(self, resources: RunResources) -> None:
        if resources.isolation == "monty":
            raise SetupError(
                "Scripts cannot run in Monty. Start Docker or Podman, or set `sandbox: none`."
            )
        python = await interpreter.find(self.interpreter, resources.isolation)
        if missing := [name for name in self.needs if name not in python.modules]:
            raise SetupError(
                f"The python tool needs {', '.join(missing)}. {python.install_hint(missing)}"
            )

    async def actions(self, work: Work) -> Sequence[Action]:
        folder = await run_in_thread(lambda: build_script_folder(work.artifacts, raw=self.raw))
        files = dict(folder.files)
        if not self.saves:
            files |= await self._files_from_earlier_scripts(work)

        async def python(code: str) -> Completion:
            """Run a Python script, with no network, and see what it prints. Files that it writes,
            such as charts, go with your answer."""
            if code.lstrip().startswith("```"):
                code = fenced_code(code)
            result = await self.run(code, files, work.context.resources)
            result = replace(result, text=result.text or "It printed nothing.")
            if not self.saves:
                files.update(contents_by_name(result.artifacts))
                return result
            written = (file for file in result.artifacts if file.name != self.saves)
            script = Artifact.of(self.saves, f"{code.rstrip()}\n")
            return replace(result, artifacts=(*written, script))

        what_is_lost = "Nothing" if self.saves else "Nothing else"
        action = Action(
            python,
            idempotent=True,
            exclusive=True,  # a script may read what the one before it wrote
            reads_only=True,  # its folder is not the working copy
            details=f"{what_is_lost} is kept for the next script.\n{folder}",
            queried_files=[
                file for file in work.artifacts if is_table_file(file.name) and not self.raw
            ],
            replaces_files=bool(self.saves),
        )
        return [action]

    async def run(
        self, code: str, files: Mapping[str, bytes], resources: RunResources
    ) -> Completion:
        """Return what the script printed and the files that it wrote, or raise a ToolError."""
        marker = secrets.token_hex(16)
        python = await interpreter.find(self.interpreter, resources.isolation)
        caches = json.dumps([CACHES, FOLDER_MARKERS])
        command = (python.executable, "-I", "-c", _SANDBOX_MAIN.read_text("utf-8"), caches, marker)
        program = Program(command, files, {}, code.encode(), self.interpreter, self.limits)
        ended = await run_program(program, resources.isolation)
        printed, _, report = ended.output.partition(marker)
        if ended.exceeded_limit:
            raise ToolError(f"It exceeded the limit of {ended.exceeded_limit}. {printed[-2000:]}")
        if ended.code or not report:
            raise ToolError(f"It ended with {ended.code}.\n{printed}")
        written = json.loads(report.partition("\n")[0])
        artifacts = tuple(
            Artifact.of(name, base64.b64decode(content))
            for name, content in written.items()
            if is_file_name(name)
        )
        return Completion(printed.strip(), artifacts=artifacts)

    async def _files_from_earlier_scripts(self, work: Work) -> dict[str, bytes]:
        """Return what the member's scripts wrote before a rejection, a pause or a crash."""
        brief = work.context.brief
        earlier_uses = (await read_past_work(work)).earlier_uses if brief.rejections else []
        latest = {
            file.name: file
            for use in (*earlier_uses, *brief.uses)
            if use.intent.tool == self.key and use.observation
            for file in use.observation.artifacts
        }
        return contents_by_name(await work.context.fetch_artifacts(latest.values()))
