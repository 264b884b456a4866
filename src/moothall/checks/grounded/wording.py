"""Tell which of a text's words its sources lack, and which of them are about the world."""

import unicodedata
from collections.abc import Iterable

from moothall.search.words import terms, words

_FUNCTION_WORDS = """he she his her him they their them its was were has had been also who when
where while after before but not than then there these those into over during since until both
however being will between through such other does did if why we our all each"""
_WORDS_OF_ANSWERS = """answer summary overview conclusion introduction background detail key main
point fact finding found result source reference document passage note information question follow
below more further else anything know like ask look up relevant say tell comparison brief short"""
_WORDS_OF_ARITHMETIC = """total together combined altogether sum times many much more less fewer
average mean difference ratio share percent per roughly approximately around make give come work
out equal amount number"""
_STEM = 5
"""Letters that two words must share, so that "Hungary" stands for "Hungarian"."""


def _keys(text: str) -> list[str]:
    decomposed = unicodedata.normalize("NFKD", text)
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return [term[:_STEM] for term in terms(unaccented) if len(term) > 1 or term.isdigit()]


_IGNORED = frozenset(_keys(_FUNCTION_WORDS))
_FRAMING = frozenset(_keys(f"{_WORDS_OF_ANSWERS} {_WORDS_OF_ARITHMETIC}"))


class Vocabulary:
    """The words of some texts, whatever their case, accents and endings."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._words = {word for text in texts for word in words(text)}
        self._keys = {key for word in self._words for key in _keys(word)}

    def names_in(self, text: str) -> list[str]:
        """The text's words that they write with a capital, and never without."""
        capitalised = (word for word in topic_words(content_words(text)) if word[0].isupper())
        return [w for w in capitalised if w in self._words and w.lower() not in self._words]

    def has(self, word: str) -> bool:
        return not self.lacks(word)

    def lacks(self, text: str) -> list[str]:
        """The text's words that are not among them."""
        return [word for word in content_words(text) if not self._keys.issuperset(_keys(word))]


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if not _IGNORED.issuperset(_keys(word))]


def topic_words(candidates: Iterable[str]) -> list[str]:
    """Those that are about the world, and not about the answer or its arithmetic."""
    return [w for w in candidates if not (w.isdigit() or _FRAMING.issuperset(_keys(w)))]
