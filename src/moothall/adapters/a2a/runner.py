"""A remote A2A agent, reached from this process and never from the hub."""

import asyncio
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
from a2a import types as a2a
from a2a.client import Client, ClientConfig, ClientFactory
from a2a.client.card_resolver import parse_agent_card
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from google.protobuf.json_format import ParseError

from moothall.adapters.a2a.parts import from_parts, to_parts
from moothall.adapters.frameworks import Task
from moothall.errors import MoothallError, SetupError, describe_error
from moothall.formats.text import decode_artifact
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import Decline
from moothall.runtime.work import Work
from moothall.threads import run_in_thread

State = a2a.TaskState
_BINDINGS = ["JSONRPC", "HTTP+JSON"]
_AT_WORK = (State.TASK_STATE_SUBMITTED, State.TASK_STATE_WORKING)
_ASKED = "a2a "


class CardUnavailable(MoothallError):
    pass


def parse_card(given: Any, origin: str) -> a2a.AgentCard:
    """Of version 1.0 or 0.3. A SetupError names the field at fault."""

    def fault(field: str, why: str) -> SetupError:
        return SetupError(f"The agent card of {origin} cannot be used: `{field}` {why}.")

    if not isinstance(given, dict):
        raise SetupError(f"The agent card of {origin} is no JSON object. Check the address.")
    old = "supportedInterfaces" not in given
    if (card := _parsed(given)) is None:
        malformed = (key for key in given if _parsed({key: given[key]}) is None)
        raise fault(f"{next(malformed, 'url'):.40}", "is malformed")
    if not card.name.strip():
        raise fault("name", "is missing")
    if not (ways := [i for i in card.supported_interfaces if i.url.startswith("http")]):
        raise fault("url" if old else "supportedInterfaces", "gives no HTTP address")
    if not (usable := [way for way in ways if way.protocol_binding in _BINDINGS]):
        field = "preferredTransport" if old else "supportedInterfaces.protocolBinding"
        raise fault(field, f"is {ways[0].protocol_binding:.40}, not {' or '.join(_BINDINGS)}")
    for way in usable:
        if way.protocol_version.startswith("0.2"):  # whose messages 0.3 kept
            way.protocol_version = "0.3.0"
    if not any((way.protocol_version or "1").startswith(("0.3", "1")) for way in usable):
        raise fault("protocolVersion", f"is {usable[0].protocol_version:.20}, not 1.0 or 0.3")
    return card


def _parsed(fields: dict[str, Any]) -> a2a.AgentCard | None:
    try:
        return parse_agent_card(deepcopy(fields))
    except (ParseError, ValueError):
        return None


@dataclass
class A2aRunner:
    takes_files = True

    url: str
    token_env: str | None = None
    card: a2a.AgentCard | None = None

    def fingerprint(self) -> object:
        return self.url

    def fetch_card(self) -> a2a.AgentCard:
        base = self.url.rstrip("/")
        paths = (
            [""]
            if base.endswith(".json")
            else [AGENT_CARD_WELL_KNOWN_PATH, "/.well-known/agent.json"]
        )
        try:
            with httpx2.Client(headers=self._headers, timeout=10, follow_redirects=True) as http:
                replies = (http.get(base + path) for path in paths)
                reply = next((each for each in replies if each.status_code != 404), None)
            if reply is None or not reply.is_success:
                status = reply.status_code if reply else 404
                remedy = (
                    "Name its token's variable" if status in (401, 403) else "Check the address"
                )
                raise CardUnavailable(
                    f"{self._host} answered HTTP {status} for its card. {remedy}."
                )
            given = reply.json()
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            if isinstance(error, SetupError):
                raise
            raise CardUnavailable(
                f"{self._host} gave no agent card ({describe_error(error):.200})."
            ) from None
        self.card = parse_card(given, self._host)
        return self.card

    async def run(self, work: Work, task: Task) -> object:
        try:
            card = self.card or await run_in_thread(self.fetch_card)
        except SetupError as error:  # the room goes on without it
            return Decline(str(error))
        async with httpx2.AsyncClient(headers=self._headers, timeout=None) as http:
            config = ClientConfig(False, True, http, supported_protocol_bindings=_BINDINGS)
            client = ClientFactory(config).create(card)
            request = a2a.SendMessageRequest(message=_message(work, task))
            try:
                [response] = [response async for response in client.send_message(request)]
                if response.HasField("message"):
                    return _whole(response.message.parts)
                return _outcome(await _finished(client, response.task), work)
            except Exception as error:
                host = _host_of(card.supported_interfaces[0].url)
                raise MoothallError(f"{host}: {describe_error(error):.500}") from None

    @property
    def _host(self) -> str:
        return _host_of(self.url)

    @property
    def _headers(self) -> dict[str, str]:
        if not self.token_env:
            return {}
        if not (token := os.environ.get(self.token_env, "").strip()):
            raise SetupError(f"{self._host} needs a token. Set the variable {self.token_env}.")
        return {"Authorization": f"Bearer {token}"}


def _host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _message(work: Work, task: Task) -> a2a.Message:
    """The task; or, where this work has relayed a question, the asker's reply to that."""
    own = f"{_ASKED}{work.key} "
    again = f"-{work.context.lease.fence}" if work.brief.error else ""
    for number, exchange in reversed(list(enumerate(work.brief.replies, 1))):
        if exchange.key.startswith(own):
            task_id, context_id = json.loads(exchange.key.removeprefix(own))[:2]
            return a2a.Message(
                message_id=f"{work.key}-reply-{number}",
                role=a2a.Role.ROLE_USER,
                task_id=task_id,
                context_id=context_id,
                parts=[a2a.Part(text=exchange.reply)],
            )
    files = tuple(
        file for file in work.artifacts if decode_artifact(file) is None
    )  # the rest are quoted
    parts = to_parts(Completion(task.text, work.data, files))
    return a2a.Message(message_id=work.key + again, role=a2a.Role.ROLE_USER, parts=parts)


async def _finished(client: Client, task: a2a.Task) -> a2a.Task:
    pause = 0.05
    try:
        while task.status.state in _AT_WORK:
            await asyncio.sleep(pause := min(1.5 * pause, 2))
            task = await client.get_task(a2a.GetTaskRequest(id=task.id))
    except asyncio.CancelledError:
        with suppress(Exception):
            async with asyncio.timeout(5):
                await client.cancel_task(a2a.CancelTaskRequest(id=task.id))
        raise
    return task


def _outcome(task: a2a.Task, work: Work) -> object:
    said = from_parts(task.status.message.parts).text
    if task.status.state == State.TASK_STATE_INPUT_REQUIRED:
        where = json.dumps([task.id, task.context_id, len(work.brief.replies)])
        work.context.ask(said or "It needs more to go on.", f"{_ASKED}{work.key} {where}")
    if task.status.state != State.TASK_STATE_COMPLETED:
        state = State.Name(task.status.state).removeprefix("TASK_STATE_").lower()
        return Decline(f"Its task ended as {state}. {said:.1000}".strip())
    spoken = [message.parts for message in task.history if message.role == a2a.Role.ROLE_AGENT]
    made = [part for artifact in task.artifacts for part in _joined(artifact.parts)]
    return _whole(made or task.status.message.parts or (spoken[-1] if spoken else ()))


def _joined(parts: Sequence[a2a.Part]) -> Sequence[a2a.Part]:
    """An artifact that was streamed has a part for each few words."""
    if len(parts) > 1 and all(part.HasField("text") for part in parts):
        return [a2a.Part(text="".join(part.text for part in parts))]
    return parts


def _whole(parts: Sequence[a2a.Part]) -> Completion:
    content = from_parts(parts)
    if content.text or content.data is None:
        return content
    return Completion(json.dumps(content.data, ensure_ascii=False), content.data, content.artifacts)
