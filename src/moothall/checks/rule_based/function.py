"""The `python` check: a function that the user wrote decides."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from pydantic import Field, ValidationInfo, field_validator

from moothall.checks.check import Check
from moothall.config.paths import base_folder
from moothall.config.source_digest import source_digest
from moothall.config.user_code import load_object
from moothall.protocol.team.cards import Card
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.moves.return_values import is_bool
from moothall.runtime.work import Draft, Work
from moothall.threads import call_user_function


class Python(Check):
    """Your function of a Draft returns true, or a passing Verdict."""

    key: ClassVar[str] = "python"
    function: Callable[[Draft], Any] = Field(kw_only=False)
    """`FILE.py:NAME`, or in Python the function itself."""

    @field_validator("function", mode="before")
    @classmethod
    def _load_function(cls, function: Any, info: ValidationInfo) -> Any:
        return load_object(function, base_folder(info)) if isinstance(function, str) else function

    @property
    def label(self) -> str:
        own = getattr(self.function, "__name__", "")
        return self.name or (own if own.isidentifier() else self.key)

    @property
    def card(self) -> Card:
        about = inspect.cleandoc(self.function.__doc__ or "")
        return super().card.model_copy(update={"description": about})

    def fingerprint(self) -> object:
        return [self.label, self.hidden, self.scope, source_digest(self.function)]

    async def examine(self, draft: Draft, work: Work) -> Verdict | bool:
        value = await call_user_function(self.function, draft)
        if isinstance(value, Verdict):
            return value
        if is_bool(value):
            return bool(value)
        returned = type(value).__name__
        return Verdict("inconclusive", f"It returned a {returned}. Return a bool or a Verdict.")
