"""List what the user docs promise, as lines of `what: words`. Run this to update surface.txt.

A word is a name that users can rely on, so words can only be added. A word that begins with `!` is
required of the caller, and can only be removed. `2=name` is a position, and `name=value` a default.
"""

import asyncio
import inspect
import json
import sys
import tempfile
from functools import reduce
from operator import getitem
from pathlib import Path

from moothall.config.environment import Settings
from moothall.evals.scoring.scorers import SCORERS
from moothall.hub.hub import open_hub
from moothall.protocol.limits import HubLimits
from moothall.protocol.log.facts import FACTS
from moothall.protocol.team.policy import Policy
from moothall.server.app import create_api
from moothall.teams.catalogue import list_templates
from moothall.teams.spec.json_schema import team_schema
from references import cli, protocol, python_api, team_file

FILE = Path(__file__).with_name("surface.txt")


def python():
    for path, value, members in python_api.public_objects():
        if members or not python_api.is_called(path):
            yield path, sorted(members)
        if python_api.is_called(path):
            yield f"{path}()", signature(value)
        for name in members:
            if inspect.isroutine(method := getattr(value, name, None)):
                yield f"{path}.{name}()", signature(method)


def signature(function):
    yield "async" if inspect.iscoroutinefunction(function) else "sync"
    for place, each in enumerate(python_api.parameters_of(function), 1):
        if each.kind is each.VAR_KEYWORD:
            yield "**"
            continue
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{place}={each.name}"
        yield from named(each.name, each.default, required=each.default is each.empty)


def named(name, default=None, *, required=False):
    is_plain = isinstance(default, str | int | float) and default != "" and not required
    yield f"{name}={json.dumps(default).replace(' ', '_')}" if is_plain else name
    yield from [f"!{name}"] * required


def command_line():
    for path, command in cli.commands():
        words = []
        for place, each in enumerate(command.params, 1):
            is_flag = each.param_type_name == "option"
            for name in [*each.opts, *each.secondary_opts] if is_flag else [str(place)]:
                words += named(name, each.default or None, required=each.required)
        yield f"$ {path}", words
    yield "settings", [f"MOOTHALL_{name.upper()}" for name in Settings.model_fields]
    yield "templates", list_templates()
    yield "scorers", list(SCORERS)
    yield "hub limits", list(HubLimits.model_fields)


async def served():
    with tempfile.TemporaryDirectory() as home:
        async with open_hub(Settings(home=home, db=None)) as hub:
            return create_api(hub, lambda: True)


def routes():
    app = asyncio.run(served())
    document = app.openapi()
    yield "routes", [route.path for route in app.routes if hasattr(route, "path")]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            given = operation.get("parameters", ())
            words = [w for p in given for w in named(p["name"], required=p["required"])]
            for body in operation.get("requestBody", {}).get("content", {}).values():
                words += keys(body["schema"], document)
            yield f"{method.upper()} {path}", words


def messages():
    """Messages and events go by the names that they are sent under. Classes' names are free."""
    document = protocol.schema()
    for direction in ("ToHub", "FromHub"):
        for name, reference in document["$defs"][direction]["discriminator"]["mapping"].items():
            yield f"{direction} {name}", keys({"$ref": reference}, document)
    for name, fact in FACTS.items():
        yield f"event {name}", keys(document["$defs"][fact.__name__], document)


def files():
    schema = team_schema()
    definitions = {"TeamSpec": schema, **schema["definitions"]}
    for name, title in team_file.SECTIONS.items():
        for key, kind in team_file.KINDS.get(name, {}).items():
            options = {"properties": team_file.options(kind, definitions)}
            yield f"team file {title} {key}", keys(options, schema)
        if name not in team_file.KINDS:
            yield f"team file {title}", keys(definitions[name], schema)
    policy = Policy.model_json_schema()
    yield "policy", keys(policy, policy)


def keys(schema, document):
    """Yield the keys of an object's schema, with their defaults and choices."""
    while "$ref" in schema or "anyOf" in schema:
        if "anyOf" in schema:
            schema = schema["anyOf"][0]
        else:
            schema = reduce(getitem, schema["$ref"].split("/")[1:], document)
    for key, value in schema.get("properties", {}).items():
        yield from named(key, value.get("default"), required=key in schema.get("required", ()))
        yield from (f"{key}:{choice}" for choice in value.get("enum", ()))


def offered():
    parts = (python, command_line, routes, messages, files)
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
