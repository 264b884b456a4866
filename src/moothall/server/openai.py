"""OpenAI's routes, with a team or an agent as the model."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event
from pydantic import ValidationError

from moothall.bridges import rooms
from moothall.errors import MoothallError
from moothall.protocol import link
from moothall.protocol.directory import Listing
from moothall.protocol.results import Result
from moothall.server.refusals import STATUS, refused
from moothall.server.routes import STREAM_HEADERS, Hub
from moothall.threads import in_thread, to_the_end

if TYPE_CHECKING:
    from moothall.bridges.openai import Chat

router = APIRouter(prefix="/v1")

_KEEPALIVE_SECONDS = 5
_FINAL = {"x-should-retry": "false"}


@router.get("/models")
async def list_models(hub: Hub) -> dict[str, Any]:
    """The teams and agents that you may ask, up to 1,000 of each."""
    found = [await hub.request(link.Search(kind=kind, limit=1000)) for kind in ("team", "agent")]
    return {"object": "list", "data": [_model(card) for each in found for card in each.agents]}


@router.get("/models/{handle}")
async def read_model(hub: Hub, handle: str) -> Any:
    try:
        return _model(await hub.request(link.ReadCard(handle=handle)))
    except MoothallError as error:
        return _refusal(error)


@router.post("/chat/completions")
async def complete_chat(request: Request) -> Response:
    """The last user message is the goal. Only a delivered answer is ever sent."""
    await in_thread(import_module, "moothall.bridges.openai")  # slow, the first time
    from moothall.bridges import openai

    key = request.headers.get("idempotency-key")
    is_retry = request.headers.get("x-stainless-retry-count", "0") != "0"
    try:
        chat = openai.Chat.model_validate_json(await request.body())
        async with rooms.visiting(request.app.state.hub, request.user) as client:
            room = await openai.open_room(client, chat, key, is_retry=is_retry)
            if chat.stream:
                events = _stream(request, chat, room)
                return StreamingResponse(events, 200, STREAM_HEADERS, "text/event-stream")
            result = await rooms.outcome(client, room)
    except (MoothallError, ValidationError) as error:
        return _refusal(error)
    if result.answer is None:
        return JSONResponse(_undelivered(result), 422, _FINAL)
    return JSONResponse(openai.completion(chat, result))


async def _stream(request: Request, chat: "Chat", room: str) -> AsyncIterator[bytes]:
    """A reader that hangs up has pressed stop, so the room is cancelled."""
    from moothall.bridges import openai

    async def see_through() -> Result:
        async with rooms.visiting(request.app.state.hub, request.user) as client:
            try:
                return await rooms.outcome(client, room)
            except asyncio.CancelledError:
                with suppress(MoothallError):
                    await to_the_end(client.hub.request(link.Cancel(room=room)))
                raise

    ending = asyncio.create_task(see_through())
    try:
        yield format_sse_event(data_str=openai.opening_chunk(chat, room))
        while not (await asyncio.wait([ending], timeout=_KEEPALIVE_SECONDS))[0]:
            yield KEEPALIVE_COMMENT
        if (result := ending.result()).answer is None:
            yield format_sse_event(data_str=json.dumps(_undelivered(result)))
            return
        for chunk in openai.closing_chunks(chat, result):
            yield format_sse_event(data_str=chunk)
    except MoothallError as error:
        yield format_sse_event(data_str=bytes(_refusal(error).body).decode())
    finally:
        ending.cancel()


def _model(card: Listing) -> dict[str, object]:
    return {"id": card.handle, "object": "model", "created": 0, "owned_by": card.owner}


def _undelivered(result: Result) -> dict[str, object]:
    why = f"Room {result.room} delivered nothing. {rooms.shortfall(result)}"
    return {
        "error": {"message": why, "type": "not_delivered", "code": result.status, "param": None}
    }


def _refusal(error: Exception) -> Response:
    refusal = refused(error)
    code = "model_not_found" if refusal.code == "unknown" else refusal.code
    body = {
        "message": refusal.message,
        "type": "invalid_request_error",
        "code": code,
        "param": None,
    }
    status = 400 if refusal.code == "invalid" else STATUS[refusal.code]
    return JSONResponse({"error": body}, status, _FINAL if status == 409 else None)
