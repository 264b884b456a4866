"""Present a room as an A2A task, with its status, history and artifacts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from a2a import types as a2a
from google.protobuf.timestamp_pb2 import Timestamp

from moothall.adapters.a2a.parts import file_part, to_parts
from moothall.bridges import rooms
from moothall.client.client import Client
from moothall.client.room import RoomHandle
from moothall.protocol import requests
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.values import JsonObject, json_text
from moothall.protocol.views.results import Result
from moothall.protocol.work.content import Completion
from moothall.rules.fold import replay
from moothall.rules.views.result import build_result

State = a2a.TaskState
_BRIDGE_KEYS = ("message_id", "context_id")
"""The keys that the bridge adds to a message's metadata."""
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
    """A room as it stood at one reading of its log."""

    events: Sequence[Event]
    result: Result
    asked: facts.Asked
    since: int
    exchanges: Sequence[tuple[Event, facts.Asked | facts.Questioned | facts.Replied]]
    """What passed between the room and people, with the originals of whatever was redacted."""

    @classmethod
    async def read(cls, client: Client, room: str) -> "RoomTask":
        events = await client.hub.request(requests.ReadEvents(room=room))
        return await cls.from_events(client, events)

    @classmethod
    async def from_events(cls, client: Client, events: Sequence[Event]) -> "RoomTask":
        """Fold the events, so that a stream can show the task as it was when they ended."""
        room = events[0].room
        state = replay(events)
        result = build_result(room, state, events)
        restore = client.hub.restorer_for(room).restore
        restored = {
            "reason": await restore(result.reason),
            "questions": [await restore(question) for question in result.questions],
        }
        return cls(
            events=events,
            result=result.model_copy(update=restored),
            asked=await restore(state.asked),
            since=state.since or state.opened,
            exchanges=[
                (event, await restore(event.fact))
                for event in events
                if isinstance(event.fact, facts.Asked | facts.Questioned | facts.Replied)
            ],
        )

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
        return a2a.TaskStatus(
            state=state_of(self.result.status),
            message=self._status_message(),
            timestamp=to_timestamp(self.since),
        )

    def working_status(self, time: int, note: a2a.Message | None = None) -> a2a.TaskStatus:
        return a2a.TaskStatus(
            state=State.TASK_STATE_WORKING, message=note, timestamp=to_timestamp(time)
        )

    def status_update(self) -> a2a.TaskStatusUpdateEvent:
        metadata = rooms.summarise_result(self.result)
        return a2a.TaskStatusUpdateEvent(status=self.status(), metadata=metadata, **self.ids)

    def progress_update(self, event: Event, line: str) -> a2a.TaskStatusUpdateEvent:
        status = self.working_status(event.time, self._agent_message(str(event.seq), line))
        return a2a.TaskStatusUpdateEvent(status=status, **self.ids)

    async def artifacts(self, client: Client) -> list[a2a.Artifact]:
        """Return the delivered answer and its files, and never a draft."""
        if self.result.answer is None:
            return []
        result = await RoomHandle(client, self.result.room).result()
        parts = to_parts(Completion(result.answer or "", result.data))
        answer = [a2a.Artifact(artifact_id="answer", name="answer", parts=parts)] if parts else []
        return answer + [
            a2a.Artifact(artifact_id=f"file-{number}", name=file.name, parts=[file_part(file)])
            for number, file in enumerate(result.artifacts, 1)
        ]

    def _status_message(self) -> a2a.Message | None:
        """Return what the room waits for, or why it has ended without an answer."""
        result = self.result
        if result.status == "waiting" and result.awaits_others:
            return self._agent_message(f"held-{len(self.events)}", rooms.explain_no_answer(result))
        if result.status == "waiting" and result.questions:
            question = result.questions[0]
            return self._agent_message(f"question-{question.number}", question.text)
        if self.is_over and result.answer is None:
            return self._agent_message("ending", rooms.explain_no_answer(result))
        return None

    def _agent_message(self, label: str, text: str) -> a2a.Message:
        return self._message(a2a.Role.ROLE_AGENT, f"{self.result.room}-{label}", Completion(text))

    def _history(self) -> Iterator[a2a.Message]:
        def user_message(metadata: JsonObject, event: Event, content: Completion) -> a2a.Message:
            message_id = metadata.get("message_id") or f"{event.room}-{event.seq}"
            message = self._message(a2a.Role.ROLE_USER, str(message_id), content)
            message.metadata.update(
                {key: metadata[key] for key in metadata if key not in _BRIDGE_KEYS}
            )
            return message

        for event, fact in self.exchanges:
            match fact:
                case facts.Asked():
                    # A message that held only data got that data as its goal.
                    only_data = fact.goal == json_text(fact.data)
                    text = "" if only_data and fact.data is not None else fact.goal
                    yield user_message(fact.metadata, event, Completion(text, fact.data))
                case facts.Questioned(approvers=None):
                    yield self._agent_message(f"question-{fact.question}", fact.text)
                case facts.Replied() if event.actor.startswith("@"):
                    yield user_message(fact.metadata, event, Completion(fact.text))

    def _message(self, role: "a2a.Role", message_id: str, content: Completion) -> a2a.Message:
        return a2a.Message(message_id=message_id, role=role, parts=to_parts(content), **self.ids)
