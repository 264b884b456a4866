"""Python in the sandbox."""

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
from moothall.protocol.work.content import Artifact, Completion, FileName, is_file_name
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.runtime.worker import fetch_artifacts
from moothall.sandbox import interpreter
from moothall.sandbox.program import Limits, Program
from moothall.sandbox.run import run_program
from moothall.threads import run_in_thread
from moothall.tools.core.tool import Action, Tool, ToolError

_RUNNER = Path(__file__).with_name("python_sandbox_main.py")


class ScriptLimits(Limits):
    """A script that exceeds one is stopped."""

    output_mb: PositiveFloat = 12
    """Of what it prints, and of its files at a third more than their size."""


class ScriptFolder(NamedTuple):
    files: dict[str, bytes]
    tables: dict[str, Table]

    @property
    def with_empty_tables(self) -> dict[str, bytes]:
        """With no rows in its tables."""
        return self.files | {name: table.as_csv(0).encode() for name, table in self.tables.items()}

    def __str__(self) -> str:
        others = ", ".join(name for name in self.files if name not in self.tables)
        lines = [f"Its folder holds: {shorten(others, 2000)}."] if others else []
        for name, table in self.tables.items():
            lines += [f"In {name}, {note}." for note in table.notes]
            lines += [f"The file {name} has {len(table.rows)} rows, and begins:"]
            lines += [shorten(table.as_csv(2).strip(), 2000)]
        return "\n".join(lines)


def build_script_folder(given: Iterable[Artifact], *, raw: bool = False) -> ScriptFolder:
    """Each table becomes a plain CSV file, so that a script need not guess how it was saved."""
    files, tables = {file.name: file.content for file in given}, dict[str, Table]()
    for name in [] if raw else [name for name in files if is_table_file(name)]:
        for number, table in enumerate(read_tables(name, files[name])):
            plain = str(PurePosixPath(name).with_name(f"{table.name}.csv"))
            plain = name if number == 0 and name.lower().endswith(".csv") else plain
            if plain != name and (plain in files or plain in tables):
                plain = f"{name}.{table.name}.csv"
            tables[plain] = table
    return ScriptFolder(
        files | {name: table.as_csv().encode() for name, table in tables.items()}, tables
    )


class Python(Tool):
    """Run a script in the sandbox, beside the room's files."""

    key: ClassVar[str] = "python"
    sees_originals: ClassVar[bool] = False
    needs: OneOrMore[str] = ()
    """Packages without which no room is to open."""
    saves: FileName | None = None
    """Each script stands alone, and the last one that ran goes with the draft under this name."""
    raw: bool = False
    """Tables stay as they were saved. Otherwise each is written anew as plain CSV."""
    interpreter: ExistingPath | None = None
    """The Python to use, with its packages."""
    limits: ScriptLimits = Field(default_factory=ScriptLimits)
    """For each run."""

    async def prepare(self, kit: RunResources) -> None:
        if kit.isolation == "monty":
            raise SetupError(
                "Scripts cannot run in Monty. Start Docker or Podman, or set `sandbox: none`."
            )
        python = await interpreter.find(self.interpreter, kit.isolation)
        if missing := [name for name in self.needs if name not in python.modules]:
            raise SetupError(
                f"The python tool needs {', '.join(missing)}. {python.install_hint(missing)}"
            )

    async def actions(self, work: Work) -> Sequence[Action]:
        folder = await run_in_thread(lambda: build_script_folder(work.artifacts, raw=self.raw))
        files = dict(folder.files)
        for use in () if self.saves else work.brief.uses:  # from before a pause or a crash
            if use.intent.tool == self.key and use.observation:
                made = await fetch_artifacts(
                    work.context.client.hub, work.room, use.observation.artifacts
                )
                files |= {file.name: file.content for file in made}

        async def python(code: str) -> Completion:
            """Run a Python script, with no network, and see what it prints. Files that it writes,
            such as charts, go with your answer."""
            code = fenced_code(code) if code.lstrip().startswith("```") else code
            ran = await self.run(code, files, work.meter.resources)
            ran = replace(ran, text=ran.text or "It printed nothing.")
            if not self.saves:
                files.update({file.name: file.content for file in ran.artifacts})
                return ran
            made = (file for file in ran.artifacts if file.name != self.saves)
            return replace(ran, artifacts=(*made, Artifact.of(self.saves, f"{code.rstrip()}\n")))

        lasting = "Nothing" if self.saves else "Nothing else"
        more = f"{lasting} is kept for the next script.\n{folder}"
        tables = [file for file in work.artifacts if is_table_file(file.name) and not self.raw]
        return [Action(python, idempotent=True, more=more, holds=tables, afresh=bool(self.saves))]

    async def run(self, code: str, files: Mapping[str, bytes], kit: RunResources) -> Completion:
        mark = secrets.token_hex(16)
        python = await interpreter.find(self.interpreter, kit.isolation)
        command = (python.executable, "-I", "-c", _RUNNER.read_text("utf-8"), mark)
        program = Program(command, files, {}, code.encode(), self.interpreter, self.limits)
        ended = await run_program(program, kit.isolation)
        printed, _, written = ended.output.partition(mark)
        if ended.exceeded_limit:
            raise ToolError(f"It exceeded the limit of {ended.exceeded_limit}. {printed[-2000:]}")
        if ended.code or not written:
            raise ToolError(f"It ended with {ended.code}.\n{printed}")
        made = json.loads(written.partition("\n")[0]).items()
        artifacts = [Artifact.of(n, base64.b64decode(c)) for n, c in made if is_file_name(n)]
        return Completion(printed.strip(), artifacts=tuple(artifacts))
