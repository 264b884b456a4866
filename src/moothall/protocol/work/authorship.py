"""How a draft came about: which models wrote it, and what they did not see."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from moothall.protocol.strings import StringKind
from moothall.protocol.values import Value

_MAX_NOTES = 20
_MAX_NOTE_LENGTH = 300
# The part after the colon may also be a tag, as in Ollama's `mistral:7b` and `mistral:latest`.
_PROVIDER = re.compile(r"^[a-z-]+:(?=[a-z])(?!latest|instruct)")
_BEDROCK_VENDOR = re.compile(r"^(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|openai|qwen)\.")
# An alias and the dated release that it stands for are one model.
_RELEASE = re.compile(r"(?:[-@]20\d\d-?\d\d-?\d\d|-v\d:\d|[-:]latest|:free)+$")


def shorten_notes(notes: Iterable[str]) -> tuple[str, ...]:
    """Drop repeats, and cut the notes to fit a receipt. The last one counts any left out."""
    unique = list(dict.fromkeys(note[:_MAX_NOTE_LENGTH] for note in notes))
    if len(unique) <= _MAX_NOTES:
        return tuple(unique)
    shown = unique[: _MAX_NOTES - 1]
    return (*shown, f"{len(unique) - len(shown)} more things")


Notes = Annotated[tuple[str, ...], AfterValidator(shorten_notes)]


class Authorship(Value):
    """Which models wrote a piece of work, and what they did not see of their input."""

    models: Annotated[Notes, StringKind.IDENTIFIER] = ()
    """The models that wrote any part of it."""
    unseen: Notes = ()
    """What they were given and did not see, such as the middle of a long file."""

    def __bool__(self) -> bool:
        return bool(self.models or self.unseen)

    def __add__(self, other: "Authorship") -> "Authorship":
        return Authorship(models=self.models + other.models, unseen=self.unseen + other.unseen)


def share_a_model(some: Iterable[str], others: Iterable[str]) -> bool:
    """Whether the two lists have a model in common, through whichever provider or gateway."""
    return not set(map(_bare_name, some)).isdisjoint(map(_bare_name, others))


def _bare_name(model: str) -> str:
    """Return a model's name without its provider, vendor and release date."""
    name = _PROVIDER.sub("", model.casefold()).rpartition("/")[2]
    return _RELEASE.sub("", _BEDROCK_VENDOR.sub("", name)).replace(".", "-")
