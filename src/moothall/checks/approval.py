"""A person's approval as a check."""

from typing import Annotated, ClassVar, Literal

from moothall.checks.check import Check
from moothall.client.approval import is_yes
from moothall.client.work import Draft, Work
from moothall.protocol.verdicts import EvidenceKind, Verdict
from moothall.reading.entries import options
from moothall.reading.options import written_as
from moothall.reading.text import text_of


def shown(draft: Draft) -> str:
    """All that would be approved, as far as it is text."""
    parts = [draft.text if draft.text.strip() or draft.data is None else repr(draft.data)]
    for file in draft.artifacts:
        text = text_of(file)
        said = text is None or text.strip() in draft.text
        parts.append(f"With the file {file.name} ({file.size} bytes){'.' if said else f': {text}'}")
    return "\n".join(filter(None, parts))


@options
class Approval(Check):
    """The asker approves the draft. Any other reply rejects it, and goes to its author."""

    key: ClassVar[str] = "approval"
    kind: ClassVar[EvidenceKind] = "approved"
    question: Annotated[str | Literal[True], written_as("`approval`, or `approval: QUESTION`")] = (
        True
    )
    """What to ask, in place of the usual words."""

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        question = self.question if isinstance(self.question, str) else "Do you approve this?"
        reply = work.ask(f"{shown(draft)}\n\n{question} Reply yes, or say what should change.")
        return Verdict("pass" if is_yes(reply) else "reject", reply)
