"""Take another replica's WebSocket. It has no token: the channel proves who is at each end."""

from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect

from moothall.hub.hub import Hub


async def serve_replica(socket: WebSocket, replica: str) -> None:
    hub: Hub = socket.app.state.hub
    await socket.accept()
    # A frame of text has no key `bytes`.
    with suppress(WebSocketDisconnect, RuntimeError, OSError, KeyError):
        await hub.cluster.accept(replica, socket.send_bytes, socket.receive_bytes)
