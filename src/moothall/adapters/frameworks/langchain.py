"""LangGraph's graphs, and any other LangChain runnable."""

import uuid
from typing import Any, get_type_hints

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages

from . import Task, finish_reason_in

_INPUTS = ("input", "question", "query", "task", "prompt")
_OUTPUTS = ("output", "answer", "result", "response")


class _Meter(BaseCallbackHandler):
    raise_error = True

    def __init__(self, task: Task) -> None:
        self._task, self.is_over = task, False

    def on_llm_start(self, *_: Any, **__: Any) -> None:
        if self.is_over:  # a node that runs in a thread cannot be cancelled
            raise RuntimeError("Its task has been stopped.")

    def on_llm_end(self, response: Any, **_: Any) -> None:
        message = getattr(response.generations[0][0], "message", None)
        used = getattr(message, "usage_metadata", None) or {}
        about = getattr(message, "response_metadata", {})
        model = about.get("model_name") or about.get("model")
        self._task.spend(model, used.get("input_tokens"), used.get("output_tokens"))
        generation = response.generations[0][0]
        reason = finish_reason_in(about) or finish_reason_in(generation.generation_info)
        self._task.ended(reason, generation.text)


def describe(agent: Any) -> tuple[str | None, str | None]:
    name = getattr(agent, "name", None)
    return None if name == "LangGraph" else name, getattr(agent, "description", None)


async def run(agent: Any, task: Task) -> object:
    given, meter = _input(agent, task), _Meter(task)
    config = {"callbacks": [meter], "configurable": {"thread_id": uuid.uuid4().hex}}
    try:
        return _output(await agent.ainvoke(given, config), given)
    finally:
        meter.is_over = True


def _input(agent: Any, task: Task) -> object:
    if not (fields := _fields(agent)):
        return task.text
    given: dict[str, object] = {name: task.inputs[name] for name in fields if name in task.inputs}
    usual = [name for name in _INPUTS if name in fields and name not in given]
    if "messages" in fields:
        return {**given, **dict.fromkeys(usual, task.text), "messages": [HumanMessage(task.text)]}
    texts = (name for name, is_text in fields.items() if is_text and name not in _OUTPUTS)
    if free := next((name for name in (*usual, *texts) if name not in given), None):
        return {**given, free: task.text}
    if not given:
        raise TypeError("Its state has neither `messages` nor a text field for the task.")
    first = next(iter(given))
    return {**given, first: f"{given[first]}\n\n{task.text}"}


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
    if state.get("structured_response") is not None:
        return state["structured_response"]
    for last in convert_to_messages(state.get("messages", [])[-1:]):
        if last.type == "ai" and last.text:
            return str(last.text)
    new = {k: v for k, v in state.items() if k != "messages" and v not in (None, sent.get(k))}
    if named := next((name for name in _OUTPUTS if name in new), None):
        new = {named: new[named]}
    if len(new) != 1:
        return new or None
    [only] = new.values()
    return str(only.text) if isinstance(only, BaseMessage) else only
