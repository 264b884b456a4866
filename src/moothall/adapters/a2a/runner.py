"""Send a task to a remote A2A agent, from this process and never from the hub.

If the agent needs input, its question goes to the room's asker. The question's key holds the remote
task's ids, so that when the work is delivered again, the reply can go to that same task.
"""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
from a2a import types as a2a
from a2a.client import Client, ClientConfig, ClientFactory
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH

from moothall.adapters.a2a.card import BINDINGS, parse_card
from moothall.adapters.a2a.parts import from_parts, to_parts
from moothall.adapters.frameworks import Task
from moothall.adapters.runner import Runner
from moothall.errors import MoothallError, SetupError, describe_error, require_variable
from moothall.formats.decoding import decode_artifact
from moothall.protocol.values import json_text
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import Decline
from moothall.runtime.work import Work
from moothall.threads import run_in_thread

_CARD_PATHS = (AGENT_CARD_WELL_KNOWN_PATH, "/.well-known/agent.json")
_RUNNING_STATES = (a2a.TaskState.TASK_STATE_SUBMITTED, a2a.TaskState.TASK_STATE_WORKING)


class CardUnavailable(MoothallError):
    """The remote agent's server gave no card."""


@dataclass
class A2aRunner(Runner):
    """Reaches the A2A agent at an address."""

    takes_files = True
    is_local = False

    url: str
    token_env: str | None = None
    card: a2a.AgentCard | None = None

    def fingerprint(self) -> object:
        return self.url

    def fetch_card(self) -> a2a.AgentCard:
        """Download and keep the agent's card. This blocks."""
        headers = self._headers()
        try:
            given = self._download_card(headers)
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            raise CardUnavailable(
                f"{self._host} gave no agent card ({describe_error(error):.200})."
            ) from None
        self.card = parse_card(given, self._host)
        return self.card

    async def run(self, work: Work, task: Task) -> object:
        try:
            card = self.card or await run_in_thread(self.fetch_card)
        except SetupError as error:  # the room goes on without this agent
            return Decline(str(error))
        async with httpx2.AsyncClient(headers=self._headers(), timeout=None) as http:
            config = ClientConfig(
                streaming=False,
                polling=True,
                httpx_client=http,
                supported_protocol_bindings=BINDINGS,
            )
            client = ClientFactory(config).create(card)
            message = _reply_message(work) or _task_message(work, task)
            request = a2a.SendMessageRequest(message=message)
            try:
                [response] = [response async for response in client.send_message(request)]
                if response.HasField("message"):
                    return _to_completion(response.message.parts)
                return _read_result(await _wait_for_task(client, response.task), work)
            except Exception as error:
                host = _host_of(card.supported_interfaces[0].url)
                raise MoothallError(f"{host}: {describe_error(error):.500}") from None

    @property
    def _host(self) -> str:
        return _host_of(self.url)

    def _headers(self) -> dict[str, str]:
        if not self.token_env:
            return {}
        token = require_variable(self.token_env, f"{self._host} needs a token.")
        return {"Authorization": f"Bearer {token}"}

    def _download_card(self, headers: dict[str, str]) -> Any:
        base = self.url.rstrip("/")
        urls = [base] if base.endswith(".json") else [base + path for path in _CARD_PATHS]
        with httpx2.Client(headers=headers, timeout=10, follow_redirects=True) as http:
            for url in urls:
                response = http.get(url)
                if response.status_code != 404:
                    break
        if response.is_success:
            return response.json()
        status = response.status_code
        remedy = "Name its token's variable" if status in (401, 403) else "Check the address"
        raise CardUnavailable(f"{self._host} answered HTTP {status} for its card. {remedy}.")


def _host_of(url: str) -> str:
    """Return the host and port, without any credentials."""
    return urlsplit(url).netloc.rpartition("@")[2]


def _question_key_prefix(work: Work) -> str:
    return f"a2a {work.key} "


def _task_message(work: Work, task: Task) -> a2a.Message:
    context = work.context
    # The id lets the agent recognise a message that is sent again. A retry must not look like one.
    message_id = f"{work.key}-{context.lease.fence}" if context.brief.error else work.key
    binary_files = tuple(file for file in work.artifacts if decode_artifact(file) is None)
    parts = to_parts(Completion(task.text, work.data, binary_files))  # the text quotes the others
    return a2a.Message(message_id=message_id, role=a2a.Role.ROLE_USER, parts=parts)


def _reply_message(work: Work) -> a2a.Message | None:
    """Return the asker's reply to the last question that this work relayed, if it relayed one."""
    prefix = _question_key_prefix(work)
    for number, exchange in reversed(list(enumerate(work.context.brief.replies, 1))):
        if exchange.key.startswith(prefix):
            task_id, context_id, *_ = json.loads(exchange.key.removeprefix(prefix))
            return a2a.Message(
                message_id=f"{work.key}-reply-{number}",
                role=a2a.Role.ROLE_USER,
                task_id=task_id,
                context_id=context_id,
                parts=[a2a.Part(text=exchange.reply)],
            )
    return None


async def _wait_for_task(client: Client, task: a2a.Task) -> a2a.Task:
    """Poll until the task stops running. If this is cancelled, cancel the remote task too."""
    pause = 0.05
    try:
        while task.status.state in _RUNNING_STATES:
            pause = min(1.5 * pause, 2)
            await asyncio.sleep(pause)
            task = await client.get_task(a2a.GetTaskRequest(id=task.id))
    except asyncio.CancelledError:
        with suppress(Exception):
            async with asyncio.timeout(5):
                await client.cancel_task(a2a.CancelTaskRequest(id=task.id))
        raise
    return task


def _read_result(task: a2a.Task, work: Work) -> Completion | Decline:
    status = task.status
    status_text = from_parts(status.message.parts).text
    if status.state == a2a.TaskState.TASK_STATE_INPUT_REQUIRED:
        # The number of replies makes the key a new one, so this always waits for the asker.
        ids = json.dumps([task.id, task.context_id, len(work.context.brief.replies)])
        work.context.ask(status_text or "It needs more to go on.", _question_key_prefix(work) + ids)
    if status.state != a2a.TaskState.TASK_STATE_COMPLETED:
        state = a2a.TaskState.Name(status.state).removeprefix("TASK_STATE_").lower()
        return Decline(f"Its task ended as {state}. {status_text:.1000}".strip())

    artifact_parts = [part for each in task.artifacts for part in _join_streamed(each.parts)]
    messages = [message for message in task.history if message.role == a2a.Role.ROLE_AGENT]
    last_message_parts = messages[-1].parts if messages else ()
    return _to_completion(artifact_parts or status.message.parts or last_message_parts)


def _join_streamed(parts: Sequence[a2a.Part]) -> Sequence[a2a.Part]:
    """Join the text of an artifact that was streamed, which has a part for each few words."""
    if len(parts) > 1 and all(part.HasField("text") for part in parts):
        return [a2a.Part(text="".join(part.text for part in parts))]
    return parts


def _to_completion(parts: Sequence[a2a.Part]) -> Completion:
    """Return the parts' content. If it is only data, its text is that data as JSON."""
    content = from_parts(parts)
    if content.text or content.data is None:
        return content
    return Completion(json_text(content.data), content.data, content.artifacts)
