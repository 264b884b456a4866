"""Run the draft's script, compare the files that it writes, and have its figures audited."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import ClassVar

from pydantic import Field

from moothall.checks.check import Check
from moothall.checks.rerun.audit import FigureAudit
from moothall.checks.sandboxed import EVIDENCE_LIMIT, check_unrun_blocks, layout_of
from moothall.config.paths import ExistingPath
from moothall.formats.decoding import decode
from moothall.formats.reports import REPORT_SUFFIXES, report_text
from moothall.formats.text import shorten
from moothall.protocol.work.content import Artifact, Completion, FileName, contents_by_name
from moothall.protocol.work.verdicts import EvidenceKind, Verdict
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work
from moothall.threads import run_in_thread
from moothall.tools.core.tool import ToolError
from moothall.tools.python import Python, ScriptLimits, build_script_folder

_MAX_FAULTS = 5
_REPRODUCIBLE_FORMATS = (".png", ".csv", ".tsv", ".txt", ".json", ".md")
"""Files of other formats hold the time of writing, and so differ from run to run."""


class Rerun(Check):
    """The draft's script, run again on the room's files, gives the draft's figures and files."""

    key: ClassVar[str] = "rerun"
    kind: ClassVar[EvidenceKind] = "executed"
    script: FileName = Field(default="analysis.py", kw_only=False)
    """The name of the draft's file to run."""
    chart: bool = False
    """The draft must come with a PNG in which something is drawn."""
    raw: bool = False
    """As for the `python` tool that wrote the script."""
    interpreter: ExistingPath | None = None
    """The Python to use, with its packages."""
    limits: ScriptLimits = Field(default_factory=ScriptLimits)
    """For each run."""

    @property
    def sees_originals(self) -> bool:
        return False  # the script drew its charts with placeholders, and must draw the same again

    @property
    def _python(self) -> Python:
        return Python(interpreter=self.interpreter, limits=self.limits)

    async def prepare(self, resources: RunResources) -> None:
        await self._python.prepare(resources)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        blocks = check_unrun_blocks(await run_in_thread(layout_of, draft, self.script))
        if blocks.outcome != "pass":
            return blocks
        verdict = await self._rerun(draft, work)
        unseen = (*verdict.unseen, *blocks.unseen)
        return replace(verdict, sandbox=work.context.resources.isolation, unseen=unseen)

    async def _rerun(self, draft: Draft, work: Work) -> Verdict:
        files = contents_by_name(draft.artifacts)
        resources = work.context.resources
        code = decode(files.pop(self.script, b""))
        if not code:
            return Verdict("reject", f"The draft has no {self.script}. Run a script that works.")
        folder = await run_in_thread(lambda: build_script_folder(work.artifacts, raw=self.raw))
        try:
            ran = await self._python.run(code, folder.files, resources)
        except ToolError as failure:
            error = shorten(str(failure), EVIDENCE_LIMIT)
            return Verdict("reject", f"{self.script} does not run by itself.", evidence=error)
        printed = shorten(ran.text, EVIDENCE_LIMIT)

        async def output_of(code: str, files: Mapping[str, bytes]) -> str | None:
            try:
                other = await self._python.run(code, files, resources)
            except ToolError:
                return None
            return _with_reports(other.text, other.artifacts)

        inputs = (given.text or "" for given in work.context.brief.inputs if not given.artifact)
        request = "\n".join([draft.question, *inputs])
        output = _with_reports(ran.text, ran.artifacts)
        audit = FigureAudit(code, output, folder, request, output_of)
        data = "" if draft.data is None else json.dumps(draft.data, ensure_ascii=False, indent=0)
        text = _with_reports(f"{draft.text}\n\n{data}", draft.artifacts)
        file_faults = " ".join(islice(self._file_faults(files, ran), _MAX_FAULTS))
        fault = file_faults or await audit.find_fault(text, [*folder.files, *files, self.script])
        if fault:
            return Verdict("reject", fault, evidence=f"It printed:\n{printed}")
        reason = "The script gives these figures and files."
        return Verdict("pass", reason, evidence=printed, unseen=_untested(audit, files))

    def _file_faults(self, files: Mapping[str, bytes], ran: Completion) -> Iterator[str]:
        made = contents_by_name(ran.artifacts)
        charts = [name for name in files if name.lower().endswith(".png")]
        if self.chart and not charts:
            yield "The draft has no chart. Have the script draw one and save it as chart.png."
        for name, content in files.items():
            if name not in made:
                yield f"The script does not write {name}."
            elif name.lower().endswith(_REPRODUCIBLE_FORMATS) and content != made[name]:
                yield f"{name} is not what the script writes. Fix the seed of any randomness."
            elif name in charts and not _is_drawn_on(content):
                yield f"{name} is blank, or no picture. Plot the data before you save it."


def _untested(audit: FigureAudit, files: Iterable[str]) -> tuple[str, ...]:
    """Return what a pass does not cover, for the verdict's `unseen`."""
    unseen = [f"whether the figures depend on {name}" for name in audit.untested_files]
    unread = (name for name in files if not name.lower().endswith((*REPORT_SUFFIXES, ".png")))
    unseen += [f"whether the figures in {name} come from the data" for name in unread]
    if audit.has_untested_counts:
        unseen.append("small numbers in words that the script does not print")
    return tuple(unseen)


def _with_reports(text: str, files: Iterable[Artifact]) -> str:
    reports = map(report_text, files)
    return "\n\n".join(filter(None, (text, *reports)))


def _is_drawn_on(png: bytes) -> bool:
    """Return False for a blank picture or empty axes, which are grey with nothing in the middle."""
    from PIL import Image, ImageChops

    try:
        image = Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return False
    width, height = image.size
    red, green, blue = image.split()
    middle = image.crop((width // 4, height // 4, 3 * width // 4 + 1, 3 * height // 4 + 1))
    coloured = any(ImageChops.difference(red, other).getbbox() for other in (green, blue))
    return not image.getcolors(1) and (coloured or not middle.getcolors(1))
