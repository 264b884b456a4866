"""OpenAI's routes, with a team or an agent as the model."""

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
from moothall.errors import MoothallError
from moothall.protocol import requests
from moothall.protocol.log.directory import Listing
from moothall.protocol.views.results import Result
from moothall.server.refusals import HTTP_STATUS, as_refused
from moothall.server.routes.rooms import STREAM_HEADERS, Hub
from moothall.threads import shielded

router = APIRouter(prefix="/v1")

_KEEPALIVE_SECONDS = 5
_FINAL = {"x-should-retry": "false"}


@router.get("/models")
async def list_models(hub: Hub) -> dict[str, Any]:
    """The teams and agents that you may ask, up to 1,000 of each."""
    found = [
        await hub.request(requests.Search(kind=kind, limit=1000)) for kind in ("team", "agent")
    ]
    return {"object": "list", "data": [_model(card) for each in found for card in each.agents]}


@router.get("/models/{handle}")
async def read_model(hub: Hub, handle: str) -> Any:
    try:
        return _model(await hub.request(requests.ReadCard(handle=handle)))
    except MoothallError as error:
        return _refusal(error)


@router.post("/chat/completions")
async def complete_chat(request: Request) -> Response:
    """The last user message is the goal. Only a delivered answer is ever sent."""
    return await _answer(request, ChatRequest)


@router.post("/responses")
async def create_response(request: Request) -> Response:
    """The last user message is the goal. Only a delivered answer is ever sent."""
    return await _answer(request, ResponseRequest)


async def _answer(request: Request, protocol: type[Conversation]) -> Response:
    key = request.headers.get("idempotency-key")
    is_retry = request.headers.get("x-stainless-retry-count", "0") != "0"
    try:
        asked = protocol.model_validate_json(await request.body())
        async with rooms.client_for(request.app.state.hub, request.user) as client:
            room = await open_room(client, asked, key, is_retry=is_retry)
            if asked.stream:
                events = _stream(request, asked, room)
                return StreamingResponse(events, 200, STREAM_HEADERS, "text/event-stream")
            result = await rooms.wait_for_result(client, room)
    except (MoothallError, ValidationError) as error:
        return _refusal(error)
    if result.answer is None:
        return JSONResponse({"error": _undelivered(result)}, 422, _FINAL)
    return JSONResponse(asked.reply(result))


async def _stream(request: Request, asked: Conversation, room: str) -> AsyncIterator[bytes]:
    """A reader that hangs up has pressed stop, so the room is cancelled."""

    async def see_through() -> Result:
        async with rooms.client_for(request.app.state.hub, request.user) as client:
            try:
                return await rooms.wait_for_result(client, room)
            except asyncio.CancelledError:
                with suppress(MoothallError):
                    await shielded(client.hub.request(requests.Cancel(room=room)))
                raise

    ending = asyncio.create_task(see_through())
    try:
        yield _encoded(asked.opening_events(room))
        while not (await asyncio.wait([ending], timeout=_KEEPALIVE_SECONDS))[0]:
            yield KEEPALIVE_COMMENT
        result = ending.result()
        if result.answer is None:
            yield _encoded(asked.failure_events(room, _undelivered(result)))
        else:
            yield _encoded(asked.answer_events(result))
    except MoothallError as error:
        _, told = _explained(error)
        yield _encoded(asked.failure_events(room, told))
    finally:
        ending.cancel()


def _encoded(events: Iterable[StreamEvent]) -> bytes:
    encoded = []
    for event in events:
        data = event.data if isinstance(event.data, str) else json.dumps(event.data)
        encoded.append(format_sse_event(data_str=data, event=event.name))
    return b"".join(encoded)


def _model(card: Listing) -> dict[str, object]:
    return {"id": card.handle, "object": "model", "created": 0, "owned_by": card.owner}


def _undelivered(result: Result) -> dict[str, object]:
    why = f"Room {result.room} delivered nothing. {rooms.explain_no_answer(result)}"
    return {"message": why, "type": "not_delivered", "code": result.status, "param": None}


def _refusal(error: Exception) -> Response:
    status, told = _explained(error)
    return JSONResponse({"error": told}, status, _FINAL if status == 409 else None)


def _explained(error: Exception) -> tuple[int, dict[str, object]]:
    """The HTTP status, and the error as OpenAI words one."""
    refusal = as_refused(error)
    code = "model_not_found" if refusal.code == "unknown" else refusal.code
    told: dict[str, object] = {
        "message": refusal.message,
        "type": "invalid_request_error",
        "code": "previous_response_not_found" if isinstance(error, NoEarlierRoom) else code,
        "param": None,
    }
    return 400 if refusal.code == "invalid" else HTTP_STATUS[refusal.code], told
