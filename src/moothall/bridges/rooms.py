"""What all bridges share: a client on the hub, opening a room, and describing how it stands."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from moothall.client.client import Client
from moothall.client.redacting_link import RedactingLink
from moothall.client.room import RoomHandle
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
    """Yield a client that acts as the principal, on a session of its own."""
    with Session(hub, principal) as session:
        async with Client(RedactingLink(session)) as client:
            yield client


async def start_room(
    client: Client, inputs: Sequence[facts.Given] = (), **fields: Any
) -> RoomHandle:
    """Open a room with a `start` request that has these fields, and the inputs' files."""
    blobs = tuple(given.artifact.content for given in inputs if given.artifact)
    request = requests.Start(inputs=tuple(inputs), blobs=blobs, **fields)
    return await RoomHandle.open(client, request)


def named_inputs(values: object) -> list[facts.Given]:
    """Return the inputs in a JSON object of strings. Raise Refusal for any other value."""
    texts = values or {}
    if not (isinstance(texts, dict) and all(isinstance(text, str) for text in texts.values())):
        raise Refusal("invalid", "`inputs` is an object of strings. Send each value as one.")
    return [facts.Given(name=name, text=text) for name, text in texts.items()]


def file_inputs(files: Iterable[Artifact]) -> list[facts.Given]:
    return [facts.Given(name=file.name, artifact=file) for file in files]


def progress_line(event: Event) -> str | None:
    """Describe the event, if it is of note, with nothing of a draft or of a verdict's reason."""
    fact = event.fact
    match fact:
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
    """Return what the room waits for, or why it has ended without an answer."""
    if result.questions and not result.paused:
        question = result.questions[0]
        if question.approvers:
            return f"It waits for the approval of {question.approvers}."
        return f"It waits for your reply: {question.text}"
    if result.status == "inconclusive":  # a validator's error may quote the draft
        return f"A check reached no verdict. `moothall show {result.room}` says why."
    return f"The room is {result.status}. {result.reason}".strip()


def summarise_result(result: Result) -> dict[str, Any]:
    """Return the result's status, receipt and usage as JSON, without any content."""
    fields = {"room", "status", "assurance", "same_model", "unseen", "receipt", "usage"}
    fields |= {name for name in ("score", "certificate") if getattr(result, name) is not None}
    return result.model_dump(mode="json", include=fields)
