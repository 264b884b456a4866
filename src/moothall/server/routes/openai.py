"""Serve OpenAI's routes, with a team or an agent in the place of a model."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event
from pydantic import ValidationError

from moothall.bridges import rooms
from moothall.bridges.openai.chat import ChatRequest
from moothall.bridges.openai.conversation import Conversation, NoEarlierRoom, StreamEvent, open_room
from moothall.bridges.openai.responses import ResponseRequest
from moothall.client.room import RoomHandle
from moothall.errors import MoothallError
from moothall.hub.refusals import as_refused
from moothall.protocol import requests
from moothall.protocol.log.directory import Listing
from moothall.protocol.views.results import Result
from moothall.server.refusals import HTTP_STATUS
from moothall.server.routes.dependencies import STREAM_HEADERS, HubSession
from moothall.threads import shielded

router = APIRouter(prefix="/v1")

_KEEPALIVE_SECONDS = 5
_NO_RETRY = {"x-should-retry": "false"}


@router.get("/models")
async def list_models(session: HubSession) -> dict[str, Any]:
    """List the teams and agents that you may ask, up to 1,000 of each."""
    found = [
        await session.request(requests.Search(kind=kind, limit=1000)) for kind in ("team", "agent")
    ]
    return {"object": "list", "data": [_as_model(card) for each in found for card in each.agents]}


@router.get("/models/{handle}")
async def read_model(session: HubSession, handle: str) -> Any:
    try:
        return _as_model(await session.request(requests.ReadCard(handle=handle)))
    except MoothallError as error:
        return _error_response(error)


@router.post("/chat/completions")
async def complete_chat(request: Request) -> Response:
    """The last user message is the goal. Only a delivered answer is ever sent."""
    return await _answer(request, ChatRequest)


@router.post("/responses")
async def create_response(request: Request) -> Response:
    """The last user message is the goal. Only a delivered answer is ever sent."""
    return await _answer(request, ResponseRequest)


async def _answer(request: Request, protocol: type[Conversation]) -> Response:
    """Open a room for the request, and stream its answer or wait for it."""
    key = request.headers.get("idempotency-key")
    is_retry = request.headers.get("x-stainless-retry-count", "0") != "0"
    try:
        conversation = protocol.model_validate_json(await request.body())
        async with rooms.client_for(request.app.state.hub, request.user) as client:
            room = await open_room(client, conversation, key, is_retry=is_retry)
            if conversation.stream:
                events = _stream(request, conversation, room.id)
                return StreamingResponse(events, 200, STREAM_HEADERS, "text/event-stream")
            result = await room.follow()
    except (MoothallError, ValidationError) as error:
        return _error_response(error)
    if result.answer is None:
        return JSONResponse({"error": _undelivered_error(result)}, 422, _NO_RETRY)
    return JSONResponse(conversation.reply(result))


async def _stream(request: Request, conversation: Conversation, room: str) -> AsyncIterator[bytes]:
    """Yield server-sent events. If the reader hangs up, as on pressing stop, cancel the room."""

    async def wait_or_cancel() -> Result:
        async with rooms.client_for(request.app.state.hub, request.user) as client:
            handle = RoomHandle(client, room)
            try:
                return await handle.follow()
            except asyncio.CancelledError:
                with suppress(MoothallError):
                    await shielded(handle.cancel())
                raise

    waiting = asyncio.create_task(wait_or_cancel())
    try:
        yield _encode(conversation.opening_events(room))
        while True:
            await asyncio.wait([waiting], timeout=_KEEPALIVE_SECONDS)
            if waiting.done():
                break
            yield KEEPALIVE_COMMENT
        result = waiting.result()
        if result.answer is None:
            yield _encode(conversation.failure_events(room, _undelivered_error(result)))
        else:
            yield _encode(conversation.answer_events(result))
    except MoothallError as error:
        _, body = _as_openai_error(error)
        yield _encode(conversation.failure_events(room, body))
    finally:
        waiting.cancel()


def _encode(events: Iterable[StreamEvent]) -> bytes:
    encoded = []
    for event in events:
        data = event.data if isinstance(event.data, str) else json.dumps(event.data)
        encoded.append(format_sse_event(data_str=data, event=event.name))
    return b"".join(encoded)


def _as_model(card: Listing) -> dict[str, object]:
    return {"id": card.handle, "object": "model", "created": 0, "owned_by": card.owner}


def _undelivered_error(result: Result) -> dict[str, object]:
    message = f"Room {result.room} delivered nothing. {rooms.explain_no_answer(result)}"
    return {"message": message, "type": "not_delivered", "code": result.status, "param": None}


def _error_response(error: Exception) -> Response:
    status, body = _as_openai_error(error)
    return JSONResponse({"error": body}, status, _NO_RETRY if status == 409 else None)


def _as_openai_error(error: Exception) -> tuple[int, dict[str, object]]:
    """Return the HTTP status, and the error as OpenAI words one."""
    refusal = as_refused(error)
    code = "model_not_found" if refusal.code == "unknown" else refusal.code
    body: dict[str, object] = {
        "message": refusal.message,
        "type": "invalid_request_error",
        "code": "previous_response_not_found" if isinstance(error, NoEarlierRoom) else code,
        "param": None,
    }
    return 400 if refusal.code == "invalid" else HTTP_STATUS[refusal.code], body
