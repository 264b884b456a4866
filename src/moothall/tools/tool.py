"""A typed function, described for a model."""

import inspect
import json
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from moothall.client.work import Work
from moothall.protocol.values import JsonObject
from moothall.reading.problems import first_problem


class Tool:
    """The function takes the Work first. Its other parameters are the model's to fill."""

    def __init__(self, function: Callable[..., Awaitable[object]]) -> None:
        self._function = function
        self.name, self.description = function.__name__, inspect.getdoc(function) or ""

    @cached_property
    def schema(self) -> JsonObject:
        return self._arguments.model_json_schema()

    async def use(self, work: Work, arguments: object) -> str:
        """What the model is shown: the outcome as JSON, or what was wrong with its arguments."""
        try:
            given = self._arguments.model_validate(arguments)
        except ValidationError as error:
            return f"Error: {first_problem(error).message}"
        return json.dumps(await self._function(work, **dict(given)), ensure_ascii=False)

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self._function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
