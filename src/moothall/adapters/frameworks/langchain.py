"""LangGraph's graphs, and any other LangChain runnable."""

import uuid
from typing import Any, get_type_hints

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages

from . import Task

_INPUTS = ("input", "question", "query", "task", "prompt")
_OUTPUTS = ("structured_response", "output", "answer", "result", "response")


class _Meter(BaseCallbackHandler):
    def __init__(self, task: Task) -> None:
        self._task = task

    def on_llm_end(self, response: Any, **_: Any) -> None:
        message = getattr(response.generations[0][0], "message", None)
        used = getattr(message, "usage_metadata", None) or {}
        about = getattr(message, "response_metadata", {})
        model = about.get("model_name") or about.get("model")
        self._task.spend(model, used.get("input_tokens"), used.get("output_tokens"))


def describe(agent: Any) -> tuple[str | None, str | None]:
    name = getattr(agent, "name", None)
    return None if name == "LangGraph" else name, getattr(agent, "description", None)


async def run(agent: Any, task: Task) -> object:
    config = {"callbacks": [_Meter(task)], "configurable": {"thread_id": uuid.uuid4().hex}}
    given = _input(agent, task)
    return _output(await agent.ainvoke(given, config), given)


def _input(agent: Any, task: Task) -> object:
    if not (fields := _fields(agent)):
        return task.text
    given: dict[str, object] = {name: task.inputs[name] for name in fields if name in task.inputs}
    if "messages" in fields:
        return {**given, "messages": [HumanMessage(task.text)]}
    texts = [name for name, is_text in fields.items() if is_text]
    free = [name for name in (*_INPUTS, *texts) if name in fields and name not in given]
    if not free:
        raise TypeError("Its state has neither `messages` nor a free text field for the task.")
    return {**given, free[0]: task.text}


def _fields(agent: Any) -> dict[str, bool]:
    """Whether each takes text. A graph's state may be a type that has no JSON Schema."""
    if state := getattr(getattr(agent, "builder", None), "input_schema", None):
        return {name: kind in (str, str | None) for name, kind in get_type_hints(state).items()}
    shapes = agent.get_input_jsonschema().get("properties", {})
    return {name: shape.get("type", "string") == "string" for name, shape in shapes.items()}


def _output(state: Any, given: object) -> object:
    if isinstance(state, BaseMessage):
        return str(state.text)
    if not isinstance(state, dict):
        return state
    if state.get("__interrupt__"):
        raise RuntimeError("The graph stopped at an interrupt, which nothing here can resume.")
    sent = given if isinstance(given, dict) else {}
    if named := next((name for name in _OUTPUTS if state.get(name) is not None), None):
        return (
            _output(state[named], None) if isinstance(state[named], BaseMessage) else state[named]
        )
    for last in convert_to_messages(state.get("messages", [])[-1:]):
        if last.type != "human":
            return str(last.text)
    new = {name: value for name, value in state.items() if name not in sent}
    return next(iter(new.values())) if len(new) == 1 else new or None
