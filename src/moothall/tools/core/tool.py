"""What every tool has in common. A tool offers a model one or more actions."""

import builtins
import inspect
import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Annotated, Any, ClassVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic_core import to_jsonable_python

from moothall.config.fingerprints import non_default_settings
from moothall.config.options import Options
from moothall.config.problems import first_problem
from moothall.errors import SetupError
from moothall.formats.text import shorten
from moothall.protocol.values import JsonObject
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.tool_uses import Observation, Source
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.threads import call_user_function

_MOST_KEPT = 1_000_000
"""Characters of an outcome."""


class ToolError(ValueError):
    """A failure that is worded for the model."""


class Action:
    """A typed function as a model sees it. A parameter of the type Work is not the model's."""

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        idempotent: bool,
        name: str = "",
        more: str = "",
        holds: Sequence[Artifact] = (),
        afresh: bool = False,
        schema: JsonObject | None = None,
    ) -> None:
        """An `idempotent` action does no harm if it is taken twice.

        It `holds` those of the room's files that are read through it, and not in the prompt. If it
        starts `afresh`, the files of each use replace all earlier ones. With a `schema`, the
        function takes any arguments, and checks them itself.
        """
        own = name or getattr(_unbound(function), "__name__", type(function).__name__)
        self.name = re.sub(r"[^\w-]", "_", own, flags=re.ASCII)[:64]
        self.description = f"{inspect.getdoc(_unbound(function)) or ''} {more}".strip()
        self.idempotent, self.queried_files, self.replaces_files = idempotent, holds, afresh
        self._function, self._takes_any = function, schema is not None
        try:
            self._wants_work, self._arguments = _parameters(function, self.name)
            self.schema: dict[str, Any] = schema or self._arguments.model_json_schema()
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            why = str(error).splitlines()[0]
            raise SetupError(
                f"{own} cannot be a tool ({why:.100}). "
                "Give it JSON types, defined at the top of their module."
            ) from None

    @property
    def parameters(self) -> list[str]:
        return list(self.schema.get("properties", ()))

    def bind(self, work: Work, arguments: object) -> Callable[..., Any]:
        """Raises a ValueError that says what is wrong with the arguments."""
        if self._takes_any and isinstance(arguments, dict):
            return partial(self._function, **arguments)
        try:
            given = self._arguments.model_validate(arguments)
        except ValidationError as error:
            raise ValueError(first_problem(error).message) from None
        declared = self._arguments.model_fields
        named = {str(declared[field].alias): value for field, value in given}
        return partial(self._function, **named, **dict.fromkeys(self._wants_work, work))


def _parameters(function: Callable[..., Any], name: str) -> tuple[list[str], type[BaseModel]]:
    fixed = function.keywords if isinstance(function, partial) else {}  # not the model's to see
    wants_work, declared = [], dict[str, Any]()
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name in fixed or parameter.kind.name.startswith("VAR_"):
            continue
        type_, default = _type_of(parameter, _unbound(function)), parameter.default
        if type_ in (Work, Work | None):
            wants_work.append(parameter.name)
            continue
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(f"{parameter.name} cannot be given by name")
        # By alias, since a model's own attributes may have the same names.
        named = Annotated[type_, Field(alias=parameter.name)]  # type: ignore[valid-type]
        declared[f"p{place}"] = (named, ... if default is parameter.empty else default)
    return wants_work, create_model(name, __config__=ConfigDict(extra="forbid"), **declared)


def _type_of(parameter: inspect.Parameter, function: Callable[..., Any]) -> Any:
    """One at a time, so that a name which only the return type uses need not exist."""
    if parameter.annotation is parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"it": parameter.annotation})
    module = vars(inspect.getmodule(function) or builtins)
    names = getattr(inspect.unwrap(function), "__globals__", module)
    return get_type_hints(holder, names, include_extras=True)["it"]


def _unbound(function: Callable[..., Any]) -> Callable[..., Any]:
    return function.func if isinstance(function, partial) else function


async def call_and_observe(key: str, bound: Callable[..., Any]) -> Observation:
    """The tool has had its effect by now, so no value is an error."""
    value = await call_user_function(bound)
    items = value if isinstance(value, list | tuple) else [value]
    if sources := tuple(item for item in items if isinstance(item, Source)):
        remarks = "\n".join(str(item) for item in items if not isinstance(item, Source))
        kept = (Source(s.name, _kept(s.text, _MOST_KEPT // len(sources))) for s in sources)
        return Observation(key=key, text=_kept(remarks), sources=tuple(kept))
    match value:
        case Completion():
            data = "" if value.data is None else json.dumps(value.data, ensure_ascii=False)
            text = f"{value.text}\n{data}".strip()
            return Observation(key=key, text=_kept(text), artifacts=value.artifacts)
        case Artifact():
            return Observation(key=key, text="", artifacts=(value,))
        case str():
            return Observation(key=key, text=_kept(value))
    plain = to_jsonable_python(value, fallback=str, bytes_mode="base64")
    return Observation(key=key, text=_kept(json.dumps(plain, ensure_ascii=False)))


def failed_observation(key: str, why: str) -> Observation:
    return Observation(key=key, text=_kept(why), failed=True)


def _kept(text: str, most: int = _MOST_KEPT) -> str:
    return shorten(text, most).encode(errors="replace").decode()


class Tool(Options):
    key: ClassVar[str]
    """Its name in a team file, where the value sets its first field of its own."""

    sees_originals: ClassVar[bool] = True
    """Under `redact`, its arguments are restored. Not for one that could send or re-encode them."""
    syntax: ClassVar[str] = "txt"
    """That of its arguments, as a file's suffix. It says how an original is quoted in them."""
    approval: bool = False
    """Each use waits for the asker's yes."""

    @property
    def needs_originals(self) -> bool:
        """A tool that reads only the room's files does not, since those hold placeholders too."""
        return self.sees_originals

    def fingerprint(self) -> object:
        return [self.key, non_default_settings(self)]

    async def prepare(self, kit: RunResources) -> None:
        """Get ready, or raise a SetupError, before any room opens."""

    async def actions(self, work: Work) -> Sequence[Action]:
        raise NotImplementedError
