"""The `approval` check: the asker reads the draft, and approves or rejects it."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from moothall.checks.check import Check
from moothall.config.options import written_as
from moothall.formats.decoding import decode_artifact
from moothall.formats.text import unquoted_json
from moothall.protocol.work.verdicts import EvidenceKind, Verdict
from moothall.runtime.approval import is_yes
from moothall.runtime.work import Draft, Work


def ask_for_approval(draft: Draft, work: Work, question: str) -> Verdict:
    """Show the asker all of the draft that is text, and take their reply as the verdict."""
    parts = [draft.text]
    if data := unquoted_json(draft.text, draft.data):
        parts.append(f"With the data: {data}")
    unseen = []
    for file in draft.artifacts:
        text = decode_artifact(file)
        ending = "." if text is None or text.strip() in draft.text else f": {text}"
        parts.append(f"With the file {file.name} ({file.size} bytes){ending}")
        if text is None:
            unseen.append(file.name)
    shown = "\n".join(filter(None, parts))
    reply = work.ask(f"{shown}\n\n{question}")
    return Verdict("pass" if is_yes(reply) else "reject", reply, unseen=tuple(unseen))


class Approval(Check):
    """The asker approves the draft. Any other reply rejects it, and goes to its author."""

    key: ClassVar[str] = "approval"
    kind: ClassVar[EvidenceKind] = "approved"
    question: Annotated[str | Literal[True], written_as("`approval`, or `approval: QUESTION`")] = (
        Field(default=True, kw_only=False)
    )
    """What to ask, in place of the usual words."""

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        question = self.question if isinstance(self.question, str) else "Do you approve this?"
        return ask_for_approval(draft, work, f"{question} Reply yes, or say what should change.")
