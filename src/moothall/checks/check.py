"""Define `Check`, the class that every check derives from. To the hub, a check is an agent."""

import inspect
from collections.abc import Mapping
from typing import ClassVar

from moothall.config.fingerprints import non_default_settings
from moothall.config.options import Options
from moothall.errors import SetupError
from moothall.protocol.team.cards import Card, handle_for
from moothall.protocol.team.charter import CheckScope
from moothall.protocol.work.terms import Terms
from moothall.protocol.work.verdicts import EvidenceKind, Verdict
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work


class Check(Options):
    """The options that all checks have. A subclass sets `key`, and implements `examine`."""

    key: ClassVar[str]
    """The check's name in a team file, where the value after it sets the check's main option."""
    kind: ClassVar[EvidenceKind] = "rule"
    """The kind of evidence that a pass is, as the receipt shows it."""

    name: str | None = None
    """The check's name in verdicts and receipts. By default, its key, such as `regex`."""
    hidden: bool = False
    """The author learns that this check rejected a draft, and nothing more."""
    scope: CheckScope = "answers"
    """With `messages`, it also holds back all that agents say. With `tasks`, it checks only the
    tasks that name it."""
    by: str | None = None
    """A validator on the hub, such as its stock `validator`, to run this check in our place. Only
    for contains, regex, max_words, json_schema, python_tests, command, judge and safe."""

    @property
    def label(self) -> str:
        """The name that verdicts and receipts show."""
        return self.name or self.key

    @property
    def card(self) -> Card:
        """The card with which the check joins a hub as a validator."""
        return Card(
            handle=handle_for(self.label),
            name=self.label,
            description=inspect.cleandoc(type(self).__doc__ or ""),
            kind="validator",
            evidence_kind=self.kind,
        )

    def terms(self) -> Terms:
        """Describe the check for the validator that `by` names, or raise SetupError."""
        raise SetupError(f"A {self.key} check runs only here. Remove `by`, or join it to the hub.")

    def fingerprint(self) -> object:
        """Return JSON that changes whenever what is checked changes."""
        return [self.key, non_default_settings(self)]

    @property
    def sees_originals(self) -> bool:
        """Whether the check sees the values that `redact` replaced. No model may see them."""
        return self.kind in ("rule", "executed")

    @property
    def reads(self) -> str | None:
        """The name of the input that the check needs. Without that input, the check is left out."""
        return None

    def validate_inputs(self, inputs: Mapping[str, str]) -> None:
        """Raise SetupError, before the room opens, if the check cannot work with these inputs."""

    async def prepare(self, resources: RunResources) -> None:
        """Load what the check needs, or raise SetupError, before any room opens."""

    async def perform(self, work: Work) -> object:
        assert work.draft is not None
        return await self.examine(work.draft, work)

    async def examine(self, draft: Draft, work: Work) -> Verdict | bool:
        """Return the verdict on a draft. Every check implements this."""
        raise NotImplementedError
