"""Act as an overseer on the store of the test's own process."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from moothall.config.environment import Settings
from moothall.hub.directory.principal import Principal
from moothall.hub.hub import open_hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.teams.policy_file import load_policy
from support.commands import write
from support.machine import until


def send_request(request, by="local", role="admin"):
    """Send one request in someone's name, as another process would."""

    async def once():
        async with open_hub(Settings()) as hub:
            with Session(hub, Principal(by, role)) as session:
                return await session.request(request)

    return asyncio.run(once())


def enact(text):
    send_request(requests.Enact(policy=load_policy(write("policy.yaml", text))))


def status_of(room):
    return send_request(requests.ReadResult(room=room)).status


@contextmanager
def running(team, goal="Go", **options):
    """Run the team in a thread. Yield its room's id, and a function that waits for its result."""
    events = []
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(team.run_sync, goal, on_event=events.append, **options)
        room = until(lambda: events or (result.done() and result.result()))[0].room
        try:
            yield room, lambda: result.result(60)
        finally:
            if not result.done():
                send_request(requests.Cancel(room=room))


class BlockingAgent:
    """An agent's function that waits until the test sets `open`."""

    def __init__(self, answer=lambda work: work.instruction or "done"):
        self.calls, self.open, self._answer = [], threading.Event(), answer

    async def __call__(self, work):
        self.calls.append(work)
        while not self.open.is_set():
            await asyncio.sleep(0.01)
        return self._answer(work)


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
