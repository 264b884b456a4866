"""Detect a text's language, which decides how its numbers and sentences are read."""

import math
import re
from functools import cache, lru_cache
from typing import Any

LANGUAGES = (
    *("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "no", "fi", "pl", "cs", "ro", "hu"),
    *("el", "ru", "uk", "tr", "ar", "he", "fa", "hi", "bn", "id", "vi", "th", "zh", "ja", "ko"),
)

_SAMPLE = 2000
_MIN_LEAD = 5
"""In log-probability over English. A word or two, such as a label, seldom gets this far."""
_CLEAR_LEAD = 3
"""About 20 to 1, on the scale that the identifier itself gives to a text's length."""
_ONLY_ENGLISH = {"the", "were", "have", "and", "it", "its", "that", "this", "with", "from"}
_ENGLISH = _ONLY_ENGLISH | {"is", "was", "had", "of", "to", "for", "at", "by", "are", "has"}


@lru_cache(256)
def detect_language(text: str) -> str:
    """Return one of `LANGUAGES`: English, unless the text clearly shows otherwise."""
    words = re.findall(r"[^\W\d_]+", text[:_SAMPLE])
    if sum(map(len, words)) < 6 or _is_plainly_english(words):
        return "en"
    scores = _scores(" ".join(words))
    best = max(LANGUAGES, key=scores.__getitem__)
    return best if scores[best] - scores["en"] >= _MIN_LEAD else "en"


@lru_cache(256)
def detect_language_if_clear(text: str) -> str | None:
    """Return any language that the identifier knows, if it is far likelier than every other."""
    sample = text[:_SAMPLE]
    (best, first), (_, second), *_ = _scores(sample).items()
    return best if first - second > _CLEAR_LEAD * math.sqrt(len(sample.encode())) else None


def _scores(text: str) -> dict[str, float]:
    """Return log-probabilities by language, with the likeliest first."""
    return dict(_identifier().rank(text))


def _is_plainly_english(words: list[str]) -> bool:
    """A quick test, which spares most texts the second that the identifier takes to load."""
    common = [word for word in map(str.lower, words) if word in _ENGLISH]
    return len(common) * 12 >= len(words) and not _ONLY_ENGLISH.isdisjoint(common)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
