"""The script that runs under another interpreter: load one agent, and describe it or do one task.

It reads its order from stdin, answers in lines of JSON, and ends if stdin closes. Moothall is not
installed there, so it uses only the standard library of Python 3.10, and loads `parent_pipe` and
`frameworks` by their paths.
"""

import asyncio
import dataclasses
import importlib.util
import inspect
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent


def main() -> None:
    parent = _load_module("moothall_parent_pipe", _HERE.parent / "parent_pipe.py").ParentPipe()
    # The agent may print, so its stdout goes to stderr, and the real one is kept for messages.
    to_parent = os.dup(1)
    os.dup2(2, 1)
    lock = threading.Lock()

    def send(**message: object) -> None:
        with lock, open(to_parent, "w", encoding="utf-8", errors="replace", closefd=False) as pipe:
            print(json.dumps(message, default=_to_jsonable, ensure_ascii=False), file=pipe)

    def exit_with_parent() -> None:
        parent.wait_until_closed()
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    try:
        send(answer=_carry_out(parent.orders, send))
    except BaseException as error:
        traceback.print_exc()
        send(error=f"{type(error).__name__}: {error}")
    os._exit(0)  # a framework's threads would keep the process alive


def _carry_out(order: dict[str, Any], send: Callable[..., None]) -> object:
    """Return the agent's answer, or its name and description if the order has no task."""
    path = Path(order["file"])
    name = order["name"]
    sys.path[0] = str(path.parent)
    frameworks = _load_module("moothall_frameworks", _HERE / "frameworks" / "__init__.py")
    agent = getattr(_load_module(f"{path.stem}_agent", path), name)
    adapter = frameworks.adapter_for(agent)
    if adapter is None and not callable(agent):
        raise TypeError(f"{name} is neither a known framework's agent nor a function of a text")
    if "text" not in order:
        return adapter.describe(agent) if adapter else (None, inspect.getdoc(agent))
    if order["workspace"]:  # only now, since the agent may load files from where it was started
        os.chdir(order["workspace"])
    if adapter is None:
        answer = agent(order["text"])
        return asyncio.run(answer) if inspect.iscoroutine(answer) else answer
    task = frameworks.Task(
        order["text"],
        order["goal"],
        order["inputs"],
        spend=lambda *call: send(spent=call),
        note_finish_reason=lambda reason, text: send(
            ended=[getattr(reason, "value", reason), text]
        ),
        workspace=Path(order["workspace"]) if order["workspace"] else None,
    )
    return asyncio.run(adapter.run(agent, task))


def _load_module(name: str, path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _to_jsonable(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    return dataclasses.asdict(value) if dataclasses.is_dataclass(type(value)) else str(value)


if __name__ == "__main__":
    main()
