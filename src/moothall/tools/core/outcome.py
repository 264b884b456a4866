"""`ToolOutcome`: what a model is told about a use of a tool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from moothall.protocol.values import Json, json_text
from moothall.protocol.work.tool_uses import Source, Use
from moothall.tools.core.invocation import format_call

_FULL_PAGES_IN_A_RECAP = 4
_BRIEF_CHARACTERS = 200


@dataclass(frozen=True)
class ToolOutcome:
    """What came of one use of a tool. As a string, it is a note for the model."""

    tool: str
    arguments: Json
    text: str
    """What the model is told: one page of the outcome, and the names of any files."""
    failed: bool
    files: tuple[str, ...]
    """The names of the files that the use made."""
    sources: tuple[Source, ...]
    """The passages that the use found, which can be cited."""
    raw_text: str
    """The tool's own text, uncut and without remarks."""

    def __str__(self) -> str:
        if isinstance(self.arguments, dict) and self.arguments.keys() == {"code"}:
            return f"You ran:\n```\n{self.arguments['code']}\n```\nIt gave this data:\n{self.text}"
        arguments = json_text(self.arguments)
        return f"You used {self.tool}({arguments}). It gave this data:\n{self.text}"


class Reminder(NamedTuple):
    """A note on a use that the model's conversation does not show."""

    tool: str
    text: str
    is_cut: bool


def recap_uses(uses: Sequence[Use], max_characters: int) -> list[Reminder]:
    """Return a reminder of each use. Of many long outcomes, only the latest are shown at length."""
    left = _FULL_PAGES_IN_A_RECAP * max_characters
    reminders = []
    for use in reversed(uses):
        outcome = use.observation.full_text if use.observation else ""
        shown = outcome[: max_characters if left > 0 else _BRIEF_CHARACTERS]
        left -= len(shown)
        result = f"It gave this data:\n{shown}" if use.observation else "It was interrupted."
        is_cut = shown != outcome
        if is_cut:
            result += f"\n[Cut here, of {len(outcome)} characters.]"
        text = f"Earlier you used {format_call(use.intent):.500}. {result}"
        reminders.append(Reminder(use.intent.tool, text, is_cut))
    return reminders[::-1]
