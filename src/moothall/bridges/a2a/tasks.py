"""A room as an A2A task."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from a2a import types as a2a
from google.protobuf.timestamp_pb2 import Timestamp

from moothall.adapters.a2a.parts import file_part, to_parts
from moothall.bridges import rooms
from moothall.client.client import Client
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.values import JsonObject
from moothall.protocol.views.results import Result
from moothall.protocol.work.content import Completion
from moothall.rules.fold import replay
from moothall.rules.views.result import build_result

State = a2a.TaskState
_OURS = ("message_id", "context_id")
_STATES = {
    "running": State.TASK_STATE_WORKING,
    "waiting": State.TASK_STATE_INPUT_REQUIRED,
    "delivered": State.TASK_STATE_COMPLETED,
    "cancelled": State.TASK_STATE_CANCELED,
}


def state_of(status: str) -> "a2a.TaskState":
    return _STATES.get(status, State.TASK_STATE_FAILED)


def to_timestamp(milliseconds: int) -> Timestamp:
    return Timestamp(seconds=milliseconds // 1000, nanos=milliseconds % 1000 * 10**6)


@dataclass(frozen=True)
class RoomTask:
    """One reading of a room's log."""

    events: Sequence[Event]
    result: Result
    asked: facts.Asked
    since: int
    exchanges: Sequence[tuple[Event, facts.Asked | facts.Questioned | facts.Replied]]
    """What passed between the room and people, with the originals of whatever was redacted."""

    @classmethod
    async def read(cls, client: Client, room: str) -> "RoomTask":
        return await cls.from_events(
            client, await client.hub.request(requests.ReadEvents(room=room))
        )

    @classmethod
    async def from_events(cls, client: Client, events: Sequence[Event]) -> "RoomTask":
        state, room = replay(events), events[0].room
        result, restore = build_result(room, state, events), client.hub.restorer_for(room).restore
        questions = [await restore(question) for question in result.questions]
        words = {"reason": await restore(result.reason), "questions": questions}
        exchanges = [
            (event, await restore(event.fact))
            for event in events
            if isinstance(event.fact, facts.Asked | facts.Questioned | facts.Replied)
        ]
        asked, since = await restore(state.asked), state.since or state.opened
        return cls(events, result.model_copy(update=words), asked, since, exchanges)

    @property
    def context_id(self) -> str:
        return str(self.asked.metadata.get("context_id", ""))

    @property
    def is_over(self) -> bool:
        return self.result.status not in ("running", "waiting")

    @property
    def ids(self) -> dict[str, Any]:
        return {"task_id": self.result.room, "context_id": self.context_id}

    async def to_a2a(self, client: Client, *, with_artifacts: bool = True) -> a2a.Task:
        return a2a.Task(
            id=self.result.room,
            context_id=self.context_id,
            status=self.status(),
            artifacts=await self.artifacts(client) if with_artifacts else (),
            history=self._history(),
            metadata=rooms.summarise_result(self.result),
        )

    def status(self) -> a2a.TaskStatus:
        result, message = self.result, None
        if result.status == "waiting" and result.awaits_others:
            message = self.agent_message(
                f"held-{len(self.events)}", rooms.explain_no_answer(result)
            )
        elif result.status == "waiting" and result.questions:
            message = self.agent_message(
                f"question-{result.questions[0].number}", result.questions[0].text
            )
        elif self.is_over and result.answer is None:
            message = self.agent_message("ending", rooms.explain_no_answer(result))
        state = state_of(result.status)
        return a2a.TaskStatus(state=state, message=message, timestamp=to_timestamp(self.since))

    def working_status(self, time: int, note: a2a.Message | None = None) -> a2a.TaskStatus:
        return a2a.TaskStatus(
            state=State.TASK_STATE_WORKING, message=note, timestamp=to_timestamp(time)
        )

    async def artifacts(self, client: Client) -> list[a2a.Artifact]:
        """Only what was delivered."""
        if self.result.answer is None:
            return []
        result = await client.result(self.result.room)
        parts = to_parts(Completion(result.answer or "", result.data))
        answer = [a2a.Artifact(artifact_id="answer", name="answer", parts=parts)] if parts else []
        return answer + [
            a2a.Artifact(artifact_id=f"file-{number}", name=file.name, parts=[file_part(file)])
            for number, file in enumerate(result.artifacts, 1)
        ]

    def agent_message(self, label: str, text: str) -> a2a.Message:
        return self._message(a2a.Role.ROLE_AGENT, f"{self.result.room}-{label}", Completion(text))

    def _history(self) -> Iterator[a2a.Message]:
        def sent(metadata: JsonObject, event: Event, content: Completion) -> a2a.Message:
            own = metadata.get("message_id") or f"{event.room}-{event.seq}"
            message = self._message(a2a.Role.ROLE_USER, str(own), content)
            message.metadata.update({k: v for k, v in metadata.items() if k not in _OURS})
            return message

        for event, fact in self.exchanges:
            match fact:
                case facts.Asked():
                    only_data = fact.goal == json.dumps(fact.data, ensure_ascii=False)
                    text = "" if only_data and fact.data is not None else fact.goal
                    yield sent(fact.metadata, event, Completion(text, fact.data))
                case facts.Questioned(approvers=None):
                    yield self.agent_message(f"question-{fact.question}", fact.text)
                case facts.Replied() if event.actor.startswith("@"):
                    yield sent(fact.metadata, event, Completion(fact.text))

    def _message(self, role: "a2a.Role", message_id: str, content: Completion) -> a2a.Message:
        return a2a.Message(message_id=message_id, role=role, parts=to_parts(content), **self.ids)
