"""The public surface, as lines of `what: words`. Run it to add what is new to surface.txt.

A word is something on offer, and can only be added. One that begins with `!` is demanded of the
caller, and can only go. `2=name` is a position, and `name=value` a default.
"""

import asyncio
import inspect
import json
import runpy
import sys
import tempfile
from pathlib import Path

from pydantic.dataclasses import is_pydantic_dataclass, rebuild_dataclass

import moothall
from moothall import checks, evidence, testing, tools
from moothall.client.state import State
from moothall.evals.scorers import SCORERS
from moothall.hub.hub import open_hub
from moothall.protocol.limits import HubLimits
from moothall.protocol.policy import Policy
from moothall.server.app import application
from moothall.settings import Settings
from moothall.teams.catalogue import templates
from moothall.teams.runs import RunOptions
from moothall.teams.stream import Stream
from moothall.tools.toolbox import Used

FILE = Path(__file__).with_name("surface.txt")
REFERENCES = runpy.run_path(Path(__file__).parents[2] / "docs/reference/generate.py")

INTERNAL = {
    "Agent": "bids card fingerprint models perform prepare take_turn",
    "Artifact": "holding is_media",
    "Assign": "pairs text type",
    "Case": "digest named_in_errors options plural with_goal checked changed",
    "Completion": "blank digest type",
    "Conclude": "completion type",
    "EvalReport": "of shortfalls title",
    "Event": "content fact intact of",
    "Mind": "model",
    "Result": "awaits_others",
    "Team": "card fingerprint of perform prepare",
    "Used": "whole",
    "Work": "author_role brief line meter summary unshown",
}
"""The members that a public class has for Moothall's own use."""
UNNAMED = ("self", "type")
NEVER_CALLED = ("Artifact", "EvalReport", "Event", "Mind", "MoothallError", "Result", "Work")


def python():
    for module in (moothall, checks, tools, evidence, testing):
        yield module.__name__, module.__all__
        for name in module.__all__:
            what, value = f"{module.__name__}.{name}", getattr(module, name)
            if callable(value) and name not in NEVER_CALLED:
                yield f"{what}()", signature(value)
            if inspect.isclass(value) and module is moothall:
                yield from members(what, value)
    for kind in (State, Stream, Used):
        yield from members(kind.__name__, kind)


def members(what, kind):
    own = [vars(base) for base in kind.__mro__ if base.__module__.startswith("moothall")]
    names = {name for each in own for name in (*each, *each.get("__annotations__", ()))}
    hidden = {*INTERNAL.get(kind.__name__, "type").split(), "model_config", "model_post_init"}
    yield what, (public := sorted(n for n in names - hidden if not n.startswith("_")))
    for name in public:
        if inspect.isroutine(method := getattr(kind, name, None)):
            yield f"{what}.{name}()", signature(method)


def signature(function):
    if is_pydantic_dataclass(function):  # it has no signature before its first use
        rebuild_dataclass(function)
    elif hasattr(function, "model_rebuild"):
        function.model_rebuild()
    given = [p for p in inspect.signature(function).parameters.values() if p.name not in UNNAMED]
    yield "async" if inspect.iscoroutinefunction(function) else "sync"
    for place, each in enumerate(given, 1):
        if each.kind is each.VAR_KEYWORD:
            yield from RunOptions.__annotations__ if each.name == "options" else ["**"]
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{place}={each.name}"
        yield from named(each.name, each.default, required=each.default is each.empty)


def named(name, default=None, *, required=False):
    is_plain = isinstance(default, str | int | float) and default != "" and not required
    yield f"{name}={json.dumps(default).replace(' ', '_')}" if is_plain else name
    yield from [f"!{name}"] * required


def command_line():
    for path, command in REFERENCES["commands"]():
        words = []
        for place, each in enumerate(command.params, 1):
            is_flag = each.param_type_name == "option"
            for name in [*each.opts, *each.secondary_opts] if is_flag else [str(place)]:
                words += named(name, each.default or None, required=each.required)
        yield f"$ {path}", words
    yield "settings", [f"MOOTHALL_{name.upper()}" for name in Settings.model_fields]
    yield "templates", templates()
    yield "scorers", list(SCORERS)
    yield "hub limits", list(HubLimits.model_fields)


async def served():
    with tempfile.TemporaryDirectory() as home:
        async with open_hub(Settings(home=home, db=None)) as hub:
            return application(hub, lambda: True)


def routes():
    app = asyncio.run(served())
    document = app.openapi()
    yield "routes", [route.path for route in app.routes if hasattr(route, "path")]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            given = operation.get("parameters", ())
            words = [w for p in given for w in named(p["name"], required=p["required"])]
            yield f"{method.upper()} {path}", words
    sent = REFERENCES["protocol_schema"]()["$defs"]
    yield from definitions("link", sent)
    bodies = document["components"]["schemas"]
    yield from definitions("http", {k: v for k, v in bodies.items() if k.split("-")[0] not in sent})


def files():
    yield from definitions("team file", REFERENCES["team_schema"]()["definitions"])
    policy = Policy.model_json_schema()
    yield from definitions("policy", {"Policy": policy, **policy["$defs"]})


def definitions(where, schemas):
    for name, schema in schemas.items():
        words = []
        for key, value in schema.get("properties", {}).items():
            words += named(key, value.get("default"), required=key in schema.get("required", ()))
            words += (f"{key}:{choice}" for choice in value.get("enum", ()))
        if words:
            yield f"{where} {name}", words


def offered():
    parts = (python, command_line, routes, files)
    return {what: list(words) for part in parts for what, words in part()}


def recorded():
    lines = (line.partition(": ") for line in FILE.read_text("utf-8").splitlines())
    return {what.removesuffix(":"): words.split() for what, _, words in lines}


def breaks(before, now):
    """What a program that was written against `before` would trip over."""
    for what, words in before.items():
        if what not in now:
            yield f"{what} is gone"
            continue
        yield from (f"{what} has lost {w}" for w in words if w not in now[what] and w[0] != "!")
        yield from (f"{what} now needs {w}" for w in now[what] if w not in words and w[0] == "!")


if __name__ == "__main__":
    now = offered()
    if FILE.exists() and (found := list(breaks(recorded(), now))):
        sys.exit("\n".join(["This would break released programs:", *found]))
    FILE.write_text("".join(f"{' '.join([f'{k}:', *v])}\n" for k, v in now.items()), "utf-8")
