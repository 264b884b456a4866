"""Those who look at a room. Results, streams, downloads and exports all go through one of these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.strings import Rewriter
from moothall.protocol.work.board import TaskRecord
from moothall.protocol.work.content import Artifact
from moothall.rules.gate import visibility
from moothall.rules.state.room import Room

WITHHELD = "[withheld]"


class Reader:
    """An admin or an auditor, who sees everything. The subclasses see less."""

    def filter_event(self, event: Event) -> Event:
        return event

    def filter_task(self, record: TaskRecord) -> TaskRecord:
        return record

    def can_stream(self, member: str) -> bool:
        """Whether they may follow this member's drafts as they are written."""
        return True


OVERSEER = Reader()


@dataclass(frozen=True)
class OwnerReader(Reader):
    """The owner of some members, who sees what those see."""

    handles: frozenset[str]

    def filter_event(self, event: Event) -> Event:
        admitted = event.audience is None or not self.handles.isdisjoint(event.audience)
        return event if admitted else event.withheld()

    def can_stream(self, member: str) -> bool:
        return member in self.handles


@dataclass(frozen=True)
class AskerReader(Reader):
    """Gets an outline of each event that `visibility` keeps back, and so can follow the room."""

    state: Callable[[], Room]
    """The room as it stands by then, since one watch may outlast a change of policy."""

    def filter_event(self, event: Event) -> Event:
        outline = self._outline(event)
        return event if outline == event.fact else event.withheld(outline)

    def filter_task(self, record: TaskRecord) -> TaskRecord:
        room = self.state()
        unchecked = visibility.ever_had_policy_checks(room) and not visibility.asker_takes_part(
            room
        )
        return _Withholding().rewrite(record) if unchecked else record

    def can_stream(self, member: str) -> bool:
        room = self.state()
        secret = visibility.secret_checks(room.charter, room.asker)
        keeps_a_secret = any(check.validator == member for check in secret)
        return not (keeps_a_secret or visibility.must_pass_policy(room, member))

    def _outline(self, event: Event) -> facts.Fact | None:
        room, fact = self.state(), event.fact
        if isinstance(fact, facts.Opened | facts.Resumed) and fact.charter:
            secret = visibility.secret_checks(fact.charter, room.asker)
            if any(check.terms for check in secret):
                return fact.model_copy(update={"charter": fact.charter.without_secrets()})
        if fact and (
            visibility.reveals_secret_check(room, event)
            or visibility.has_unchecked_words(room, event)
        ):
            return _Withholding().rewrite(fact)
        return fact


class _Withholding(Rewriter):
    def rewrite_words(self, text: str) -> str:
        return text and WITHHELD

    def rewrite_data(self, value: Any) -> Any:
        return {} if isinstance(value, dict) else None

    def rewrite_item(self, item: Any) -> Sequence[Any]:
        return [] if isinstance(item, Artifact) else super().rewrite_item(item)
