"""A2A's operations. The SDK carries them over JSON-RPC and REST, in 1.0 and in 0.3."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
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
from moothall.config.problems import first_problem
from moothall.errors import MoothallError, StoreError
from moothall.hub.hub import Hub
from moothall.protocol import requests
from moothall.protocol.views.results import Summary

_PAUSE = 0.25
"""Seconds between looks at a task that waits for a reply."""
_ERRORS: dict[str, type[errors.A2AError]] = {
    "unknown": errors.TaskNotFoundError,
    "invalid": errors.InvalidParamsError,
    "conflict": errors.InvalidParamsError,
    "stale": errors.UnsupportedOperationError,
    "store": errors.InternalError,
}
"""The endpoint answers for other refusals."""


class Handler(RequestHandler):
    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    async def on_message_send(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> a2a.Task:
        async with self._client(params, context) as client:
            room = await _receive(client, params, context)
            if not params.configuration.return_immediately:
                await rooms.wait_for_result(client, room)
            view = await RoomTask.read(client, room)
            return task.apply_history_length(await view.to_a2a(client), params.configuration)

    async def on_message_send_stream(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async with self._client(params, context) as client:
            view = await RoomTask.read(client, await _receive(client, params, context))
            begun = await view.to_a2a(client, with_artifacts=False)
            begun.status.CopyFrom(view.working_status(view.since))
            yield task.apply_history_length(begun, params.configuration)
            async for update in _updates(client, view, through_waits=False):
                yield update

    async def on_subscribe_to_task(
        self, params: a2a.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async with self._client(params, context) as client:
            if (view := await _view(client, params.id, context)).is_over:
                raise errors.UnsupportedOperationError("The task has ended. Get it instead.")
            yield await view.to_a2a(client)
            async for update in _updates(client, view, through_waits=True):
                yield update

    async def on_get_task(self, params: a2a.GetTaskRequest, context: ServerCallContext) -> a2a.Task:
        task.validate_history_length(params)
        async with self._client(params, context) as client:
            view = await _view(client, params.id, context)
            return task.apply_history_length(await view.to_a2a(client), params)

    async def on_cancel_task(
        self, params: a2a.CancelTaskRequest, context: ServerCallContext
    ) -> a2a.Task:
        async with self._client(params, context) as client:
            if (await _view(client, params.id, context)).is_over:
                raise errors.TaskNotCancelableError("The task has ended.")
            await client.hub.request(requests.Cancel(room=params.id))
            return await (await RoomTask.read(client, params.id)).to_a2a(client)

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
            matching = await _matching(client, params, context.state["handle"])
            later = [s for s in matching if not cursor or _cursor(s).sort_key() < cursor.sort_key()]
            tasks = []
            for summary in later[:size]:
                view = await RoomTask.read(client, summary.room)
                whole = await view.to_a2a(client, with_artifacts=params.include_artifacts)
                tasks.append(task.apply_history_length(whole, params))
        more = task.encode_list_tasks_cursor(_cursor(later[size - 1])) if later[size:] else ""
        return a2a.ListTasksResponse(
            tasks=tasks, next_page_token=more, page_size=size, total_size=len(matching)
        )

    async def on_get_extended_agent_card(self, *_: object, **__: object) -> NoReturn:
        raise errors.UnsupportedOperationError("There is no extended card. Read the public one.")

    async def _no_push(self, *_: object, **__: object) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _no_push

    @asynccontextmanager
    async def _client(self, params: Message, context: ServerCallContext) -> AsyncIterator[Client]:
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


async def _receive(
    client: Client, params: a2a.SendMessageRequest, context: ServerCallContext
) -> str:
    task.validate_history_length(params.configuration)
    if params.configuration.HasField("task_push_notification_config"):
        raise errors.PushNotificationNotSupportedError
    if not (room := params.message.task_id):
        return await messages.open_room(client, context.state["handle"], params)
    await messages.reply(client, await _view(client, room, context), params)
    return room


async def _view(client: Client, room: str, context: ServerCallContext) -> RoomTask:
    """A task is its asker's, and belongs to the agent that it was sent to."""
    [opening] = await client.hub.request(requests.ReadEvents(room=room, limit=1))
    if opening.actor == f"@{client.welcome.name}" and opening.body:
        view = await RoomTask.read(client, room)
        if view.asked.thread.startswith(messages.thread_of(context.state["handle"])):
            return view
    raise errors.TaskNotFoundError


async def _updates(client: Client, view: RoomTask, *, through_waits: bool) -> AsyncIterator[Event]:
    """Progress until the room stops, then what it has delivered, and then its status."""

    def standing(view: RoomTask) -> a2a.TaskStatusUpdateEvent:
        metadata = rooms.summarise_result(view.result)
        return a2a.TaskStatusUpdateEvent(status=view.status(), metadata=metadata, **view.ids)

    events, ids = list(view.events), view.ids
    while view.result.status == "running" or (through_waits and not view.is_over):
        async for event in client.follow(view.result.room, len(events)):
            events.append(event)
            if event.kind in ("ended", "waiting", "paused"):
                if (
                    view := await RoomTask.from_events(client, events)
                ).is_over or not through_waits:
                    break
                yield standing(view)
            elif line := rooms.progress_line(event):
                status = view.working_status(event.time, view.agent_message(str(event.seq), line))
                yield a2a.TaskStatusUpdateEvent(status=status, **ids)
        else:
            await asyncio.sleep(_PAUSE)
    for artifact in await view.artifacts(client):
        yield a2a.TaskArtifactUpdateEvent(artifact=artifact, last_chunk=True, **ids)
    yield standing(view)


async def _matching(client: Client, params: a2a.ListTasksRequest, handle: str) -> list[Summary]:
    """The latest change of status first."""
    thread, found = messages.thread_of(handle, params.context_id), list[Summary]()
    while page := await client.hub.request(
        requests.ListRooms(thread=thread, limit=1000, before=found[-1].room if found else None)
    ):
        found += page
    earliest = params.status_timestamp_after.ToMilliseconds()
    kept = (s for s in found if s.since >= earliest and params.status in (0, state_of(s.status)))
    return sorted(kept, key=lambda summary: _cursor(summary).sort_key(), reverse=True)


def _cursor(summary: Summary) -> task.ListTasksCursor:
    return task.ListTasksCursor(summary.since * 10**6, summary.room)
