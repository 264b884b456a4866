"""A person's approval as a check."""

from typing import ClassVar, Literal

from moothall.checks.check import Check, options
from moothall.client.work import Draft, Work
from moothall.protocol.verdicts import EvidenceKind, Verdict

_YES = frozenset(["y", "yes", "ok", "okay", "approve", "approved"])


def is_yes(reply: str) -> bool:
    """Only a plain yes is one. "Yes, but…" asks for a change."""
    return reply.strip().rstrip(".!").casefold() in _YES


def shown(draft: Draft) -> str:
    files = ", ".join(f"{file.name} ({file.size} bytes)" for file in draft.artifacts)
    data = "" if draft.data is None or draft.text.strip() else repr(draft.data)
    return "\n".join(filter(None, (draft.text, data, files and f"With the files {files}.")))


@options
class Approval(Check):
    """The asker approves the draft. Any other reply rejects it, and goes to its author."""

    key: ClassVar[str] = "approval"
    kind: ClassVar[EvidenceKind] = "approved"
    question: str | Literal[True] = True

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        question = self.question if isinstance(self.question, str) else "Do you approve this?"
        reply = work.ask(f"{shown(draft)}\n\n{question} Reply yes, or say what should change.")
        return Verdict("pass" if is_yes(reply) else "reject", reply)
