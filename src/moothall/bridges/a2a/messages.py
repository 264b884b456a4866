"""A client's message as a new room, or as the reply that a room waits for."""

import json

from a2a import types as a2a
from a2a.utils import errors

from moothall.adapters.a2a.parts import from_parts, to_json_object
from moothall.bridges import rooms
from moothall.bridges.a2a.cards import MEDIA_TYPES
from moothall.bridges.a2a.tasks import RoomTask
from moothall.client.client import Client
from moothall.client.room_log import RoomLog
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.values import JsonObject, digest_of
from moothall.protocol.work.content import Completion


def thread_of(handle: str, context: str = "") -> str:
    """Without a context, the beginning of the threads of all this agent's tasks."""
    return f"a2a/{handle}/" + (f"{digest_of(context)[:32]}/" if context else "")


async def open_room(client: Client, handle: str, request: a2a.SendMessageRequest) -> str:
    """A message that is sent again gets its room again. One in a known context follows up."""
    message, content = request.message, _content(request.message)
    sent = digest_of([client.welcome.name, handle, to_json_object(message)])[:32]
    context = message.context_id or sent
    thread = thread_of(handle, context)
    if again := await client.hub.request(requests.ListRooms(thread=thread + sent, limit=1)):
        return again[0].room

    metadata = _metadata(request) | {"context_id": context}
    inputs = [
        *rooms.named_inputs(metadata.pop("inputs", None)),
        *rooms.file_inputs(content.artifacts),
    ]
    recalled = None
    for earlier in await client.hub.request(requests.ListRooms(thread=thread, limit=1)):
        recalled, inherited = await (await RoomLog.read(client.hub, earlier.room)).recall(
            client.hub
        )
        inputs = list({given.name: given for given in (*inherited, *inputs)}.values())
    goal = _text(content) or ", ".join(file.name for file in content.artifacts)
    asked = facts.Asked(goal=goal, data=content.data, metadata=metadata, thread=thread + sent)
    return await rooms.start_room(
        client, inputs, key=f"a2a/{sent}", team=handle, asked=asked, recalled=recalled
    )


async def reply(client: Client, view: RoomTask, request: a2a.SendMessageRequest) -> None:
    message, content = request.message, _content(request.message)
    if message.context_id not in ("", view.context_id):
        raise errors.InvalidParamsError("contextId is not this task's. Leave it out.")
    replies = (fact for _, fact in view.exchanges if isinstance(fact, facts.Replied))
    if any(fact.metadata.get("message_id") == message.message_id for fact in replies):
        return  # sent again
    if view.is_over:
        raise errors.UnsupportedOperationError("The task has ended. Send this without a taskId.")
    if not view.result.questions:
        raise errors.UnsupportedOperationError("The task has asked nothing. Wait, or cancel it.")
    if content.artifacts:
        raise errors.ContentTypeNotSupportedError("A reply is text or data. Leave out the file.")
    metadata = _metadata(request) | {"context_id": view.context_id}
    room, number = view.result.room, view.result.questions[0].number
    text = _text(content)
    await client.hub.request(
        requests.Reply(room=room, question=number, text=text, metadata=metadata)
    )


def _content(message: a2a.Message) -> Completion:
    for part in message.parts:
        kind = part.media_type.partition(";")[0].strip().lower()
        if kind and kind not in MEDIA_TYPES and not kind.startswith("text/"):
            raise errors.ContentTypeNotSupportedError(
                f"{kind:.100} is not taken. Send the file as application/octet-stream."
            )
    return from_parts(message.parts)


def _text(content: Completion) -> str:
    data = "" if content.data is None else json.dumps(content.data, ensure_ascii=False)
    return content.text or data


def _metadata(request: a2a.SendMessageRequest) -> JsonObject:
    given = to_json_object(request.metadata) | to_json_object(request.message.metadata)
    return {**given, "message_id": request.message.message_id}
