"""The `agent` check: another agent, named by the user, gives the verdict."""

from typing import Any, ClassVar

from pydantic import Field

from moothall.checks.check import Check
from moothall.config.source_digest import source_digest
from moothall.protocol.work.verdicts import EvidenceKind


class Agent(Check):
    """That agent accepts the draft."""

    key: ClassVar[str] = "agent"
    kind: ClassVar[EvidenceKind] = "judged"
    validator: Any = Field(kw_only=False)
    """A member's name, or `{hub: HANDLE}`. In Python, also any agent."""

    def fingerprint(self) -> object:
        if isinstance(self.validator, str | dict):
            identity: object = self.validator
        elif hasattr(self.validator, "fingerprint"):
            identity = self.validator.fingerprint()
        else:
            identity = source_digest(self.validator)
        return [self.key, self.name, self.hidden, self.scope, identity]
