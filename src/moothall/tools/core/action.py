"""`Action`: describe a typed function to a model, and validate the arguments that it gives."""

import builtins
import inspect
import re
from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from moothall.config.problems import first_problem
from moothall.errors import SetupError
from moothall.protocol.values import JsonObject
from moothall.protocol.work.content import Artifact
from moothall.runtime.work import Work


class Action:
    """A function that a model can call. The model sees its name, docstring and parameters.

    A parameter of the type Work gets the work, and is hidden from the model. So are the keywords
    that a `partial` has fixed.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        idempotent: bool,
        name: str = "",
        details: str = "",
        queried_files: Sequence[Artifact] = (),
        replaces_files: bool = False,
        exclusive: bool = False,
        reads_only: bool = False,
        schema: JsonObject | None = None,
    ) -> None:
        """`details` follow the docstring. With a `schema`, the function checks its arguments."""
        name = name or getattr(_unwrap_partial(function), "__name__", type(function).__name__)
        self.name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:64]
        self.description = f"{inspect.getdoc(_unwrap_partial(function)) or ''} {details}".strip()
        self.idempotent = idempotent
        """Whether it does no harm to take the action twice."""
        self.queried_files = queried_files
        """The room's files that the model reads through this action, and not in its prompt."""
        self.replaces_files = replaces_files
        """Whether the files that one use makes replace all that earlier uses made."""
        self.exclusive = exclusive
        """Whether it runs alone: after the earlier calls of its reply, and before the later."""
        self.reads_only = reads_only
        """Whether it changes nothing, so that the working copy needs no checkpoint after it."""
        self._function = function
        self._checks_own_arguments = schema is not None
        try:
            self._work_parameters, self._arguments_model = _read_signature(function, self.name)
            self.schema: dict[str, Any] = schema or self._arguments_model.model_json_schema()
        except (PydanticUserError, NameError, TypeError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise SetupError(
                f"{name} cannot be a tool ({cause:.100}). "
                "Give it JSON types, defined at the top of their module."
            ) from None

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters that the model sees."""
        return list(self.schema.get("properties", ()))

    @property
    def takes_work(self) -> bool:
        return bool(self._work_parameters)

    def bind(self, work: Work, arguments: object) -> Callable[..., Any]:
        """Return the function with its arguments, or raise a ValueError that says what is wrong."""
        if self._checks_own_arguments and isinstance(arguments, dict):
            return partial(self._function, **arguments)
        try:
            validated = self._arguments_model.model_validate(arguments)
        except ValidationError as error:
            raise ValueError(first_problem(error).message) from None
        fields = self._arguments_model.model_fields
        by_name = {str(fields[field].alias): value for field, value in validated}
        return partial(self._function, **by_name, **dict.fromkeys(self._work_parameters, work))


def _read_signature(function: Callable[..., Any], name: str) -> tuple[list[str], type[BaseModel]]:
    """Return the names of the parameters that take the Work, and a pydantic model of the rest."""
    fixed = function.keywords if isinstance(function, partial) else {}
    work_parameters = []
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(inspect.signature(function).parameters.values()):
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.name in fixed or is_variadic:
            continue
        annotation = _resolve_annotation(parameter, _unwrap_partial(function))
        if annotation in (Work, Work | None):
            work_parameters.append(parameter.name)
            continue
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(f"{parameter.name} cannot be given by name")
        # The name is only an alias, since it may clash with one of BaseModel's attributes.
        aliased = Annotated[annotation, Field(alias=parameter.name)]  # type: ignore[valid-type]
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[f"p{index}"] = (aliased, default)
    return work_parameters, create_model(name, __config__=ConfigDict(extra="forbid"), **fields)


def _resolve_annotation(parameter: inspect.Parameter, function: Callable[..., Any]) -> Any:
    """Resolve one annotation alone, since the return type may use a name that is not defined."""
    if parameter.annotation is parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"parameter": parameter.annotation})
    module_names = vars(inspect.getmodule(function) or builtins)
    names = getattr(inspect.unwrap(function), "__globals__", module_names)
    return get_type_hints(holder, names, include_extras=True)["parameter"]


def _unwrap_partial(function: Callable[..., Any]) -> Callable[..., Any]:
    return function.func if isinstance(function, partial) else function
