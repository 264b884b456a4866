"""The teams that the tests of the OpenAI, MCP and A2A bridges find on their hub."""

import asyncio
import json

import moothall
from moothall import Artifact, Completion, Team, checks
from moothall.protocol.work.spending import Usage


def shouter(work):
    """Its first draft is too quiet."""
    return work.prompt.upper() if work.feedback else f"unchecked {work.prompt}"


def asker(work):
    return f"A {work.ask('Which colour?')} DOOR ({work.metadata.get('message_id')})".upper()


async def sleeper(work):
    await asyncio.sleep(float(work.prompt))
    return "AWAKE"


@moothall.agent(description="Tells what it was given")
def mirror(work):
    seen = {
        "prompt": work.prompt,
        "instruction": work.instruction,
        "metadata": work.metadata,
        "inputs": dict(work.inputs),
        "history": [message.text for message in work.history],
        "files": {file.name: file.content.hex() for file in work.artifacts},
    }
    copies = [Artifact.of(f"copy-{file.name}", file.content) for file in work.artifacts]
    return Completion(json.dumps(seen), work.data, tuple(copies))


async def spender(work):
    parts = {"cache_read_tokens": 60, "cache_write_tokens": 30, "reasoning_tokens": 5}
    usage = Usage(calls=1, input_tokens=100, output_tokens=20, **parts)
    for _ in range(2):
        await work.context.models.record_call("draft", "m", usage)
    return "SPENT"


def quoting(draft):
    raise ValueError(draft.text)


upper = checks.Regex(r"\A[^a-z]+\Z")
everything = [
    Team("loud", [shouter], description="Turns text into upper case", checks=[upper]),
    Team("never", [shouter], checks=[checks.Contains("impossible")], attempts=1),
    Team("hasty", [sleeper], checks=[upper], budget={"seconds": 0.5}),
    Team("curious", [asker], checks=[upper]),
    Team("twice", [lambda work: work.ask("One?") + work.ask("Two?")], checks=[upper]),
    Team("signed", [shouter], checks=[checks.Approval()]),
    Team("broken", [shouter], checks=[quoting]),
    Team("fenced", [lambda work: '```json\n{"A": 1}\n```'], checks=[checks.Contains("A")]),
    Team("slow", [sleeper], checks=[upper]),
    Team("costly", [spender], checks=[upper]),
    mirror,
]
