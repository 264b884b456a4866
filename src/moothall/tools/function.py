"""The `function` tool: offer a model a user's own typed function."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from moothall.config.paths import base_folder
from moothall.config.source_digest import source_digest
from moothall.config.user_code import load_object
from moothall.runtime.work import Work
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool


class Function(Tool):
    """Your typed function. Its docstring tells the model what it is for."""

    key: ClassVar[str] = "function"
    function: Callable[..., Any] = Field(kw_only=False)
    """`FILE.py:NAME`, or in Python the function itself."""
    name: str = ""
    """The name that the model sees, in place of the function's own."""
    idempotent: bool = False
    """After a crash in mid-call it is simply called again. Otherwise the asker decides."""
    exclusive: bool = False
    """It runs alone and in order. Otherwise it runs at once with the other calls of its reply."""

    @field_validator("function", mode="before")
    @classmethod
    def _load_function(cls, function: Any, info: ValidationInfo) -> Any:
        return load_object(function, base_folder(info)) if isinstance(function, str) else function

    @model_validator(mode="after")
    def _require_describable(self) -> Self:
        self._build_action()  # it raises if the function's types have no JSON Schema
        return self

    def fingerprint(self) -> object:
        return [self.name, self.approval, self.idempotent, source_digest(self.function)]

    async def actions(self, work: Work) -> Sequence[Action]:
        action = self._build_action()
        if work.workspace and action.takes_work:  # it may edit the working copy
            action.exclusive = True
        return [action]

    def _build_action(self) -> Action:
        return Action(
            self.function, idempotent=self.idempotent, name=self.name, exclusive=self.exclusive
        )
