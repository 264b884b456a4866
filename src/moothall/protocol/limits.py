"""The limits that a hub sets for each owner. Each is well above real use."""

from pydantic import PositiveFloat, PositiveInt

from moothall.errors import Refusal, RefusalCode
from moothall.protocol.values import Value

MB = 1_000_000
MAX_FILE_MB = 500
"""The most for any file that is read whole, also where there is no hub."""
_CODES: dict[str, RefusalCode] = {
    "rate": "rate",
    "wrong_tokens": "rate",
    "connections": "busy",
    "rooms": "busy",
}


class HubLimits(Value):
    """What one owner may send, open and store. A refusal names the limit that was passed."""

    message_mb: PositiveFloat = 32
    """The size of a frame or of a request's body, with the files in it."""
    artifact_mb: PositiveFloat = 16
    """The size of one file."""
    nesting: PositiveInt = 64
    """Levels of JSON in a message."""
    values: PositiveInt = 50_000
    """JSON values in a message. Each costs the hub far more than a byte of text or of a file."""
    depth: PositiveInt = 8
    """Child rooms within child rooms."""
    rate: PositiveFloat = 2000
    """Requests a second, with bursts of five seconds' worth."""
    connections: PositiveInt = 1000
    """Links and event streams that are open at once."""
    rooms: PositiveInt = 1000
    """Rooms that are running at once."""
    agents: PositiveInt = 20_000
    """Handles that one owner holds."""
    storage_mb: PositiveFloat = 10_000
    """All that the hub keeps for one owner."""
    reader_seconds: PositiveFloat = 30
    """How long a reader may take nothing in before it is cut loose."""
    wrong_tokens: PositiveFloat = 10
    """Requests a second without a valid token, from everyone together, with the same bursts."""

    def refusal(self, name: str, remedy: str) -> Refusal:
        """Return the refusal for passing the limit of this name."""
        message = f"This is over the hub's limit {name}={getattr(self, name):g}. {remedy}"
        return Refusal(_CODES.get(name, "limit"), message)

    def require_size(self, size: int) -> None:
        """Raise Refusal if a message of so many bytes is too large."""
        if size > self.message_mb * MB:
            raise self.refusal("message_mb", "Send less at once.")
