"""What every bridge needs of a room."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from moothall.client.client import Client
from moothall.client.redacting_link import RedactingLink
from moothall.errors import Refusal
from moothall.hub.directory.principal import Principal
from moothall.hub.hub import Hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.views.results import Result
from moothall.protocol.work.content import Artifact


@asynccontextmanager
async def client_for(hub: Hub, principal: Principal) -> AsyncIterator[Client]:
    with Session(hub, principal) as session:
        async with Client(RedactingLink(session)) as client:
            yield client


async def start_room(client: Client, inputs: Sequence[facts.Given] = (), **request: Any) -> str:
    blobs = tuple(given.artifact.content for given in inputs if given.artifact)
    return (
        await client.hub.request(requests.Start(inputs=tuple(inputs), blobs=blobs, **request))
    ).room


async def wait_for_result(client: Client, room: str) -> Result:
    """Once the room has ended, or waits for a reply."""
    async for _ in client.follow(room, requests.END_OF_LOG):
        pass
    return await client.result(room)


def named_inputs(values: object) -> list[facts.Given]:
    texts = values or {}
    if not (isinstance(texts, dict) and all(isinstance(text, str) for text in texts.values())):
        raise Refusal("invalid", "`inputs` is an object of strings. Send each value as one.")
    return [facts.Given(name=name, text=text) for name, text in texts.items()]


def file_inputs(files: Iterable[Artifact]) -> list[facts.Given]:
    return [facts.Given(name=file.name, artifact=file) for file in files]


def progress_line(event: Event) -> str | None:
    """A line that holds nothing of a draft, and of a verdict only its outcome."""
    match fact := event.fact:
        case facts.Offered(duty="turn" | "task"):
            return f"{fact.to} is at work."
        case facts.Replied():
            return "It has its reply."
        case facts.Drafted():
            return f"Draft {fact.draft} is being checked."
        case facts.Judged():
            return f"{fact.check}: {fact.outcome}."
    return None


def explain_no_answer(result: Result) -> str:
    """Why there is no answer."""
    for asked in result.questions[:1] if not result.paused else ():
        if asked.approvers:
            return f"It waits for the approval of {asked.approvers}."
        return f"It waits for your reply: {asked.text}"
    if result.status == "inconclusive":  # a validator's error may quote the draft
        return f"A check reached no verdict. `moothall show {result.room}` says why."
    return f"The room is {result.status}. {result.reason}".strip()


def summarise_result(result: Result) -> dict[str, Any]:
    told = {"room", "status", "assurance", "same_model", "unseen", "receipt", "usage"}
    return result.model_dump(mode="json", include=told)
