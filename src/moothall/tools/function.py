"""The user's own function as a tool."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar

from pydantic import ValidationInfo, field_validator

from moothall.client.work import Work
from moothall.reading.entries import options
from moothall.reading.paths import folder_of
from moothall.reading.sources import source_digest
from moothall.reading.symbols import load_symbol
from moothall.tools.tool import Action, Tool


@options
class Function(Tool):
    """Your typed function. Its docstring tells the model what it is for."""

    key: ClassVar[str] = "function"
    function: Callable[..., Any]
    """`FILE.py:NAME`, or in Python the function itself."""
    _: KW_ONLY
    name: str = ""
    """In place of its own."""
    idempotent: bool = False
    """After a crash in mid-call it is simply called again. Otherwise the asker decides."""

    @field_validator("function", mode="before")
    @classmethod
    def _loaded(cls, function: Any, info: ValidationInfo) -> Any:
        return load_symbol(function, folder_of(info)) if isinstance(function, str) else function

    def __post_init__(self) -> None:
        self._action()  # so that a function that cannot be described is refused at once

    def fingerprint(self) -> object:
        return [self.name, self.approval, self.idempotent, source_digest(self.function)]

    async def actions(self, work: Work) -> Sequence[Action]:
        return [self._action()]

    def _action(self) -> Action:
        return Action(self.function, idempotent=self.idempotent, name=self.name)
