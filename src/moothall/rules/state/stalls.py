"""Notice when a conversation goes round in circles, by how few new words its messages bring.

Words are only counted here, and never obeyed.
"""

import re
from dataclasses import dataclass
from itertools import filterfalse, islice

_WINDOW = 12
"""How many messages are remembered."""
_NEW_SHARE = 0.3
"""The share of its words that must be new for a message to count as progress."""
_STEM = 6
"""Words are compared by this many first letters."""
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

    recent: tuple[str, ...] = ()
    """The words of each message, each with a space on either side."""
    idle: int = 0
    """Goes up with each message that adds little, and down with each that adds more."""

    def after_message(self, text: str) -> "StallTracker":
        text = text[:4000].casefold()
        spaced = (
            text.translate(_PUNCTUATION_TO_SPACE)
            if text.isascii()
            else " ".join(_WORD.findall(text))
        )
        words = list(filterfalse(_FILLER.__contains__, spaced.split()))
        return self._count(spaced, set(map(_stem, words[:: len(words) // _SAMPLE or 1])))

    def reset(self) -> "StallTracker":
        """Start counting from zero, as after a person's words."""
        return StallTracker(self.recent)

    def after_answer(self, text: str) -> "StallTracker":
        """Count an answer. It is never idle talk, even where several results agree."""
        after = self.after_message(text)
        return StallTracker(after.recent, min(after.idle, self.idle))

    def after_assignment(self, member: str | None, text: str) -> "StallTracker":
        """Count an assignment. It is idle only if it repeats a task for the same member."""
        word = f"{member}:{text[:4000]}".replace(" ", "\0")
        return self._count(word, {f" {word} "})

    def _count(self, spaced: str, stems: set[str]) -> "StallTracker":
        earlier = "".join(self.recent)
        needed = int(_NEW_SHARE * len(stems)) + 1
        # This runs on every message, so it stops as soon as it has found enough new words.
        is_progress = len(list(islice(filterfalse(earlier.__contains__, stems), needed))) == needed
        idle = max(self.idle - 1, 0) if is_progress else self.idle + 1
        return StallTracker((f" {spaced} ", *self.recent[: _WINDOW - 1]), idle)


def _stem(word: str) -> str:
    """Return what to look for in earlier messages: a word's beginning, or all of a number."""
    return f" {word} "[: _STEM + 1] if word.isalpha() else f" {word} "
