"""`Conversation`: what follows a prompt's opening, kept within the model's window.

It only ever grows at its end, so that a provider's cache holds. When it is full, most of it gives
way to an outline in one step. No model writes that outline, so it costs nothing and is the same on
replay. The model is warned beforehand, and what it writes down is kept.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from moothall.formats.text import collapse_spaces, shorten
from moothall.models.prompt import Passage, Prompt, ToolOffer, ToolRound, size_of
from moothall.protocol.values import json_text
from moothall.tools.core.outcome import ToolOutcome
from moothall.tools.core.toolbox import Toolbox

MAX_BYTES = 600_000
"""About 170,000 tokens. Even where a window takes more, each round pays for all of them."""
COMPACTED = "its earlier steps, except in an outline"
"""What a model has not seen, once its conversation is compacted."""

# Shares of the room that the opening leaves.
_WARNING_AT = 0.8
_LATEST_STEPS = 0.25
_OWN_NOTES = 0.1
_CALL_LINES = 0.1
_LAST_REJECTION = 0.05
_AFTER_A_REFUSAL = 0.7

_MIN_OUTCOME_CHARACTERS = 200
_WARNING = (
    "This conversation is nearly full, and older results will soon be shortened. Your own words "
    "are kept, so beside your next calls write down what you have learnt and what is left to do."
)


class _Round(NamedTuple):
    sent: ToolRound
    text: str
    """What the model wrote beside its calls."""
    outcomes: Sequence[ToolOutcome]


class Conversation:
    """A model's replies, its tools' outcomes and what else it is told, in order."""

    def __init__(self, opening: Prompt, toolbox: Toolbox | None, capacity: int | None) -> None:
        """`capacity` is the size in bytes of the longest prompt that fits, if that is known."""
        self.is_compacted = False
        self._opening = opening
        self._toolbox = toolbox
        self._capacity = capacity
        self._max_bytes = MAX_BYTES
        self._steps: list[_Round | Passage] = []
        self._has_warned = False
        self._rejection = Passage("")
        """The last one."""
        self._own_notes: list[str] = []
        self._call_lines: list[str] = []
        self._outline: tuple[Passage, ...] = ()

    @property
    def prompt(self) -> Prompt:
        offered = self._toolbox.offered if self._toolbox else ()
        tools = tuple(ToolOffer(each.name, each.description, each.schema) for each in offered)
        return replace(self._opening, tools=tools, rounds=self._rounds)

    @property
    def has_used_tools(self) -> bool:
        return bool(self._call_lines) or any(isinstance(step, _Round) for step in self._steps)

    def add(self, *passages: Passage) -> None:
        self._steps += passages

    def add_rejection(self, verdict: str) -> None:
        """Add why a draft was rejected. The last such verdict outlasts any compaction."""
        self._rejection = Passage(verdict)
        self.add(self._rejection)

    def add_round(self, reply: str, text: str, outcomes: Sequence[ToolOutcome]) -> None:
        sent = ToolRound(reply, tuple(outcome.text for outcome in outcomes))
        self._steps.append(_Round(sent, text.strip(), outcomes))

    def make_room(self) -> bool:
        """Compact the conversation if it is full, and return whether it was."""
        room = self._room()
        used = size_of(self._rounds)
        if used > room:
            self._compact(room)
            return True
        if used > _WARNING_AT * room and self.has_used_tools and not self._has_warned:
            self._has_warned = True
            self.add(Passage(_WARNING))
        return False

    def shrink(self) -> bool:
        """Compact it after the provider found it too long. Return False if that gains nothing."""
        before = size_of(self._rounds)
        self._max_bytes = int(before * _AFTER_A_REFUSAL)
        if self._toolbox:
            pager = self._toolbox.pager
            pager.page_size = min(pager.page_size, max(self._max_bytes // 3, 1000))
        self._compact(self._room())
        return size_of(self._rounds) < before

    @property
    def _rounds(self) -> tuple[ToolRound | Passage, ...]:
        return (*self._outline, *map(_as_sent, self._steps))

    def _room(self) -> int:
        """Return how many bytes may follow the opening."""
        if self._capacity is None:
            return self._max_bytes
        opening = replace(self.prompt, rounds=())
        left = self._capacity - opening.size - len(opening.schema_instruction)
        # An opening that leaves less is itself cut to fit.
        return min(max(left, self._capacity // 8) * 19 // 20, self._max_bytes)

    def _compact(self, room: int) -> None:
        start = self._first_step_to_keep(room)
        older = self._steps[:start]
        del self._steps[:start]
        if older:
            self._add_to_outline(older, room)
            self.is_compacted = True
            self._has_warned = False
        if size_of(self._rounds) > room:
            self._steps = [self._cut_outcomes(step, room // 2) for step in self._steps]

    def _first_step_to_keep(self, room: int) -> int:
        """Return the place of the model's last reply, or of an earlier one if all since fit."""
        start = 0
        size = 0
        is_last_reply = True
        for place, step in reversed(list(enumerate(self._steps))):
            size += size_of([_as_sent(step)])
            if isinstance(step, Passage) and step.role == "user":
                continue
            if is_last_reply and isinstance(step, _Round) and len(step.sent.reply) > room:
                return place + 1  # calls cannot be cut
            if not is_last_reply and size > _LATEST_STEPS * room:
                break
            start = place
            is_last_reply = False
        return start

    def _add_to_outline(self, older: Sequence[_Round | Passage], room: int) -> None:
        for step in older:
            if isinstance(step, _Round):
                self._own_notes += filter(None, [step.text])
                self._call_lines += map(self._call_line, step.outcomes)
        notes = _latest(self._own_notes, int(room * _OWN_NOTES))
        lines = _latest(self._call_lines, int(room * _CALL_LINES))
        told = ["Your earlier steps have been removed to make room. Go on with the request."]
        if lines:
            left_out = len(self._call_lines) - len(lines)
            which = f"after {left_out} earlier ones" if left_out else "in order"
            told.append(
                "Read again whatever you still need, such as a skill. These were your calls, "
                f"{which}, with the data that they gave:"
            )
            told += lines
        if self._rejection.text and not any(step is self._rejection for step in self._steps):
            verdict = shorten(self._rejection.text, max(int(room * _LAST_REJECTION), 500))
            told.append(f"\nYou then handed in a draft. {verdict}")
        own_words = "\n\n".join(notes) or "I have started on this."
        self._outline = (Passage(own_words, "assistant"), Passage("\n".join(told)))

    def _call_line(self, outcome: ToolOutcome) -> str:
        assert self._toolbox is not None
        length = _MIN_OUTCOME_CHARACTERS // 2
        if self._toolbox.needs_paging:
            result = self._toolbox.pager.cut(outcome.tool, outcome.text, length, was_read=True)
        else:
            result = shorten(outcome.text, length)
        arguments = shorten(json_text(outcome.arguments), _MIN_OUTCOME_CHARACTERS)
        return collapse_spaces(f"- {outcome.tool}({arguments}): {result}")

    def _cut_outcomes(self, step: _Round | Passage, max_bytes: int) -> _Round | Passage:
        if isinstance(step, Passage):
            return step
        assert self._toolbox is not None
        share = max(max_bytes // len(step.outcomes), _MIN_OUTCOME_CHARACTERS)
        texts = tuple(
            self._toolbox.pager.cut(each.tool, each.text, len(_head(each.text, share)))
            for each in step.outcomes
        )
        return step._replace(sent=ToolRound(step.sent.reply, texts))


def _as_sent(step: _Round | Passage) -> ToolRound | Passage:
    return step.sent if isinstance(step, _Round) else step


def _head(text: str, max_bytes: int) -> str:
    return text.encode()[:max_bytes].decode(errors="ignore")


def _latest(texts: Sequence[str], max_bytes: int) -> list[str]:
    """Return as many of the last texts as fit, or else the start of the very last."""
    kept: list[str] = []
    left = max_bytes
    for text in reversed(texts):
        left -= len(text.encode())
        if left < 0:
            return kept[::-1] or [_head(text, max_bytes)]
        kept.append(text)
    return kept[::-1]
