"""Notice talk that goes round in circles. Words are only counted here, and never obeyed."""

import re
from dataclasses import dataclass
from itertools import filterfalse, islice

_WINDOW = 12
"""How many messages are remembered."""
_NEW_SHARE = 0.3
"""Of its words, what a message must add to count as progress."""
_STEM = 6
_SAMPLE = 24
"""A long message is judged by about so many of its words, evenly spaced."""

# In Chinese and Japanese each character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")
_SPACED = {code: code if _WORD.match(chr(code)) else " " for code in range(128)}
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
    recent: tuple[str, ...] = ()
    """The words of each message, each with a space on either side."""
    idle: int = 0
    """Goes up with each message that adds little, and down with each that adds more."""

    def after_message(self, text: str) -> "StallTracker":
        text = text[:4000].casefold()
        spaced = text.translate(_SPACED) if text.isascii() else " ".join(_WORD.findall(text))
        words = list(filterfalse(_FILLER.__contains__, spaced.split()))
        return self._after(spaced, set(map(_stem, words[:: len(words) // _SAMPLE or 1])))

    def reset(self) -> "StallTracker":
        return StallTracker(self.recent)

    def after_answer(self, text: str) -> "StallTracker":
        """Work is never idle talk, even where several results agree."""
        talk = self.after_message(text)
        return StallTracker(talk.recent, min(talk.idle, self.idle))

    def after_assignment(self, member: str | None, text: str) -> "StallTracker":
        """Only the same task for the same member is nothing new."""
        word = f"{member}:{text[:4000]}".replace(" ", "\0")
        return self._after(word, {f" {word} "})

    def _after(self, spaced: str, stems: set[str]) -> "StallTracker":
        earlier, needed = "".join(self.recent), int(_NEW_SHARE * len(stems)) + 1
        adds = len(list(islice(filterfalse(earlier.__contains__, stems), needed))) == needed
        idle = max(self.idle - 1, 0) if adds else self.idle + 1
        return StallTracker((f" {spaced} ", *self.recent[: _WINDOW - 1]), idle)


def _stem(word: str) -> str:
    """What to look for in earlier messages."""
    return f" {word} "[: _STEM + 1] if word.isalpha() else f" {word} "
