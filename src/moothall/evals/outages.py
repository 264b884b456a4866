"""Tell a room that stopped for an outage or a wrong setup from one that the team failed in."""

from moothall.client.room_log import RoomLog
from moothall.errors import SetupError
from moothall.models.replay import Replayer
from moothall.protocol.log import facts
from moothall.protocol.views.results import Result


def raise_if_outage(result: Result, log: RoomLog, replayer: Replayer) -> None:
    """Raise a SetupError if the room stopped for a wrong key, a provider's outage or the like."""
    causes = [event.fact.cause for event in log.events if isinstance(event.fact, facts.Dropped)]
    # A model's refusal is its answer to the case.
    has_wrong_setup = causes[-1:] == ["setup"] and not replayer.was_withheld
    if result.status in ("failed", "inconclusive") and (replayer.had_outage or has_wrong_setup):
        raise SetupError(result.reason)
