"""What outlives rooms: tokens and registered agents. These facts make up the hub's own log."""

from typing import Literal

from moothall.protocol.log.facts import Fact
from moothall.protocol.strings import Reference
from moothall.protocol.team.cards import Card, Role, address_of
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
    """A team as its owner offers it. The hub opens rooms from this, and the owner serves them."""

    charter: Charter
    inputs: dict[Reference, Input] = {}
    goal: str = ""

    @property
    def public_inputs(self) -> dict[str, Input]:
        """A hidden input's default is a secret of the team's owner."""
        return {
            name: each.model_copy(update={"default": None, "required": False})
            if each.hidden and each.default is not None
            else each
            for name, each in self.inputs.items()
        }


TokenUse = Literal["token", "ticket", "browser"]
"""A `ticket` signs a browser in, once. The `browser` then holds a token that soon expires."""


class Issued(Fact):
    """A token. Tokens of the same name are the same owner."""

    name: str
    role: Role
    digest: Digest
    """The SHA-256 of the token, which itself is never stored."""
    expires: int | None = None
    use: TokenUse = "token"


class Token(Value):
    """What is known of a token. Its `secret` is told only once."""

    name: str
    role: Role
    expires: int | None
    secret: str | None = None


class Revoked(Fact):
    """Every token of this name, up to now, is revoked; or the one with this digest."""

    name: str
    digest: Digest | None = None


class Registered(Fact):
    card: Card
    owner: str
    operator: bool
    allow: tuple[str, ...] | None
    """Who besides its owner may give it work. Everyone, if absent."""
    offer: TeamOffer | None

    @property
    def address(self) -> str:
        return address_of(self.owner, self.card.handle)

    @property
    def digest(self) -> str:
        """Of all that it says of itself."""
        said = {"card", "offer", "owner"}
        return digest_of(self.model_dump(mode="json", include=said, exclude_defaults=True))


class Left(Fact):
    """The card is gone."""

    handle: str
    released: bool
    """An admin has freed the handle. Otherwise it stays its owner's, and nobody can pose as it."""


class Listing(Card):
    owner: str
    online: bool
    score: float
    """Higher is a better match. Comparable only within one search."""
    inputs: dict[str, Input] = {}
    """Those that a team declares."""
    redact: tuple[str, ...] = ()
    """What a team's askers are to redact."""
    record: TrustRecord = TrustRecord()
    security_level: int | None = None
    """From the latest assessment of this very card."""
    quarantined: bool = False


class OfferedTeam(Value):
    card: Listing
    charter: Charter
    """Without the terms of its checks."""
    goal: str
    """What it takes as its goal if it is given none."""


class FoundAgents(Value):
    agents: list[Listing]
    method: Literal["hybrid", "lexical", "none"]
    """`none` without a query, when agents come in the order of their handles."""
    note: str = ""
    """Why the search is only lexical."""
