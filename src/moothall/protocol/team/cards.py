"""Who an agent is."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from moothall.protocol.strings import HANDLE_PATTERN, Identifier
from moothall.protocol.values import Value, sha256, unique_name
from moothall.protocol.work.verdicts import EvidenceKind

HUB = "hub"
"""The actor of events that the rules themselves cause. No agent can have this handle."""
DEFAULT_TEAM = "ask"
"""The team that takes a goal which names none: a template, and on a hub `serve`'s own."""
STOCK_VALIDATOR = "validator"
"""The stock validator that `serve` starts."""
AUTHOR = "author"
"""The member whose part an asker takes, to have a draft of their own checked."""

Handle = Annotated[Identifier, StringConstraints(pattern=f"^{HANDLE_PATTERN}$")]
Name = Annotated[Identifier, StringConstraints(min_length=1, max_length=200)]
Skill = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Examples = Annotated[
    tuple[Annotated[str, StringConstraints(max_length=1000)], ...], Field(max_length=50)
]
CardKind = Literal["agent", "validator", "team"]
Role = Literal["admin", "agent", "asker", "auditor"]


class Card(Value):
    handle: Handle
    name: Name
    description: Annotated[str, StringConstraints(max_length=10_000)] = ""
    skills: Annotated[tuple[Skill, ...], Field(max_length=100)] = ()
    examples: Examples = ()
    """Tasks that it is good for. Search learns from them as from those that it has done."""
    kind: CardKind = "agent"
    evidence_kind: EvidenceKind = "judged"
    """What its verdicts rest on, when it validates."""
    takes_terms: bool = False
    """It runs whichever stock check its work describes."""

    @property
    def search_text(self) -> str:
        return " ".join([self.description, *self.skills]).strip()


def address_of(owner: str, handle: str) -> str:
    """Work and experience go by owner too, so that neither passes on with a released handle."""
    return f"{owner}/{handle}"


def handle_for(name: str, taken: Iterable[str] = ()) -> str:
    """A handle that every provider accepts, for a display name in any script."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name).casefold() if not unicodedata.combining(c)
    )
    stem = re.sub(r"[^a-z0-9_]+", "-", letters)[:48].strip("-_")
    if not stem or any(c.isalnum() and not c.isascii() for c in letters):
        stem = f"{stem or 'agent'}-{sha256(name.encode())[:6]}"
    return unique_name(stem, {HUB, *taken})
