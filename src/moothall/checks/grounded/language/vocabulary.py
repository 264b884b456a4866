"""Find which words of a text its sources lack, and which words name a topic."""

import unicodedata
from collections.abc import Iterable

from moothall.search.words import split_words, stem_words

_FUNCTION_WORDS = """he she his her him they their them its was were has had been also who when
where while after before but not than then there these those into over during since until both
however being will between through such other does did if why we our all each"""
_WORDS_OF_ANSWERS = """answer summary overview conclusion introduction background detail key main
point fact finding found result source reference document passage note information question follow
below more further else anything know like ask look up relevant say tell comparison brief short"""
_WORDS_OF_ARITHMETIC = """total together combined altogether sum times many much more less fewer
average mean difference ratio share percent per roughly approximately around make give come work
out equal amount number"""
_STEM_LENGTH = 5
"""Letters that two words must share, so that "Hungary" stands for "Hungarian"."""


def _stems(text: str) -> list[str]:
    decomposed = unicodedata.normalize("NFKD", text)
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return [
        term[:_STEM_LENGTH] for term in stem_words(unaccented) if len(term) > 1 or term.isdigit()
    ]


_IGNORED = frozenset(_stems(_FUNCTION_WORDS))
_FRAMING = frozenset(_stems(f"{_WORDS_OF_ANSWERS} {_WORDS_OF_ARITHMETIC}"))


class Vocabulary:
    """The words of some texts, whatever their case, accents and endings."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._words = {word for text in texts for word in split_words(text)}
        self._stems = {key for word in self._words for key in _stems(word)}

    def names_in(self, text: str) -> list[str]:
        """Return the text's words that the vocabulary has with a capital, and never without."""
        capitalised = (word for word in topic_words(text) if word[0].isupper())
        return [w for w in capitalised if w in self._words and w.lower() not in self._words]

    def has(self, word: str) -> bool:
        return not self.missing_words(word)

    def missing_words(self, *texts: str) -> list[str]:
        """Return the content words of the texts that the vocabulary lacks."""
        words = content_words(" ".join(texts))
        return [word for word in words if not self._stems.issuperset(_stems(word))]

    def missing_topics(self, *texts: str) -> list[str]:
        """Return the topic words of the texts that the vocabulary lacks."""
        return only_topics(self.missing_words(*texts))


def content_words(text: str) -> list[str]:
    """Return the text's words, less pronouns, conjunctions and the like."""
    return [word for word in split_words(text) if not _IGNORED.issuperset(_stems(word))]


def topic_words(text: str) -> list[str]:
    """Return the text's content words that name a topic."""
    return only_topics(content_words(text))


def only_topics(candidates: Iterable[str]) -> list[str]:
    """Keep the words that are about the world, and not about the answer or its arithmetic."""
    return [w for w in candidates if not (w.isdigit() or _FRAMING.issuperset(_stems(w)))]
