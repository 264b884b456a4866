"""What every check has in common. To the hub, a check is one more agent."""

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
    key: ClassVar[str]
    """Its name in a team file, where the value sets its first field of its own."""
    kind: ClassVar[EvidenceKind] = "rule"

    name: str | None = None
    """In verdicts and receipts. By default, its kind."""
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
        return self.name or self.key

    @property
    def card(self) -> Card:
        """For a check that joins a hub as a validator."""
        about = inspect.cleandoc(type(self).__doc__ or "")
        handle = handle_for(self.label)
        return Card(
            handle=handle,
            name=self.label,
            description=about,
            kind="validator",
            evidence_kind=self.kind,
        )

    def terms(self) -> Terms:
        """The check, described for the validator that `by` names."""
        raise SetupError(f"A {self.key} check runs only here. Remove `by`, or join it to the hub.")

    def fingerprint(self) -> object:
        """JSON that changes when what is checked changes."""
        return [self.key, non_default_settings(self)]

    @property
    def sees_originals(self) -> bool:
        """Whether it examines a draft with what `redact` replaced put back. No model may."""
        return self.kind in ("rule", "executed")

    @property
    def reads(self) -> str | None:
        """The input that it works from. Where an optional one is left out, so is the check."""
        return None

    def validate_inputs(self, inputs: Mapping[str, str]) -> None:
        """Raise a SetupError, before the room opens, if it cannot work with these inputs."""

    async def prepare(self, kit: RunResources) -> None:
        """Get ready, or raise a SetupError, before any room opens."""

    async def perform(self, work: Work) -> object:
        assert work.draft is not None
        return await self.examine(work.draft, work)

    async def examine(self, draft: Draft, work: Work) -> Verdict | bool:
        raise NotImplementedError
