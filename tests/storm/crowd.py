"""The agents and the askers. Each writes down in a ledger what the hub has told it."""

import asyncio
import itertools
import json
import os
import random
import secrets
from contextlib import suppress
from pathlib import Path

import moothall
from moothall import Artifact, Assign, Completion, Conclude, Team, checks
from moothall.client.address import HubAddress
from moothall.errors import Refusal
from moothall.protocol import requests
from moothall.teams.run.connect import connect

ROOMS_AT_ONCE = 12
BUDGET = {"seconds": 300}
PROJECT = Path("project")


def note(**told):
    with Path(f"{os.getpid()}.ledger").open("a") as ledger:
        ledger.write(json.dumps(told) + "\n")


async def write(work):
    nonce = secrets.token_hex(8)
    await work.state.set(nonce, 1)
    note(room=work.room, stored=nonce)
    await asyncio.sleep(random.uniform(0, 0.4))
    if work.kind == "turn" and len(work.history) < 4:
        return f"Consider {nonce}"
    text = f"{random.choice(['right', 'right', 'wrong'])} {nonce}"
    if work.workspace:
        (work.workspace / "notes.txt").write_text(f"{text}\n")
        return text
    if work.kind == "turn":
        return Conclude(text)
    return Completion(text, artifacts=[Artifact.of("notes.txt", text.encode() * 200)])


async def curious(work):
    note(room=work.room, heard=work.ask("Which one?"))
    return await write(work)


async def lead(work):
    return await write(work) if work.tasks else Assign({"ann": "One half", "bob": "The other"})


async def judge(draft):
    await asyncio.sleep(random.uniform(0, 0.1))
    return draft.text.startswith("right")


AGENTS = [
    *(moothall.agent(write, name=name) for name in ("ann", "bob")),
    curious,
    lead,
    checks.Python(judge),
    checks.Python(judge, name="second"),
]


def teams():
    names = ("ann", "bob", "curious", "lead", "judge")
    ann, bob, curious, lead, judge = ({"hub": name} for name in names)

    def team(flow, *members, gate=(), also=()):
        options = {"checks": [checks.Agent("judge"), *gate], "budget": BUDGET}
        return Team(f"{flow}{len(gate)}", [*members, judge, *also], flow=flow, **options)

    return [
        team("qav", ann, gate=[checks.Contains("right", by="validator")]),
        team("qav", write),
        team("qav", curious),
        team("qav", bob, gate=[checks.Agent("second")], also=[{"hub": "second"}]),
        team("round_robin", ann, bob),
        team("centralized", lead, ann, bob),
        team("competitive", ann, bob),
        Team("nested", [team("qav", bob)], checks=[checks.Contains("right")], budget=BUDGET),
    ]


class Asker:
    """Asks one goal after another. Now and then it pauses, follows up, erases or gives a folder."""

    def __init__(self, name, admin):
        self._name = name
        self._admin = admin
        self._goals = itertools.count()
        self._errands = set()

    async def keep_asking(self):
        shuffled = teams()
        random.shuffle(shuffled)
        for team in itertools.cycle(shuffled):
            if Path("enough").exists():
                await asyncio.gather(*self._errands)
                return
            has_workspace = team.name == "qav0" and random.random() < 0.5
            first = await self._ask(team, workspace=PROJECT if has_workspace else None)
            rooms = [first.room]
            if first.status == "delivered" and not has_workspace and random.random() < 0.2:
                rooms.append((await self._ask(team, after=first.room)).room)
                note(room=rooms[-1], follows=first.room)
            if random.random() < 0.1:
                await self._admin.request(requests.Erase(room=first.room))
                for room in rooms:
                    note(room=room, erased=True)

    async def _ask(self, team, **options):
        goal = f"Goal {next(self._goals)} of asker {self._name}"
        handlers = {"on_event": self._on_event, "on_question": lambda _: secrets.token_hex(8)}
        while True:
            try:
                async with asyncio.timeout(BUDGET["seconds"] + 60):  # so that a hang shows where
                    result = await team.run(goal, **handlers, **options)
                break
            except moothall.MoothallError as error:
                if not str(error).startswith(("Cannot reach a hub", "The hub has no agent")):
                    raise
                await asyncio.sleep(0.5)  # it has opened nothing
        note(room=result.room, goal=goal, status=result.status, answer=result.answer)
        if options.get("workspace") and result.status == "delivered":
            [patch] = result.artifacts
            assert f"+{result.answer}\n" in patch.content.decode()
        return result

    def _on_event(self, event):
        if event.kind == "delta":
            return
        note(room=event.room, seq=event.seq, hash=event.hash)
        if event.kind == "asked" and random.random() < 0.2:
            self._start_errand(requests.Pause(room=event.room))
        elif event.kind == "paused":
            self._start_errand(requests.Resume(room=event.room))

    def _start_errand(self, request):
        async def send():
            await asyncio.sleep(random.uniform(0, 0.5))
            with suppress(Refusal):  # the room has ended, or waits for its reply
                await self._admin.request(request)

        self._errands = {errand for errand in self._errands if not errand.done()}
        self._errands.add(asyncio.create_task(send()))


async def main():
    PROJECT.mkdir()
    (PROJECT / "notes.txt").write_text("Nothing yet\n")
    async with connect(HubAddress.find(token=os.environ["ADMIN_TOKEN"]), patient=True) as admin:
        askers = [Asker(number, admin.hub) for number in range(ROOMS_AT_ONCE)]
        await asyncio.gather(*(asker.keep_asking() for asker in askers))


if __name__ == "__main__":
    asyncio.run(main())
