"""The facts and listings of the hub's directory: tokens, and registered agents and teams.

These outlive rooms, so the facts are stored in the hub's own log.
"""

from operator import not_
from typing import Literal

from pydantic import Field

from moothall.protocol.log.facts import Fact
from moothall.protocol.strings import Identifier, Reference
from moothall.protocol.team.cards import Card, Role, address_of
from moothall.protocol.team.certificates import Certificate
from moothall.protocol.team.charter import Charter
from moothall.protocol.team.trust import TrustRecord
from moothall.protocol.values import Digest, Value, digest_of


class Input(Value):
    """Something that a team takes from its asker besides the goal."""

    description: str = ""
    """Shown when the input is missing."""
    type: Literal["text", "file"] = "text"
    """`text` takes a value, a text file or a document, and `file` takes a file of any kind."""
    required: bool = True
    """Without it or a `default`, no room opens."""
    default: str | None = None
    """The text to use if none is given."""
    hidden: bool = False
    """Only hidden checks see it."""
    holds_back: Reference | None = None
    """Another input, of Python tests. This hidden one gets all of those, and about a third of
    their cases are taken out of the other. Where they are too few, this one is left out."""


class TeamOffer(Value):
    """A registered team. The hub opens its rooms, and its owner does the work."""

    charter: Charter
    inputs: dict[Reference, Input] = {}
    goal: str = ""
    """The goal of a room that is given none."""

    @property
    def public_inputs(self) -> dict[str, Input]:
        """The inputs without hidden ones' defaults, which are secrets of the team's owner."""
        return {
            name: each.model_copy(update={"default": None, "required": False})
            if each.hidden and each.default is not None
            else each
            for name, each in self.inputs.items()
        }


TokenUse = Literal["token", "ticket", "browser"]
"""A `ticket` signs a browser in, once. The `browser` then holds a token that soon expires."""


class Issued(Fact):
    """A token was issued. Tokens of the same name belong to the same owner."""

    name: str
    role: Role
    digest: Digest
    """The SHA-256 of the token, which itself is never stored."""
    expires: int | None = None
    use: TokenUse = "token"


class Token(Value):
    """What the hub knows of a token."""

    name: str
    role: Role
    expires: int | None
    secret: str | None = None
    """The token itself. It is returned only once, when it is issued."""


class Revoked(Fact):
    """Tokens were revoked: the one with this digest, or else all that have this name so far."""

    name: str
    digest: Digest | None = None


class Registered(Fact):
    """An agent or a team was registered, or its card was changed."""

    card: Card
    owner: str
    operator: bool
    """Whether the owner runs the hub."""
    allow: tuple[str, ...] | None
    """Who besides its owner may give it work. Everyone, if absent."""
    offer: TeamOffer | None
    version: Identifier = Field("", exclude_if=not_)
    """A digest of its code and settings, by its owner's word."""
    models: tuple[Identifier, ...] = Field((), exclude_if=not_)
    """Those that a branch of one of its rooms may choose."""

    @property
    def address(self) -> str:
        return address_of(self.owner, self.card.handle)

    @property
    def source(self) -> str:
        """For a team: the digest of its file, which its rooms' charters repeat."""
        return self.offer.charter.source if self.offer else ""

    @property
    def digest(self) -> str:
        """The digest of all that the agent says of itself."""
        fields = {"card", "offer", "owner"}
        return digest_of(self.model_dump(mode="json", include=fields, exclude_defaults=True))


class Left(Fact):
    """An agent's card was removed."""

    handle: str
    released: bool
    """An admin has freed the handle. Otherwise it stays its owner's, so nobody can pose as it."""


class Listing(Card):
    """An agent's card, with what the hub knows of the agent."""

    owner: str
    online: bool
    score: float
    """Higher is a better match. Comparable only within one search."""
    inputs: dict[str, Input] = {}
    """The inputs that a team declares."""
    redact: tuple[str, ...] = ()
    """The kinds of data that a team's askers are to redact."""
    record: TrustRecord = TrustRecord()
    security_level: int | None = None
    """From the latest assessment, if the card has not changed since."""
    quarantined: bool = False
    locked_out: bool = False
    """Its owner's tokens are all revoked or expired, so it cannot come online."""


class OfferedTeam(Value):
    """A registered team, as askers see it."""

    card: Listing
    charter: Charter
    """The team's charter, without the terms of its checks."""
    goal: str
    """The goal of a room that is given none."""
    certificate: Certificate | None = None
    """The one that holds for the version which is served."""


class FoundAgents(Value):
    """The result of a search for agents, best match first."""

    agents: list[Listing]
    method: Literal["hybrid", "lexical", "none"]
    """`none` if there was no query. The agents then come in the order of their handles."""
    note: str = ""
    """Why the search is only lexical."""
