"""Runs under another interpreter: load one agent, and describe it or do one task.

It reads the order from stdin, answers in lines of JSON, and ends if stdin closes. It uses the
standard library, `parent_pipe` and `frameworks` alone, and Python 3.10 or later.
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
from pathlib import Path
from typing import Any


def load(name: str, path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    return dataclasses.asdict(value) if dataclasses.is_dataclass(type(value)) else str(value)


def main() -> None:
    module = load("moothall_parent_pipe", Path(__file__).parents[1] / "parent_pipe.py")
    from_parent = module.ParentPipe()
    parent, lock = os.dup(1), threading.Lock()
    os.dup2(2, 1)  # the agent may print

    def tell(**line: object) -> None:
        with lock, open(parent, "w", encoding="utf-8", errors="replace", closefd=False) as pipe:
            print(json.dumps(line, default=plain, ensure_ascii=False), file=pipe)

    def end_with_parent() -> None:
        from_parent.wait_until_closed()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        tell(answer=carry_out(from_parent.orders, tell))
    except BaseException as error:
        traceback.print_exc()
        tell(error=f"{type(error).__name__}: {error}")
    os._exit(0)  # a framework's threads would keep it alive


def carry_out(order: dict[str, Any], tell: Any) -> object:
    path, name = Path(order["file"]), order["name"]
    sys.path[0] = str(path.parent)
    frameworks = load("moothall_frameworks", Path(__file__).with_name("frameworks") / "__init__.py")
    agent = getattr(load(f"{path.stem}_agent", path), name)
    adapter = frameworks.adapter_for(agent)
    if adapter is None and not callable(agent):
        raise TypeError(f"{name} is neither a known framework's agent nor a function of a text")
    if "text" not in order:
        return adapter.describe(agent) if adapter else (None, inspect.getdoc(agent))
    if adapter:
        task = frameworks.Task(
            order["text"],
            order["goal"],
            order["inputs"],
            spend=lambda *call: tell(spent=call),
            ended=lambda reason, text: tell(ended=[getattr(reason, "value", reason), text]),
        )
        return asyncio.run(adapter.run(agent, task))
    answer = agent(order["text"])
    return asyncio.run(answer) if inspect.iscoroutine(answer) else answer


if __name__ == "__main__":
    main()
