"""The team file's JSON Schema, made from the classes that read it.

It knows every key and its type, but not how keys fit together, so a file can pass it and still be
refused. Pydantic's own schemas describe a value after it is read, and a file is freer than that.
"""

import inspect
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import TypeAdapter
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from moothall.adapters.guest import Introduction
from moothall.agents.strategies import STRATEGIES, read_strategy
from moothall.checks.registry import CHECKS, read_check
from moothall.privacy.kinds import STOCK_KINDS, read_kinds
from moothall.protocol.docstrings import field_docstrings
from moothall.protocol.values import listed
from moothall.reading.entries import main_field
from moothall.teams.members import Human, Modelled, OnHub, read_members
from moothall.teams.spec import TeamSpec
from moothall.tools.mcp import EDITORS_OWN, Server, read_servers
from moothall.tools.registry import TOOLS, read_tool

Schema = dict[str, Any]

_TEXT: Schema = {"type": ["string", "number"]}
_SYMBOL: Schema = {"type": "string", "pattern": r"\.py:\w+$", "title": "FILE.py:NAME"}


def team_schema() -> Schema:
    (maker := _Maker()).shape(TeamSpec)
    maker.definitions["TeamSpec"]["required"] = ["agents"]  # its name may be the file's
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A Moothall team file",
        "allOf": [_reference("TeamSpec")],
        "definitions": maker.definitions,
    }


class _Maker:
    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}
        self._by_reader: dict[object, Callable[[], Schema]] = {
            read_members: lambda: _by_name(self._define("agent", self._agent)),
            read_check: lambda: self._entry("check", CHECKS),
            read_tool: lambda: self._entry("tool", TOOLS, _SYMBOL),
            read_strategy: lambda: self._entry("strategy", STRATEGIES, _SYMBOL),
            read_servers: self._servers,
            read_kinds: _redactions,
        }

    def shape(self, annotation: Any) -> Schema:
        kind, *notes = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
        for note in notes:
            if (reader := getattr(note, "func", None)) is listed:
                return _one_or_more(self.shape(get_args(kind)[0]))
            if reader in self._by_reader:
                return self._by_reader[reader]()
            if getattr(note, "json_schema_input_type", PydanticUndefined) is not PydanticUndefined:
                return self.shape(note.json_schema_input_type)
        origin, parts = get_origin(kind), get_args(kind)
        if hasattr(kind, "__pydantic_fields__"):
            return self._define(kind.__name__, lambda: self._options(kind))
        if origin in (Union, UnionType):
            return _any_of(*(self.shape(part) for part in parts if part is not NoneType))
        if origin is tuple:
            return {"type": "array", "items": self.shape(parts[0])}
        if origin is dict:
            return _by_name(self.shape(parts[1]))
        if origin is Callable:
            return _SYMBOL
        plain = TypeAdapter(annotation).json_schema()
        return plain | _TEXT if plain.get("type") == "string" and "enum" not in plain else plain

    def _define(self, name: str, make: Callable[[], Schema]) -> Schema:
        if name not in self.definitions:
            self.definitions[name] = {}  # it may refer to itself
            self.definitions[name] = make()
        return _reference(name)

    def _options(self, kind: Any) -> Schema:
        fields: Mapping[str, FieldInfo] = kind.__pydantic_fields__
        told, keys = field_docstrings(kind), {}
        for name, field in fields.items():
            keys[name] = _about(told[name], self.shape(field.rebuild_annotation()))
            keys[name] |= extra if isinstance(extra := field.json_schema_extra, dict) else {}
            if isinstance(field.default, str | int | float) and field.default != "":
                keys[name]["default"] = field.default
        required = [name for name, field in fields.items() if field.is_required()]
        return _mapping(inspect.cleandoc(kind.__doc__ or ""), keys, *required)

    def _entry(self, noun: str, kinds: Mapping[str, Any], *others: Schema) -> Schema:
        def make() -> Schema:
            bare = [key for key, kind in kinds.items() if "required" not in self._options(kind)]
            forms = [self._kind(noun, key, kind) for key, kind in kinds.items()]
            return _any_of({"enum": bare}, *others, *forms)

        return self._define(noun, make)

    def _kind(self, noun: str, key: str, kind: Any) -> Schema:
        """Its options stand beside its key, or under it together with its value."""
        under, main = self._options(kind), main_field(kind)
        options = dict(under["properties"])
        value = options.pop(main) if main else {"const": True}
        written = _about(under["description"], _any_of(value, under, {"type": "null"}))
        whole = _mapping(under["description"], {key: written, **options}, key)
        return self._define(f"{noun}-{key}", whole.copy)

    def _agent(self) -> Schema:
        modelled, guest = self._options(Modelled), self._options(Introduction)["properties"]
        modelled["properties"] |= {
            "mcpServers": _about("As for the tool of that name.", self._servers()),
            "profiles": _about("A table with a member in each row. The other keys apply to all."),
        }
        python = {
            "python": _about("A function, an Agent, a Team or another framework's agent.", _SYMBOL),
            "interpreter": _about("Another Python to run it under, or that one's folder."),
        }
        line = _about("A line for the shell, or a list of words.", _one_or_more(_TEXT))
        a2a = {"a2a": _about("Its address."), "token_env": _about("The variable with its token.")}
        team = {"team": _about("A team file, or a template's name.")}
        forms = {
            "model": modelled,
            "python": _mapping("Only another framework's takes options.", python | guest, "python"),
            "command": _mapping("A program.", {"command": line} | guest, "command"),
            "a2a": _mapping("A remote A2A agent.", a2a | guest, "a2a"),
            "hub": self._options(OnHub),
            "human": self._options(Human),
            "team": _mapping("A sub-team, which may also be written out in place.", team, "team"),
        }
        named = [self._define(f"agent-{name}", form.copy) for name, form in forms.items()]
        return _any_of(_TEXT, {"type": "null"}, *named, _reference("TeamSpec"))

    def _servers(self) -> Schema:
        ignored = {"patternProperties": {f"^({'|'.join(EDITORS_OWN)}|transport)$": True}}
        server = self._define("Server", lambda: self._options(Server) | ignored)
        return _any_of(_TEXT, _by_name(server))


def _redactions() -> Schema:
    stock = {"enum": list(STOCK_KINDS)}
    of_country = {"type": "string", "pattern": "^phone:..$", "title": "phone:COUNTRY"}
    return _any_of({"type": "boolean"}, _one_or_more(_any_of(stock, of_country, _by_name(_TEXT))))


def _mapping(about: str, keys: Schema, *required: str) -> Schema:
    closed = {"type": "object", "properties": keys, "additionalProperties": False}
    return _about(about, closed | ({"required": list(required)} if required else {}))


def _about(text: str, schema: Schema = _TEXT) -> Schema:
    schema = {"allOf": [schema]} if "$ref" in schema else schema  # draft 7 ignores its siblings
    return {**schema, "description": " ".join(text.split())}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _by_name(schema: Schema) -> Schema:
    return {"type": "object", "additionalProperties": schema}


def _any_of(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)} if schemas[1:] else schemas[0]


def _one_or_more(schema: Schema) -> Schema:
    return _any_of(schema, {"type": "array", "items": schema})
