"""Implement A2A's operations. The SDK carries them over JSON-RPC and REST, in 1.0 and in 0.3."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import NoReturn

from a2a import types as a2a
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers import RequestHandler
from a2a.utils import errors, task
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf.message import Message
from pydantic import ValidationError

from moothall.bridges import rooms
from moothall.bridges.a2a import messages
from moothall.bridges.a2a.tasks import RoomTask, state_of
from moothall.client.client import Client
from moothall.client.room import RoomHandle
from moothall.config.problems import first_problem
from moothall.errors import MoothallError, StoreError
from moothall.hub.hub import Hub
from moothall.protocol import requests
from moothall.protocol.views.results import Summary

_STOPPING_KINDS = ("ended", "waiting", "paused")
_ERRORS: dict[str, type[errors.A2AError]] = {
    "unknown": errors.TaskNotFoundError,
    "invalid": errors.InvalidParamsError,
    "conflict": errors.InvalidParamsError,
    "stale": errors.UnsupportedOperationError,
    "store": errors.InternalError,
}
"""A2A's error for each code of refusal. The endpoint answers the others with HTTP's."""


class Handler(RequestHandler):
    """Turns each operation into requests on the hub, in the name of the caller."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    async def on_message_send(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> a2a.Task:
        async with self._client(params, context) as client:
            room = await _receive_message(client, params, context)
            if not params.configuration.return_immediately:
                await RoomHandle(client, room).follow()
            current = await RoomTask.read(client, room)
            return task.apply_history_length(await current.to_a2a(client), params.configuration)

    async def on_message_send_stream(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async with self._client(params, context) as client:
            current = await RoomTask.read(client, await _receive_message(client, params, context))
            initial = await current.to_a2a(client, with_artifacts=False)
            initial.status.CopyFrom(current.working_status(current.since))
            yield task.apply_history_length(initial, params.configuration)
            async for update in _updates(client, current, through_waits=False):
                yield update

    async def on_subscribe_to_task(
        self, params: a2a.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async with self._client(params, context) as client:
            current = await _find_task(client, params.id, context)
            if current.is_over:
                raise errors.UnsupportedOperationError("The task has ended. Get it instead.")
            yield await current.to_a2a(client)
            async for update in _updates(client, current, through_waits=True):
                yield update

    async def on_get_task(self, params: a2a.GetTaskRequest, context: ServerCallContext) -> a2a.Task:
        task.validate_history_length(params)
        async with self._client(params, context) as client:
            current = await _find_task(client, params.id, context)
            return task.apply_history_length(await current.to_a2a(client), params)

    async def on_cancel_task(
        self, params: a2a.CancelTaskRequest, context: ServerCallContext
    ) -> a2a.Task:
        async with self._client(params, context) as client:
            if (await _find_task(client, params.id, context)).is_over:
                raise errors.TaskNotCancelableError("The task has ended.")
            await RoomHandle(client, params.id).cancel()
            cancelled = await RoomTask.read(client, params.id)
            return await cancelled.to_a2a(client)

    async def on_list_tasks(
        self, params: a2a.ListTasksRequest, context: ServerCallContext
    ) -> a2a.ListTasksResponse:
        size = params.page_size if params.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
        task.validate_page_size(size)
        task.validate_history_length(params)
        cursor = task.decode_list_tasks_cursor(params.page_token) if params.page_token else None
        if params.page_token and cursor is None:
            raise errors.InvalidParamsError("pageToken is not from this hub. Start without one.")
        async with self._client(params, context) as client:
            matching = await _find_matching(client, params, context.state["handle"])
            later = [
                each
                for each in matching
                if not cursor or _cursor(each).sort_key() < cursor.sort_key()
            ]
            tasks = []
            for summary in later[:size]:
                current = await RoomTask.read(client, summary.room)
                whole = await current.to_a2a(client, with_artifacts=params.include_artifacts)
                tasks.append(task.apply_history_length(whole, params))
        next_token = task.encode_list_tasks_cursor(_cursor(later[size - 1])) if later[size:] else ""
        return a2a.ListTasksResponse(
            tasks=tasks, next_page_token=next_token, page_size=size, total_size=len(matching)
        )

    async def on_get_extended_agent_card(self, *_: object, **__: object) -> NoReturn:
        raise errors.UnsupportedOperationError("There is no extended card. Read the public one.")

    async def _refuse_push(self, *_: object, **__: object) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _refuse_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _refuse_push

    @asynccontextmanager
    async def _client(self, params: Message, context: ServerCallContext) -> AsyncIterator[Client]:
        """Yield a client for the caller, and raise the hub's errors as A2A's."""
        validate_proto_required_fields(params)
        try:
            async with rooms.client_for(self._hub, context.state["principal"]) as client:
                yield client
        except ValidationError as error:
            raise errors.InvalidParamsError(first_problem(error).message) from None
        except MoothallError as error:
            code = "store" if isinstance(error, StoreError) else getattr(error, "code", "invalid")
            if code not in _ERRORS:
                context.state["refused"].append(error)
            raise _ERRORS.get(code, errors.InvalidRequestError)(str(error)) from None


async def _receive_message(
    client: Client, params: a2a.SendMessageRequest, context: ServerCallContext
) -> str:
    """Open a room for the message, or pass it to its task as a reply. Return the room's id."""
    task.validate_history_length(params.configuration)
    if params.configuration.HasField("task_push_notification_config"):
        raise errors.PushNotificationNotSupportedError
    room = params.message.task_id
    if not room:
        return await messages.open_room(client, context.state["handle"], params)
    await messages.reply(client, await _find_task(client, room, context), params)
    return room


async def _find_task(client: Client, room: str, context: ServerCallContext) -> RoomTask:
    """Return the task, if the caller is its asker and sent it to the agent that is addressed."""
    [opening] = await client.hub.request(requests.ReadEvents(room=room, limit=1))
    if opening.actor == f"@{client.welcome.name}" and opening.body:
        found = await RoomTask.read(client, room)
        if found.asked.thread.startswith(messages.thread_of(context.state["handle"])):
            return found
    raise errors.TaskNotFoundError


async def _updates(
    client: Client, current: RoomTask, *, through_waits: bool
) -> AsyncIterator[Event]:
    """Yield progress until the room stops, then what it has delivered, and then its status."""

    def is_last(reading: RoomTask) -> bool:
        return reading.is_over if through_waits else reading.result.status != "running"

    if not is_last(current):
        events = list(current.events)
        room = RoomHandle(client, current.result.room)
        async with aclosing(room.events(len(events), through_waits=True)) as new_events:
            async for event in new_events:
                events.append(event)
                if event.kind in _STOPPING_KINDS:
                    current = await RoomTask.from_events(client, events)
                    if is_last(current):
                        break
                    yield current.status_update()
                elif line := rooms.progress_line(event):
                    yield current.progress_update(event, line)
    for artifact in await current.artifacts(client):
        yield a2a.TaskArtifactUpdateEvent(artifact=artifact, last_chunk=True, **current.ids)
    yield current.status_update()


async def _find_matching(
    client: Client, params: a2a.ListTasksRequest, handle: str
) -> list[Summary]:
    """Return the caller's tasks for this agent that pass the filters, latest change first."""
    thread = messages.thread_of(handle, params.context_id)
    found: list[Summary] = []
    before = None
    while page := await client.hub.request(
        requests.ListRooms(thread=thread, limit=1000, before=before)
    ):
        found += page
        before = page[-1].room
    earliest = params.status_timestamp_after.ToMilliseconds()
    matching = (
        summary
        for summary in found
        if summary.since >= earliest
        and params.status in (a2a.TaskState.TASK_STATE_UNSPECIFIED, state_of(summary.status))
    )
    return sorted(matching, key=lambda summary: _cursor(summary).sort_key(), reverse=True)


def _cursor(summary: Summary) -> task.ListTasksCursor:
    return task.ListTasksCursor(summary.since * 10**6, summary.room)
