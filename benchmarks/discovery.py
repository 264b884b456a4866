"""Measure how well and how fast a hub finds agents, beside BM25 alone and embeddings alone.

    python benchmarks/discovery.py DATA

DATA is a folder of ToolE data (see docs/figures.md): plugin_des.json, and history.csv and
queries.csv with the columns Query and Tool. Everything goes through a real hub: cards are
registered, and each past task is a room whose answer passes a check.
"""

import asyncio
import csv
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import numpy as np

from moothall import Completion, checks
from moothall.client.client import Client
from moothall.client.redacting_link import RedactingLink
from moothall.client.room import RoomHandle
from moothall.config.environment import Settings
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.hub import Hub, open_hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.log.facts import Asked
from moothall.protocol.team.cards import Card, handle_for
from moothall.runtime.resources import RunResources
from moothall.runtime.worker import REGISTERED_AGENT, Worker
from moothall.search.embedder import Embedder
from moothall.search.index import SearchIndex
from moothall.teams.spec.members import as_local_member
from moothall.teams.team import Team

CROWD = 10_000
Rank = Callable[[str], Awaitable[list[str]]]


def read_pairs(path: Path) -> list[tuple[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["Query"], row["Tool"]) for row in csv.DictReader(file)]


async def score(title: str, rank: Rank, queries: list[tuple[str, str]]) -> None:
    rankings = [(await rank(query), tool) for query, tool in queries]
    tops = (statistics.mean(tool in names[:k] for names, tool in rankings) for k in (1, 3, 10))
    print(f"{title:44}", *(f"{top:6.3f}" for top in tops), flush=True)


async def score_peers(
    tools: dict[str, str], queries: list[tuple[str, str]], embedder: Embedder
) -> None:
    def vectors(texts: list[str]) -> np.ndarray:
        return np.stack([np.frombuffer(vector, np.float32) for vector in embedder.embed(texts)])

    words = SearchIndex()
    names = list(tools)
    meanings = vectors(list(tools.values()))
    for name, description in tools.items():
        words.put(name, f"{name}: {description}")

    async def by_words(query: str) -> list[str]:
        return [name for name, _ in words.rank(query, None)]

    async def by_meaning(query: str) -> list[str]:
        return [names[n] for n in np.argsort(-(meanings @ vectors([query])[0]))]

    await score("BM25 alone", by_words, queries)
    await score("Embedding of the description alone", by_meaning, queries)


async def register_cards(client: Client, hub: Hub, cards: list[Card]) -> None:
    worker = Worker(
        {REGISTERED_AGENT: as_local_member(lambda work: Completion("Done"))}, RunResources(None)
    )
    for card in cards:
        await client.register(requests.Register(card=card), worker)
    await hub.discovery.refresh(batches=len(cards))


async def add_past_task(client: Client, task: str, handle: str, key: str) -> None:
    """Have an agent get this task past a check, so that search learns from it."""
    team = Team("past", [{"hub": handle}], checks=[checks.Contains("Done")])
    compiled = team.loaded.compile(())
    request = requests.Open(key=key, charter=compiled.charter, asked=Asked(goal=task))
    room = await RoomHandle.open(client, request)
    await room.follow(Worker(compiled.executors, RunResources(None)))


async def measure_speed(rank: Rank, queries: list[str], embedder: Embedder) -> None:
    """A task that wakes every millisecond stands for the hub's other rooms."""
    stalls = []
    beyond = []

    async def other_room() -> None:
        while True:
            began = time.perf_counter()
            await asyncio.sleep(0.001)
            stalls.append(time.perf_counter() - began - 0.001)

    watching = asyncio.create_task(other_room())
    for query in queries:
        began = time.perf_counter()
        await asyncio.to_thread(embedder.embed, [query])
        embedded = time.perf_counter()
        await rank(query)
        beyond.append(time.perf_counter() - embedded - (embedded - began))
    watching.cancel()
    for title, times in (("Search beyond embedding", beyond), ("Delay to other rooms", stalls)):
        median, high, most = np.percentile(times, [50, 99, 100]) * 1000
        print(f"{title:24} median {median:.1f} ms, 99th percentile {high:.1f}, most {most:.1f}")


async def main(data: Path, settings: Settings) -> None:
    tools = json.loads((data / "plugin_des.json").read_text("utf-8"))
    queries = read_pairs(data / "queries.csv")
    embedder = Embedder(settings.embeddings)
    handles: dict[str, str] = {}
    for name in tools:
        handles[name] = handle_for(name, handles.values())
    print(f"{f'{len(tools)} agents, {len(queries)} queries':44}  top 1  top 3 top 10")
    await score_peers(tools, queries, embedder)

    async with open_hub(settings) as hub:
        with Session(hub, LOCAL_ADMIN) as session:
            async with Client(RedactingLink(session)) as client:

                async def rank(query: str) -> list[str]:
                    found = await session.request(requests.Search(query=query, limit=10))
                    assert (found.method, found.note) == ("hybrid", ""), found.note
                    return [agent.name for agent in found.agents]

                await session.request(requests.Search(query="wait for the model"))
                cards = [Card(handle=handles[n], name=n, description=d) for n, d in tools.items()]
                await register_cards(client, hub, cards)
                await score("Moothall, descriptions alone", rank, queries)

                for number, (task, tool) in enumerate(read_pairs(data / "history.csv")):
                    await add_past_task(client, task, handles[tool], str(number))
                await hub.discovery.refresh(batches=len(cards))
                await score("Moothall, with past tasks", rank, queries)

                words = " ".join(tools.values()).split()
                rng = random.Random(1)
                crowd = [
                    Card(handle=f"n{n}", name=f"n{n}", description=" ".join(rng.sample(words, 15)))
                    for n in range(CROWD - len(cards))
                ]
                await register_cards(client, hub, crowd)
                print(f"\nAmong {len(hub.directory.agents):,} cards")
                await measure_speed(rank, [query for query, _ in queries[::3]], embedder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(main(Path(sys.argv[1]), Settings(home=Path(home), db=None)))
