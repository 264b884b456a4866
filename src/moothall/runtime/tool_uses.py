"""Read from the log which tools a draft's authors used, and what came of that."""

from contextlib import suppress
from typing import TYPE_CHECKING

from moothall.errors import Refusal
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.log import facts
from moothall.protocol.work.tool_uses import ToolIntent, Use

if TYPE_CHECKING:
    from moothall.runtime.work import Work

_PAGE = 500


async def read_author_tool_uses(work: "Work") -> list[Use]:
    """Those of the room's authors, and of their child rooms as far as they can be read."""
    return await read_tool_uses(work.context.client.hub, work.room)


async def read_tool_uses(hub: Link, room: str) -> list[Use]:
    uses: list[Use] = []
    authoring: set[int] = set()
    intents: dict[tuple[int, str], ToolIntent] = {}
    children: dict[str, None] = {}
    after = 0
    while events := await hub.request(requests.ReadEvents(room=room, after=after, limit=_PAGE)):
        for event in events:
            match fact := event.fact:
                case facts.Offered(duty="turn" | "task"):
                    authoring.add(fact.work)
                case facts.Acted():
                    intents[fact.work, fact.intent.key] = fact.intent
                case facts.Observed() if fact.work in authoring:
                    key = fact.observation.key
                    # A log of 0.1.0 shows validators the outcome, and not the call.
                    unknown = ToolIntent(key=key, tool="a tool", arguments=None)
                    intent = intents.get((fact.work, key), unknown)
                    uses.append(Use(intent=intent, observation=fact.observation))
                case facts.Spawned() if fact.work in authoring:
                    children[fact.room] = None
        after = events[-1].seq
    for child in children:
        with suppress(Refusal):  # another owner opened it
            uses += await read_tool_uses(hub, child)
    return uses
