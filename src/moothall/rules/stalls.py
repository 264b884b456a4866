"""Notice talk that goes round in circles. Words are only counted here, and never obeyed."""

import re
from dataclasses import dataclass

_WINDOW = 12
"""How many messages are remembered."""
_NEW_SHARE = 0.3
"""Of its words, what a message must add to count as progress."""
_STEM = 6
_SAMPLE = 30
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
class Talk:
    recent: tuple[frozenset[str], ...] = ()
    idle: int = 0
    """Goes up with each message that adds little, and down with each that adds more."""

    def said(self, text: str) -> "Talk":
        text = text[:4000].casefold()
        words = text.translate(_SPACED).split() if text.isascii() else _WORD.findall(text)
        return self._after([w[:_STEM] if w.isalpha() else w for w in words if w not in _FILLER])

    def afresh(self) -> "Talk":
        return Talk(self.recent)

    def answered(self, text: str) -> "Talk":
        """Work is never idle talk, even where several results agree."""
        talk = self.said(text)
        return Talk(talk.recent, min(talk.idle, self.idle))

    def assigned(self, member: str | None, text: str) -> "Talk":
        """Only the same task for the same member is nothing new."""
        return self._after([f"{member} {text[:4000]}"])

    def _after(self, stems: list[str]) -> "Talk":
        sample = set(stems[:: len(stems) // _SAMPLE or 1])
        known = set().union(*(sample & earlier for earlier in self.recent))
        adds = len(sample) - len(known) > _NEW_SHARE * len(sample)
        idle = max(self.idle - 1, 0) if adds else self.idle + 1
        return Talk((frozenset(stems), *self.recent[: _WINDOW - 1]), idle)
