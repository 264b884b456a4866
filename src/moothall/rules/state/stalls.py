"""Notice when a conversation goes round in circles, by how few new words its messages bring.

Words are only counted here, and never obeyed.
"""

import re
from dataclasses import dataclass
from itertools import filterfalse

_WINDOW = 12
"""How many messages are remembered."""
_NEW_SHARE = 0.3
"""The share of its words that must be new for a message to count as progress."""
_STEM = 6
"""Words are compared by this many first letters, and numbers in full."""
_SAMPLE = 24
"""A long message is judged by about so many of its words, evenly spaced."""

# In Chinese and Japanese each character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")
_PUNCTUATION_TO_SPACE = {code: code if _WORD.match(chr(code)) else " " for code in range(128)}
_FILLER_WORDS = """
    a about all also am an and any anytime are as at be been but by can could d did do for from
    had has have i if in is it its just let ll lot m many me more most much my no not of on once or
    our re really s should so t that the then there this to too us ve very was we well were what
    will with would you your yours
    absolutely again agree agreed appreciate appreciated awesome bye cheers collaboration day
    exactly excellent fantastic glad good goodbye grateful great happy help helpful indeed job kind
    likewise nice ok okay perfect pleasure problem right sounds sure teamwork thank thanks
    together truly welcome wonderful work working yes
"""
_FILLER = frozenset(_FILLER_WORDS.split())


@dataclass(frozen=True, slots=True)
class StallTracker:
    """A room's latest messages, and for how long they have added nothing new."""

    recent: tuple[frozenset[str], ...] = ()
    """The stems of each message's words."""
    idle: int = 0
    """Goes up with each message that adds little, and down with each that adds more."""

    def after_message(self, text: str) -> "StallTracker":
        text = text[:4000].casefold()
        spaced = (
            text.translate(_PUNCTUATION_TO_SPACE)
            if text.isascii()
            else " ".join(_WORD.findall(text))
        )
        words = filterfalse(_FILLER.__contains__, spaced.split())
        stems = [word[:_STEM] if word.isalpha() else word for word in words]
        return self._count(stems)

    def reset(self) -> "StallTracker":
        """Start counting from zero, as after a person's words."""
        return StallTracker(self.recent)

    def after_answer(self, text: str) -> "StallTracker":
        """Count an answer. It is never idle talk, even where several results agree."""
        after = self.after_message(text)
        return StallTracker(after.recent, min(after.idle, self.idle))

    def after_assignment(self, member: str | None, text: str) -> "StallTracker":
        """Count an assignment. It is idle only if it repeats a task for the same member."""
        return self._count([f"{member}:{text[:4000]}"])

    def _count(self, stems: list[str]) -> "StallTracker":
        sample = set(stems[:: len(stems) // _SAMPLE or 1])
        new = sample.difference(*(sample & earlier for earlier in self.recent))
        is_progress = len(new) > _NEW_SHARE * len(sample)
        idle = max(self.idle - 1, 0) if is_progress else self.idle + 1
        return StallTracker((frozenset(stems), *self.recent[: _WINDOW - 1]), idle)
