"""Reading a room's log, together with those of its child rooms."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence

from moothall.errors import Refusal, SetupError
from moothall.models.replay import Replayer
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.views.results import Result
from moothall.protocol.work.tool_uses import PAGING_TOOLS, ToolIntent, Use


async def readable(hub: Link, room: str) -> list[Event]:
    """Its events, if we may read them all, and otherwise none."""
    try:
        events = await hub.request(requests.ReadEvents(room=room))
    except Refusal:
        return []
    return events if all(event.fact for event in events) else []


def require_fair_ending(result: Result, events: Sequence[Event], replayer: Replayer) -> None:
    """Raise a SetupError if the room stopped for a wrong key, a provider's outage or the like."""
    causes = [event.fact.cause for event in events if isinstance(event.fact, facts.Dropped)]
    # A model's refusal is its answer to the case.
    needs_mending = causes[-1:] == ["setup"] and not replayer.was_withheld
    if result.status in ("failed", "inconclusive") and (replayer.had_outage or needs_mending):
        raise SetupError(result.reason)


async def with_children(hub: Link, events: Iterable[Event]) -> AsyncIterator[Event]:
    """Without what validators did. A child's events, if we may read them, follow its opening."""
    checking, known = set[int](), set[str]()
    for event in events:
        fact = event.fact
        if isinstance(fact, facts.Offered) and fact.duty == "check":
            checking.add(fact.work)
        if getattr(fact, "work", None) in checking:
            continue
        yield event
        if isinstance(fact, facts.Spawned) and fact.room not in known:
            known.add(fact.room)
            async for inner in with_children(hub, await readable(hub, fact.room)):
                yield inner


def uses_in(events: Iterable[Event]) -> Iterator[tuple[Event, Use]]:
    """Each use of a tool that had an outcome, with the event that records that."""
    intents: dict[tuple[str, int, str], ToolIntent] = {}
    for event in events:
        match fact := event.fact:
            case facts.Acted():
                intents[event.room, fact.work, fact.intent.key] = fact.intent
            case facts.Observed():
                intent = intents.get((event.room, fact.work, fact.observation.key))
                if intent and intent.tool not in PAGING_TOOLS:
                    yield event, Use(intent=intent, observation=fact.observation)
