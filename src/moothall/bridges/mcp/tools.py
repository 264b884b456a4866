"""The MCP tools that an assistant gets: find agents, ask, check a draft, follow, reply, cancel."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, suppress
from importlib.metadata import version
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field, ValidationError

from moothall.agents.function_agent import FunctionAgent
from moothall.bridges import rooms
from moothall.client.client import Client
from moothall.client.room import RoomHandle
from moothall.config.problems import first_problem
from moothall.errors import MoothallError
from moothall.formats.decoding import decode_artifact
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.team.cards import AUTHOR
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.terms import Terms
from moothall.runtime.resources import RunResources
from moothall.runtime.worker import Worker

Connect = Callable[[Context], AbstractAsyncContextManager[Client]]
Report = dict[str, Any]
Wait = Annotated[float, Field(ge=0, le=600, description="Seconds to wait for the room to end.")]
Inputs = Annotated[dict[str, str] | None, Field(description="The team's inputs, by name.")]
Files = Annotated[dict[str, str] | None, Field(description="Text files, by name.")]

_ABOUT = (
    "A hub of agents and teams. It delivers an answer only once someone other than its author has "
    "checked it. Use find_agents, then ask. Use check_draft to have your own work checked."
)
_MAX_INLINE_BYTES = 100_000
_MAX_PROGRESS_LINES = 50
_MIN_WAIT_SECONDS = 0.2
"""Even a call that will not wait must have time to read the events so far."""


def build_server(connect: Connect) -> MCPServer:
    """Return an MCP server whose tools reach the hub through `connect`."""
    tools = _Tools(connect)
    server = MCPServer("moothall", instructions=_ABOUT, version=version("moothall"), log_level=None)
    for tool in (tools.find_agents, tools.follow):
        server.add_tool(tool, annotations=ToolAnnotations(read_only_hint=True))
    for action in (tools.ask, tools.check_draft, tools.reply, tools.cancel):
        server.add_tool(action)
    return server


class _Tools:
    """Each public method is a tool, and its docstring is what the assistant's model reads."""

    def __init__(self, connect: Connect) -> None:
        self._connect = connect

    async def find_agents(self, context: Context, query: str = "", limit: int = 10) -> Report:
        """Find the agents and teams that suit a task, best first."""
        async with self._client(context) as client:
            found = await client.hub.request(requests.Search(query=query, limit=limit))
        shown = {"handle", "kind", "description", "online", "inputs"}
        return {"agents": [card.model_dump(mode="json", include=shown) for card in found.agents]}

    async def ask(
        self,
        context: Context,
        goal: str,
        team: str | None = None,
        inputs: Inputs = None,
        files: Files = None,
        wait: Wait = 45,
    ) -> Report:
        """Give a goal to a team or an agent, by its handle. With none, the hub forms a team.
        If the status is still `running`, use `follow`."""
        async with self._client(context) as client:
            given = [*rooms.named_inputs(inputs), *rooms.file_inputs(_artifacts(files))]
            asked = facts.Asked(goal=goal)
            room = await rooms.start_room(client, given, key=_new_key(), team=team, asked=asked)
            return await _follow(room, context, 0, wait)

    async def check_draft(
        self,
        context: Context,
        goal: str,
        draft: str,
        team: str | None = None,
        checks: list[Terms] | None = None,
        inputs: Inputs = None,
        files: Files = None,
    ) -> Report:
        """Have your own answer to a goal checked: by a team's checks, by `checks` that you give,
        or else by the hub's. `files` belong to the draft. `delivered` means that it passed."""
        async with self._client(context) as client:
            content = Completion(draft, artifacts=_artifacts(files))
            if content.is_blank:
                raise ToolError("The draft is empty. Give its text or its files.")
            room = await rooms.start_room(
                client,
                rooms.named_inputs(inputs),
                key=_new_key(),
                team=team,
                asked=facts.Asked(goal=goal),
                checks=tuple(checks or ()),
                own_draft=True,
            )
            author = Worker({AUTHOR: FunctionAgent(lambda _: content)}, RunResources(None))
            result = await room.follow(author)
        report = rooms.summarise_result(result)
        # This is what the author is told, and so holds nothing of a hidden check.
        report["feedback"] = result.drafts[-1].feedback if result.drafts else ""
        if result.answer is None:
            report["reason"] = rooms.explain_no_answer(result)
        return report

    async def follow(self, context: Context, room: str, after: int = 0, wait: Wait = 45) -> Report:
        """See how a room is getting on, and get its answer. Pass the last `cursor` as `after`."""
        async with self._client(context) as client:
            return await _follow(RoomHandle(client, room), context, after, wait)

    async def reply(self, context: Context, room: str, text: str, wait: Wait = 45) -> Report:
        """Pass on your user's reply to the question that a room is waiting with."""
        async with self._client(context) as client:
            handle = RoomHandle(client, room)
            questions = (await handle.result()).questions
            await handle.reply(questions[0].number if questions else 0, text)
            return await _follow(handle, context, 0, wait)

    async def cancel(self, context: Context, room: str) -> Report:
        """Stop a room for good."""
        async with self._client(context) as client:
            handle = RoomHandle(client, room)
            await handle.cancel()
            return rooms.summarise_result(await handle.result())

    @asynccontextmanager
    async def _client(self, context: Context) -> AsyncIterator[Client]:
        try:
            async with self._connect(context) as client:
                yield client
        except MoothallError as error:
            raise ToolError(str(error)) from None
        except ValidationError as error:
            raise ToolError(first_problem(error).message) from None


async def _follow(room: RoomHandle, context: Context, after: int, wait: float) -> Report:
    """Report progress until the room stops or the time is up, and return how it then stands."""
    lines = []
    with suppress(TimeoutError):
        async with (
            asyncio.timeout(max(wait, _MIN_WAIT_SECONDS)),
            aclosing(room.events(after)) as events,
        ):
            async for event in events:
                after = event.seq
                if line := rooms.progress_line(event):
                    lines.append(line)
                    await context.report_progress(after, None, line)
    result = await room.result()
    report = rooms.summarise_result(result) | {
        "progress": lines[-_MAX_PROGRESS_LINES:],
        "cursor": after,
    }
    if result.answer is None:
        return report | {"reason": rooms.explain_no_answer(result)}
    files = {file.name: _text_or_route(room.id, file) for file in result.artifacts}
    return {"answer": result.answer, "data": result.data, "files": files} | report


def _text_or_route(room: str, file: Artifact) -> str:
    """Return a small text file's content, or else the route that serves the file."""
    text = decode_artifact(file) if file.size <= _MAX_INLINE_BYTES else None
    return f"[GET /api/v1/rooms/{room}/artifacts/{file.digest}]" if text is None else text


def _artifacts(files: dict[str, str] | None) -> tuple[Artifact, ...]:
    return tuple(Artifact.of(name, text) for name, text in (files or {}).items())


def _new_key() -> str:
    return secrets.token_hex(16)
