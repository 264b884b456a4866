"""The adapter for LangGraph's graphs, and for any other LangChain runnable."""

import uuid
from typing import Any, get_type_hints

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages

from . import Task, finish_reason_in

_USUAL_INPUTS = ("input", "question", "query", "task", "prompt")
_USUAL_OUTPUTS = ("output", "answer", "result", "response")


class _UsageCallback(BaseCallbackHandler):
    raise_error = True

    def __init__(self, task: Task) -> None:
        self._task = task
        self.is_over = False

    def on_llm_start(self, *_: Any, **__: Any) -> None:
        if self.is_over:  # a node that runs in a thread cannot be cancelled
            raise RuntimeError("Its task has been stopped.")

    def on_llm_end(self, response: Any, **_: Any) -> None:
        generation = response.generations[0][0]
        message = getattr(generation, "message", None)
        used = getattr(message, "usage_metadata", None) or {}
        metadata = getattr(message, "response_metadata", {})
        model = metadata.get("model_name") or metadata.get("model")
        self._task.spend(model, used.get("input_tokens"), used.get("output_tokens"))
        reason = finish_reason_in(metadata) or finish_reason_in(generation.generation_info)
        self._task.note_finish_reason(reason, generation.text)


def describe(agent: Any) -> tuple[str | None, str | None]:
    name = getattr(agent, "name", None)
    if name == "LangGraph":  # the default
        name = None
    return name, getattr(agent, "description", None)


async def run(agent: Any, task: Task) -> object:
    given = _build_input(agent, task)
    callback = _UsageCallback(task)
    config = {"callbacks": [callback], "configurable": {"thread_id": uuid.uuid4().hex}}
    try:
        return _read_answer(await agent.ainvoke(given, config), given)
    finally:
        callback.is_over = True


def _build_input(agent: Any, task: Task) -> object:
    """Put the room's inputs in the fields of their names, and the task in the likeliest other."""
    fields = _input_fields(agent)
    if not fields:
        return task.text
    given: dict[str, object] = {name: task.inputs[name] for name in fields if name in task.inputs}
    usual = [name for name in _USUAL_INPUTS if name in fields and name not in given]
    if "messages" in fields:
        return {**given, **dict.fromkeys(usual, task.text), "messages": [HumanMessage(task.text)]}
    texts = (name for name, is_text in fields.items() if is_text and name not in _USUAL_OUTPUTS)
    for name in (*usual, *texts):
        if name not in given:
            return {**given, name: task.text}
    if not given:
        raise TypeError("Its state has neither `messages` nor a text field for the task.")
    first = next(iter(given))
    return {**given, first: f"{given[first]}\n\n{task.text}"}


def _input_fields(agent: Any) -> dict[str, bool]:
    """Return whether each field of the agent's input takes text."""
    # A graph's state may be a type that has no JSON Schema.
    if state := getattr(getattr(agent, "builder", None), "input_schema", None):
        return {name: kind in (str, str | None) for name, kind in get_type_hints(state).items()}
    shapes = agent.get_input_jsonschema().get("properties", {})
    return {name: shape.get("type", "string") == "string" for name, shape in shapes.items()}


def _read_answer(state: Any, given: object) -> object:
    """Return the answer in the final state: its structured response, last message or new fields."""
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
    new = {
        name: value
        for name, value in state.items()
        if name != "messages" and value not in (None, sent.get(name))
    }
    outputs = [name for name in _USUAL_OUTPUTS if name in new]
    if outputs:
        new = {outputs[0]: new[outputs[0]]}
    if len(new) != 1:
        return new or None
    [only] = new.values()
    return str(only.text) if isinstance(only, BaseMessage) else only
