"""Turn a client's A2A message into a new room, or into the reply that a room waits for."""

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
from moothall.protocol.values import JsonObject, digest_of, json_text
from moothall.protocol.work.content import Completion


def thread_of(handle: str, context: str = "") -> str:
    """Return the prefix of the threads of a context's tasks, or of all of the agent's tasks."""
    return f"a2a/{handle}/" + (f"{digest_of(context)[:32]}/" if context else "")


async def open_room(client: Client, handle: str, request: a2a.SendMessageRequest) -> str:
    """Open a room for the message, and return its id.

    A message that is sent again gets the same room. One in a known context is a follow-up.
    """
    message = request.message
    content = _content(message)
    digest = digest_of([client.welcome.name, handle, to_json_object(message)])[:32]
    context = message.context_id or digest
    thread = thread_of(handle, context)
    if repeated := await client.hub.request(requests.ListRooms(thread=thread + digest, limit=1)):
        return repeated[0].room

    metadata = _metadata(request) | {"context_id": context}
    inputs = [
        *rooms.named_inputs(metadata.pop("inputs", None)),
        *rooms.file_inputs(content.artifacts),
    ]
    recalled = None
    for earlier in await client.hub.request(requests.ListRooms(thread=thread, limit=1)):
        earlier_log = await RoomLog.read(client.hub, earlier.room)
        recalled, inherited = await earlier_log.recall(client.hub)
        inputs = list({given.name: given for given in (*inherited, *inputs)}.values())
    goal = _text(content) or ", ".join(file.name for file in content.artifacts)
    asked = facts.Asked(goal=goal, data=content.data, metadata=metadata, thread=thread + digest)
    room = await rooms.start_room(
        client, inputs, key=f"a2a/{digest}", team=handle, asked=asked, recalled=recalled
    )
    return room.id


async def reply(client: Client, task: RoomTask, request: a2a.SendMessageRequest) -> None:
    """Send the message as the reply to the task's oldest question, unless it has been sent."""
    message = request.message
    content = _content(message)
    if message.context_id not in ("", task.context_id):
        raise errors.InvalidParamsError("contextId is not this task's. Leave it out.")
    replies = (fact for _, fact in task.exchanges if isinstance(fact, facts.Replied))
    if any(fact.metadata.get("message_id") == message.message_id for fact in replies):
        return  # the message was repeated
    if task.is_over:
        raise errors.UnsupportedOperationError("The task has ended. Send this without a taskId.")
    if not task.result.questions:
        raise errors.UnsupportedOperationError("The task has asked nothing. Wait, or cancel it.")
    if content.artifacts:
        raise errors.ContentTypeNotSupportedError("A reply is text or data. Leave out the file.")
    metadata = _metadata(request) | {"context_id": task.context_id}
    number = task.result.questions[0].number
    await client.hub.request(
        requests.Reply(
            room=task.result.room, question=number, text=_text(content), metadata=metadata
        )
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
    data = "" if content.data is None else json_text(content.data)
    return content.text or data


def _metadata(request: a2a.SendMessageRequest) -> JsonObject:
    given = to_json_object(request.metadata) | to_json_object(request.message.metadata)
    return {**given, "message_id": request.message.message_id}
