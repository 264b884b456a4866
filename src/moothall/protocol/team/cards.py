"""An agent's card, which says who it is and what it can do, and the handles that name agents."""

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
"""The team for a goal that names none. It is a template, and `serve` also offers it."""
STOCK_VALIDATOR = "validator"
"""The stock validator that `serve` starts."""
AUTHOR = "author"
"""The member that an asker plays in order to have a draft of their own checked."""

Handle = Annotated[Identifier, StringConstraints(pattern=f"^{HANDLE_PATTERN}$")]
Name = Annotated[Identifier, StringConstraints(min_length=1, max_length=200)]
Skill = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Examples = Annotated[
    tuple[Annotated[str, StringConstraints(max_length=1000)], ...], Field(max_length=50)
]
CardKind = Literal["agent", "validator", "team"]
Role = Literal["admin", "agent", "asker", "auditor"]


class Card(Value):
    """What an agent says of itself when it registers."""

    handle: Handle
    """Its unique name on the hub."""
    name: Name
    """Its name for display."""
    description: Annotated[str, StringConstraints(max_length=10_000)] = ""
    skills: Annotated[tuple[Skill, ...], Field(max_length=100)] = ()
    examples: Examples = ()
    """Tasks that it is good for. Search learns from these as it does from tasks that were done."""
    kind: CardKind = "agent"
    evidence_kind: EvidenceKind = "judged"
    """What its verdicts rest on, when it validates."""
    takes_terms: bool = False
    """It can run any stock check that its work describes by `terms`."""

    @property
    def search_text(self) -> str:
        return " ".join([self.description, *self.skills]).strip()


def address_of(owner: str, handle: str) -> str:
    """Return OWNER/HANDLE. Work and experience go by it, so neither passes to a new owner."""
    return f"{owner}/{handle}"


def handle_for(name: str, taken: Iterable[str] = ()) -> str:
    """Return a handle that every model provider accepts, for a display name in any script."""
    decomposed = unicodedata.normalize("NFKD", name).casefold()
    letters = "".join(char for char in decomposed if not unicodedata.combining(char))
    stem = re.sub(r"[^a-z0-9_]+", "-", letters)[:48].strip("-_")
    if not stem or any(char.isalnum() and not char.isascii() for char in letters):
        # The stem has lost letters, so a digest keeps different names apart.
        stem = f"{stem or 'agent'}-{sha256(name.encode())[:6]}"
    return unique_name(stem, {HUB, *taken})
