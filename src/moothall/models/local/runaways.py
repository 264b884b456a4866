"""Notice that a reply has begun to repeat itself, as a small model's does until it is cut off."""

_TAIL_CHARACTERS = 200
_REPEATS = 4


def has_run_away(text: str) -> bool:
    """Return whether the text's end has come up too often, word for word, to be meant."""
    return text.count(text[-_TAIL_CHARACTERS:]) >= _REPEATS and bool(text)
