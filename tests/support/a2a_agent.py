"""A remote agent, built with the A2A SDK and served on loopback."""

import asyncio
import socket
import threading
from contextlib import contextmanager

import uvicorn
from a2a import types as a2a
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route


class Parrot(AgentExecutor):
    """The first word of a task says how it behaves."""

    def __init__(self):
        self.started, self.cancelled = threading.Event(), threading.Event()

    async def execute(self, context, queue):
        text = context.get_user_input()
        if text.startswith("chat"):
            said = [a2a.Part(text="Hi")]
            await queue.enqueue_event(a2a.Message(message_id="m", role="ROLE_AGENT", parts=said))
            return
        if not context.current_task:
            await queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(queue, context.task_id, context.context_id)
        await task.start_work()
        self.started.set()
        if text.startswith("ask"):
            await task.requires_input(task.new_agent_message([a2a.Part(text="Which?")]))
        elif text.startswith("fail"):
            await task.failed(task.new_agent_message([a2a.Part(text="Out of seed.")]))
        elif text.startswith("hang"):
            await asyncio.sleep(600)
        else:
            await task.add_artifact([a2a.Part(text=text.upper()), *context.message.parts[1:]])
            await task.complete()

    async def cancel(self, context, queue):
        self.cancelled.set()
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()


def card_for(url, binding, version):
    skills = [{"id": "s", "name": "Shouting", "description": "", "tags": [], "examples": ["hey"]}]
    card = {"name": "Parrot", "description": "Repeats", "version": "1", "capabilities": {}}
    card |= {"skills": skills, "defaultInputModes": [], "defaultOutputModes": []}
    if version == "0.3":
        return card | {"url": url, "preferredTransport": binding, "protocolVersion": "0.3.0"}
    way = {"url": url, "protocolBinding": binding, "protocolVersion": version}
    return card | {"supportedInterfaces": [way]}


@contextmanager
def serving(app_for):
    """`app_for` takes the server's address, which this gives too."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(app_for(url), log_config=None, timeout_graceful_shutdown=0)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(10)


def remote(parrot=None, binding="JSONRPC", version="1.0", routes=()):
    def app_for(url):
        handler = DefaultRequestHandler(parrot or Parrot(), InMemoryTaskStore(), a2a.AgentCard())
        card, old = JSONResponse(card_for(url, binding, version)), version == "0.3"
        return Starlette(
            routes=[
                *routes,
                Route("/.well-known/agent-card.json", card),
                *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=old),
                *create_rest_routes(handler, enable_v0_3_compat=old),
            ]
        )

    return serving(app_for)
