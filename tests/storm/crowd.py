"""The agents and the askers. Each writes down in a ledger what the hub has told it."""

import asyncio
import itertools
import json
import os
import random
import secrets
from pathlib import Path

import moothall
from moothall import Artifact, Assign, Completion, Conclude, Team, checks

ROOMS_AT_ONCE = 12
BUDGET = {"seconds": 120}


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
    if work.kind == "turn":
        return Conclude(text)
    return Completion(text, artifacts=[Artifact.of("notes.txt", text.encode() * 200)])


async def lead(work):
    return await write(work) if work.tasks else Assign({"ann": "One half", "bob": "The other"})


async def judge(draft):
    await asyncio.sleep(random.uniform(0, 0.1))
    return draft.text.startswith("right")


AGENTS = [
    *(moothall.agent(write, name=name) for name in ("ann", "bob")),
    lead,
    checks.Python(judge),
]


def teams():
    ann, bob, lead, judge = ({"hub": name} for name in ("ann", "bob", "lead", "judge"))

    def team(flow, *members, gate=()):
        options = {"checks": [checks.Agent("judge"), *gate], "budget": BUDGET}
        return Team(f"{flow}{len(gate)}", [*members, judge], flow=flow, **options)

    return [
        team("qav", ann, gate=[checks.Contains("right", by="validator")]),
        team("qav", write),
        team("round_robin", ann, bob),
        team("centralized", lead, ann, bob),
        team("competitive", ann, bob),
        Team("nested", [team("qav", bob)], checks=[checks.Contains("right")], budget=BUDGET),
    ]


async def keep_asking(asker):
    def told(event):
        if event.kind != "delta":
            note(room=event.room, seq=event.seq, hash=event.hash)

    shuffled = teams()
    random.shuffle(shuffled)
    for number, team in enumerate(itertools.cycle(shuffled)):
        if Path("enough").exists():
            return
        goal = f"Goal {number} of asker {asker}"
        try:
            async with asyncio.timeout(180):  # so that a hang shows where it is
                result = await team.run(goal, on_event=told)
        except moothall.MoothallError as error:
            if not str(error).startswith(("Cannot reach a hub", "The hub has no agent")):
                raise
            await asyncio.sleep(0.5)  # it has opened nothing
            continue
        note(room=result.room, goal=goal, status=result.status, answer=result.answer)


async def main():
    await asyncio.gather(*map(keep_asking, range(ROOMS_AT_ONCE)))


if __name__ == "__main__":
    asyncio.run(main())
