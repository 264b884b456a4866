"""Python in the sandbox."""

import base64
import json
import secrets
from collections.abc import Sequence
from dataclasses import KW_ONLY, field
from pathlib import Path
from typing import ClassVar

from moothall.client.kit import Kit
from moothall.client.work import Work
from moothall.errors import SetupError
from moothall.protocol.content import Artifact, Completion, is_file_name
from moothall.reading.code import main_code
from moothall.reading.entries import options
from moothall.reading.paths import ExistingPath
from moothall.sandbox import interpreter
from moothall.sandbox.program import Limits, Program
from moothall.sandbox.run import run
from moothall.tools.tool import Action, Tool

_RUNNER = Path(__file__).with_name("runner.py")


@options
class Python(Tool):
    key: ClassVar[str] = "python"
    _: KW_ONLY
    interpreter: ExistingPath | None = None
    """The Python to use, with its packages."""
    limits: Limits = field(default_factory=lambda: Limits(output_mb=12))
    """The files that the code writes count as output, at a third more than their size."""

    async def prepare(self, kit: Kit) -> None:
        if kit.isolation == "monty":
            raise SetupError("The python tool needs a Linux sandbox. Use one, or `sandbox: none`.")
        if self.interpreter:
            interpreter.inspect(self.interpreter)

    async def actions(self, work: Work) -> Sequence[Action]:
        files = {file.name: file.content for file in work.artifacts}

        async def python(code: str) -> Completion:
            """Run a Python script, with no network, and see what it prints. Only the files that
            it writes, such as charts, outlast a run, and they go with your answer."""
            outcome = await self._run(main_code(code) if "```" in code else code, files, work)
            files.update({file.name: file.content for file in outcome.artifacts})
            return outcome

        given = f"Its folder holds: {', '.join(files)}." if files else ""
        return [Action(python, idempotent=True, more=given)]

    async def _run(self, code: str, files: dict[str, bytes], work: Work) -> Completion:
        mark = secrets.token_hex(16)
        command = ("python", "-I", "-c", _RUNNER.read_text("utf-8"), mark)
        program = Program(command, files, {}, code.encode(), self.interpreter, self.limits)
        ended = await run(program, work.meter.kit.isolation)
        printed, _, written = ended.output.partition(mark)
        if ended.exceeded:
            raise ValueError(f"It exceeded the limit of {ended.exceeded}. {printed[-2000:]}")
        if ended.code or not written:
            raise ValueError(f"It ended with {ended.code}.\n{printed}")
        made = json.loads(written.partition("\n")[0]).items()
        artifacts = [Artifact.of(n, base64.b64decode(c)) for n, c in made if is_file_name(n)]
        return Completion(printed.strip() or "It printed nothing.", artifacts=tuple(artifacts))
