"""What every tool has in common. A tool offers a model one or more actions."""

import inspect
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, fields
from functools import partial
from typing import Any, ClassVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic_core import to_jsonable_python

from moothall.client.kit import Kit
from moothall.client.work import Work
from moothall.errors import SetupError
from moothall.protocol.content import Artifact, Completion
from moothall.reading.entries import options
from moothall.reading.problems import first_problem
from moothall.threads import call


class Action:
    """A typed function as a model sees it. A parameter of the type Work is not the model's."""

    def __init__(
        self, function: Callable[..., Any], *, idempotent: bool, name: str = "", more: str = ""
    ) -> None:
        """An `idempotent` action does no harm if it is taken twice."""
        own = name or getattr(function, "__name__", type(function).__name__)
        self.name = re.sub(r"[^\w-]", "_", own, flags=re.ASCII)[:64]
        self.description = f"{inspect.getdoc(function) or ''} {more}".strip()
        self.idempotent, self._function = idempotent, function
        try:
            self._wants_work, self._arguments = _parameters(function, self.name)
            self.schema = self._arguments.model_json_schema()
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            why = str(error).splitlines()[0]
            raise SetupError(f"{own} cannot be a tool ({why:.100}). Give it JSON types.") from None

    def bind(self, work: Work, arguments: object) -> Callable[..., Any]:
        """Raises a ValueError that says what is wrong with the arguments."""
        try:
            given = self._arguments.model_validate(arguments)
        except ValidationError as error:
            raise ValueError(first_problem(error).message) from None
        declared = self._arguments.model_fields
        named = {str(declared[field].alias): value for field, value in given}
        return partial(self._function, **named, **dict.fromkeys(self._wants_work, work))


def _parameters(function: Callable[..., Any], name: str) -> tuple[list[str], type[BaseModel]]:
    typed = function if inspect.isroutine(function) else type(function).__call__
    hints, wants_work, declared = get_type_hints(typed, include_extras=True), [], dict[str, Any]()
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if hints.get(parameter.name) is Work:
            wants_work.append(parameter.name)
        elif parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(f"{parameter.name} cannot be given by name")
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            default = ... if parameter.default is parameter.empty else parameter.default
            # By alias, since a model's own attributes may have the same names.
            field = Field(default, alias=parameter.name)
            declared[f"p{place}"] = (hints.get(parameter.name, Any), field)
    return wants_work, create_model(name, __config__=ConfigDict(extra="forbid"), **declared)


async def outcome_of(bound: Callable[..., Any]) -> Completion:
    match value := await call(bound):
        case Completion():
            return value
        case Artifact():
            return Completion(artifacts=(value,))
        case str():
            return Completion(value)
    return Completion(json.dumps(to_jsonable_python(value), ensure_ascii=False))


@options
class Tool:
    key: ClassVar[str]
    """Its name in a team file, where the value sets its first field of its own."""

    _: KW_ONLY
    approval: bool = False
    """Each use waits for the asker's yes."""

    def fingerprint(self) -> object:
        return [self.key, *(repr(getattr(self, field.name)) for field in fields(self))]

    async def prepare(self, kit: Kit) -> None:
        """Get ready, or raise a SetupError, before any room opens."""

    async def actions(self, work: Work) -> Sequence[Action]:
        raise NotImplementedError
