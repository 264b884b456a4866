"""Make a request to a team on the hub follow up on an earlier room."""

from moothall.client.room_log import RoomLog
from moothall.protocol import requests
from moothall.protocol.link import Link


async def as_follow_up(hub: Link, request: requests.Start, earlier: RoomLog) -> requests.Start:
    """Return the request with the earlier room's conversation, inputs and delivered files."""
    recalled, inherited = await earlier.recall(hub)
    files = [given.artifact.content for given in inherited if given.artifact]
    changes = {
        "recalled": recalled,
        "inherited": tuple(inherited),
        "blobs": (*request.blobs, *files),
    }
    return request.model_copy(update=changes)
