"""Measure one system once, for `turns.py`: `contenders.py NAME ROOMS TURNS FOLDER`."""

import asyncio
import logging
import os
import sqlite3
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from hashlib import sha256
from itertools import cycle
from pathlib import Path
from time import process_time
from typing import Annotated, TypedDict

from meters import SIZE, Meter, free_port, message, running, size_of, token

HANDLES = ("a0", "a1", "a2")


class Speakers:
    """Agents that answer at once, as Moothall's users write them."""

    def __init__(self, handles: Sequence[str] = HANDLES) -> None:
        import moothall

        self.handles = handles
        self.meter = Meter()
        self.clock = []

        async def speak(work: moothall.Work) -> object:
            self.meter.turn(work.room)
            self.clock.append(process_time())
            turn = len(work.history)
            return message(turn) if turn < int(work.goal) else moothall.Conclude(message(turn))

        self.agents = [moothall.agent(speak, name=handle) for handle in handles]

    def team(self, members: list, turns: int) -> object:
        from moothall import Team

        budget = {"turns": turns + 9, "seconds": 3600}
        return Team("chat", members, flow="round_robin", checks=[], budget=budget)


async def moothall_in_process(rooms: int, turns: int, folder: Path) -> None:
    speakers = Speakers()
    team = speakers.team(speakers.agents, turns)
    await team.run("3")
    speakers.meter = Meter()
    speakers.clock = []
    assert (await team.run(str(turns))).status == "delivered"
    clock = speakers.clock
    early, late = (clock[end] - clock[end - 100] for end in (150, -1))
    stored = size_of(folder) / (turns * SIZE)
    speakers.meter.report(turns, late_over_early=late / early, store_over_text=stored)


@asynccontextmanager
async def linked(
    speakers: Speakers, ports: Sequence[int], capacity: int, askers: int = 1
) -> AsyncIterator[Callable[[str, int, int], Awaitable[None]]]:
    """Give each agent and asker a link, to the ports in turn. Yield a function that runs rooms."""
    from moothall import join
    from moothall.client.address import HubAddress
    from moothall.client.room import RoomHandle
    from moothall.protocol import requests
    from moothall.protocol.log.facts import Asked
    from moothall.teams.run.connect import connect

    urls = cycle(f"http://127.0.0.1:{port}" for port in ports)
    agents_token = token("agents")
    askers_token = token("asker", "asker")

    async def chat(name: str, rooms: int, turns: int) -> None:
        team = speakers.team([{"hub": handle} for handle in speakers.handles], turns)
        charter = team.loaded.compile([]).charter

        async def run(number: int) -> None:
            asked = Asked(goal=str(turns))
            opening = requests.Open(key=f"{name} {number}", charter=charter, asked=asked)
            room = await RoomHandle.open(clients[number % askers], opening)
            assert (await room.follow()).status == "delivered"

        await asyncio.gather(*map(run, range(rooms)))

    async with AsyncExitStack() as stack:
        joined = [
            asyncio.create_task(join(agent, hub=next(urls), token=agents_token, capacity=capacity))
            for agent in speakers.agents
        ]
        addresses = [HubAddress(next(urls), askers_token) for _ in range(askers)]
        clients = [await stack.enter_async_context(connect(address)) for address in addresses]
        await asyncio.sleep(2)  # for the agents to join, and the validator to finish loading
        yield chat
        for task in joined:
            task.cancel()
        await asyncio.wait(joined)


async def moothall_over_websocket(rooms: int, turns: int, folder: Path) -> None:
    speakers = Speakers()
    port = free_port()
    with running("-m", "moothall", "serve", "--port", port, until="Serving") as hub:
        async with linked(speakers, [port], rooms) as chat:
            await chat("warm", 1, 3)
            speakers.meter = Meter(hub.pid)
            await chat("measured", rooms, turns)
            speakers.meter.report(rooms * turns)


async def bare_commit(rooms: int, turns: int, folder: Path) -> None:
    """The floor for one room: each message is hashed and synced to disk, and nothing else."""
    db = sqlite3.connect(folder / "bare.db")
    head = b""
    meter = Meter()
    db.executescript(
        """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        CREATE TABLE log (room, seq, hash, body, UNIQUE (room, seq))"""
    )
    for turn in range(turns):
        meter.turn()
        body = message(turn).encode()
        head = sha256(head + body).digest()
        with db:
            db.execute("INSERT INTO log VALUES ('room', ?, ?, ?)", (turn, head, body))
    meter.report(turns)


async def langgraph(rooms: int, turns: int, folder: Path) -> None:
    """Its cheapest durable setting: SQLite, and a channel that stores only each step's writes."""
    from langgraph.channels.delta import DeltaChannel
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph
    from langgraph.types import Command

    def extend(messages: list | None, writes: list) -> list:
        return [*(messages or ()), *(each for write in writes for each in write)]

    class State(TypedDict):
        goal: int
        messages: Annotated[list, DeltaChannel(extend)]

    def speak(state: State) -> Command:
        meter.turn()
        turn = len(state["messages"])
        following = HANDLES[(turn + 1) % len(HANDLES)] if turn + 1 < state["goal"] else END
        return Command(update={"messages": [message(turn)]}, goto=following)

    graph = StateGraph(State)
    for handle in HANDLES:
        graph.add_node(handle, speak)
    graph.add_edge(START, HANDLES[0])
    db = sqlite3.connect(folder / "graph.db", check_same_thread=False)
    app = graph.compile(checkpointer=SqliteSaver(db))
    for goal in (3, turns):
        meter = Meter()
        config = {"configurable": {"thread_id": goal}, "recursion_limit": goal + 9}
        state = app.invoke({"goal": goal, "messages": []}, config, durability="sync")
        assert len(state["messages"]) == goal
    meter.report(turns)


async def ag2(rooms: int, turns: int, folder: Path) -> None:
    """Its network hub with the disk store, which never calls fsync, and its thinnest client."""
    from ag2.network import EV_TEXT, HubClient, Passport, WsLink
    from ag2.network.rule import InboxBlock, LimitsBlock, Rule
    from ag2.network.transport import ws

    ws._ws_connect = partial(ws._ws_connect, compression=None)  # it has no option for that
    port = free_port()
    floors = {}
    unlimited = Rule(limits=LimitsBlock(inbox=InboxBlock(max_pending=0)))
    with running(__file__, "ag2_hub", port, 0, folder, until="Serving") as hub:
        links = [HubClient(WsLink(f"ws://127.0.0.1:{port}")) for _ in HANDLES]
        agents = [
            await each.register_human(Passport(name=handle), rule=unlimited)
            for each, handle in zip(links, HANDLES, strict=True)
        ]
        for place, agent in enumerate(agents):

            async def hear(envelope: object, place: int = place) -> None:
                if (envelope.event_type, envelope.sender_id) == (
                    EV_TEXT,
                    agents[place - 1].agent_id,
                ):
                    floors[envelope.channel_id].put_nowait(agents[place])

            agent.on_envelope(hear)

        async def chat(channel: str, turns: int) -> None:
            speaker = agents[0]
            for turn in range(turns):
                meter.turn(channel)
                await speaker.send(channel, message(turn))
                speaker = await floors[channel].get()

        for _ in range(rooms + 1):
            opened = await agents[0].open(
                type="discussion", target=list(HANDLES[1:]), knobs={"ordering": "round_robin"}
            )
            floors[opened.channel_id] = asyncio.Queue()
        meter = Meter()
        warm, *channels = floors
        await chat(warm, 3)
        meter = Meter(hub.pid)
        await asyncio.gather(*(chat(channel, turns) for channel in channels))
        meter.report(rooms * turns)
        for each in links:
            await each.close()


async def ag2_hub(port: int, _: int, folder: Path) -> None:
    from ag2.knowledge.disk import DiskKnowledgeStore
    from ag2.network import Hub, serve_ws

    logging.disable()
    async with serve_ws(await Hub.open(DiskKnowledgeStore(str(folder))), "127.0.0.1", port):
        print("Serving", file=sys.stderr, flush=True)
        await asyncio.sleep(3600)


if __name__ == "__main__":
    name, rooms, turns, folder = sys.argv[1:]
    os.environ["MOOTHALL_HOME"] = folder
    asyncio.run(globals()[name](int(rooms), int(turns), Path(folder)))
