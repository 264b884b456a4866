"""Measure whether the lead invites both agents that a goal needs, beside a single search.

    python benchmarks/forming.py DATA [--model M] [--odd] [--cases N]

DATA is a folder of ToolE data: plugin_des.json and multi_tool_query_golden.json. Each query is a
room of `ask`, on a hub that has an agent for each tool. It takes the even queries, counted from 0.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
from pathlib import Path

from discovery import register_cards

from moothall.client.client import Client
from moothall.client.redacting_link import RedactingLink
from moothall.client.room import RoomCallbacks
from moothall.config.environment import Settings
from moothall.evals.statistics import difference, share, sign_test
from moothall.hub.directory.principal import LOCAL_ADMIN
from moothall.hub.hub import open_hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.team.cards import Card, handle_for
from moothall.teams.run.start import run_team_on
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.team import load_team_file


async def form_team(client: Client, lead: LoadedTeam, goal: str) -> set[str]:
    """Return the agents that the lead first invites for this goal. The room goes no further."""
    invited: set[str] = set()

    def watch(event: object) -> None:
        if isinstance(fact := getattr(event, "fact", None), facts.Polled):
            invited.update(fact.newcomers)
            room.cancel()

    callbacks = RoomCallbacks(on_event=watch)
    room = asyncio.create_task(run_team_on(client, lead, goal, {}, None, callbacks))
    await asyncio.wait([room])
    if not room.cancelled():
        room.result()  # raises its error, if any
    return invited


async def main(data: Path, model: str, part: slice, settings: Settings) -> None:
    tools = json.loads((data / "plugin_des.json").read_text("utf-8"))
    queries = json.loads((data / "multi_tool_query_golden.json").read_text("utf-8"))[part]
    handles: dict[str, str] = {}
    for name in tools:
        handles[name] = handle_for(name, handles.values())
    ask = load_team_file("ask", model)
    lead = LoadedTeam(ask.spec.replace(reserves={}, checks=[]), model_override=ask.model_override)
    hits: dict[str, list[bool]] = {"The lead": [], "One search, as many": [], "One search, two": []}
    sizes = []
    async with open_hub(settings) as hub:
        with Session(hub, LOCAL_ADMIN) as session:
            async with Client(RedactingLink(session)) as client:
                await session.request(requests.Search(query="wait for the model"))
                cards = [Card(handle=handles[n], name=n, description=d) for n, d in tools.items()]
                await register_cards(client, hub, cards)
                for query in queries:
                    invited = await form_team(client, lead, query["query"])
                    found = await session.request(requests.Search(query=query["query"], limit=10))
                    assert found.method == "hybrid", found.note
                    ranked = [agent.handle for agent in found.agents]
                    needed = {handles[tool] for tool in query["tool"]}
                    size = len(invited)
                    teams = invited, ranked[:size], ranked[:2]
                    for own, team in zip(hits.values(), teams, strict=True):
                        own.append(needed.issubset(team))
                    sizes.append(size)
                    print(f"{sorted(invited)} for {sorted(needed)}", flush=True)

    mean = statistics.mean(sizes)
    print(f"{len(queries)} queries, {mean:.2f} agents invited")
    for name, own in hits.items():
        gains = [ours - theirs for ours, theirs in zip(hits["The lead"], own, strict=True)]
        chance = sign_test(gains.count(1), gains.count(-1))
        print(f"{name}: both in {sum(own)}; {share([[hit] for hit in own])}")
        if own is not hits["The lead"]:
            print(f"  the lead minus this: {difference(gains)}; p = {chance:.2g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="local")
    parser.add_argument("--odd", action="store_true")
    parser.add_argument("--cases", type=int)
    given = parser.parse_args()
    part = slice(given.odd, given.cases and 2 * given.cases, 2)
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(main(given.data, given.model, part, Settings(home=Path(home), db=None)))
