"""What is known of how a draft came about: which models wrote it, and what they did not see."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from moothall.protocol.strings import StringKind
from moothall.protocol.values import Value

_MOST_NOTES = 20
_LONGEST_NOTE = 300
# The part after the colon may also be a tag, as in Ollama's `mistral:7b` and `mistral:latest`.
_PROVIDER = re.compile(r"^[a-z-]+:(?=[a-z])(?!latest|instruct)")
_BEDROCK_VENDOR = re.compile(r"^(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|openai|qwen)\.")
# An alias and the dated release that it stands for are one model.
_RELEASE = re.compile(r"(?:[-@]20\d\d-?\d\d-?\d\d|-v\d:\d|[-:]latest|:free)+$")


def shorten_notes(notes: Iterable[str]) -> tuple[str, ...]:
    """Without repeats, and short enough for a receipt. The last note counts any that are left."""
    unique = list(dict.fromkeys(note[:_LONGEST_NOTE] for note in notes))
    if len(unique) <= _MOST_NOTES:
        return tuple(unique)
    kept = unique[: _MOST_NOTES - 1]
    return (*kept, f"{len(unique) - len(kept)} more things")


Notes = Annotated[tuple[str, ...], AfterValidator(shorten_notes)]


class Authorship(Value):
    models: Annotated[Notes, StringKind.IDENTIFIER] = ()
    """The models that had a hand in the work."""
    unseen: Notes = ()
    """What they were given and did not see, such as the middle of a long file."""

    def __bool__(self) -> bool:
        return bool(self.models or self.unseen)

    def __add__(self, other: "Authorship") -> "Authorship":
        return Authorship(models=self.models + other.models, unseen=self.unseen + other.unseen)


def share_a_model(some: Iterable[str], others: Iterable[str]) -> bool:
    """Whether both name one model, through whichever provider or gateway."""
    return not set(map(_bare_name, some)).isdisjoint(map(_bare_name, others))


def _bare_name(model: str) -> str:
    name = _PROVIDER.sub("", model.casefold()).rpartition("/")[2]
    return _RELEASE.sub("", _BEDROCK_VENDOR.sub("", name)).replace(".", "-")
