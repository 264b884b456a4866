"""Filter a room's events for whoever reads them: an overseer, the asker, or a member's owner.

Results, streams, downloads, exports and the console's view all go through one of these readers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from moothall.protocol.log import facts
from moothall.protocol.log.events import Audience, Event
from moothall.protocol.strings import Rewriter
from moothall.protocol.work.board import TaskRecord
from moothall.protocol.work.content import Artifact
from moothall.rules.gate import visibility
from moothall.rules.state.room import Room

WITHHELD = "[withheld]"


class Reader:
    """An admin or an auditor, who sees everything. The subclasses see less."""

    def is_in(self, audience: Audience) -> bool:
        """Whether the reader may know of what is meant for these members, or for none if empty."""
        return True

    def filter_event(self, event: Event) -> Event:
        """Return the event, with its body withheld if it is not for this reader."""
        return event

    def filter_task(self, record: TaskRecord) -> TaskRecord:
        """Return the record, with its words withheld if they are not for this reader."""
        return record

    def can_stream(self, member: str) -> bool:
        """Whether the reader may follow this member's drafts as they are written."""
        return True


OVERSEER = Reader()


@dataclass(frozen=True)
class OwnerReader(Reader):
    """The owner of some members, who sees what those members see."""

    handles: frozenset[str]

    def is_in(self, audience: Audience) -> bool:
        return audience is None or not self.handles.isdisjoint(audience)

    def filter_event(self, event: Event) -> Event:
        return event if self.is_in(event.audience) else event.withheld()

    def can_stream(self, member: str) -> bool:
        return member in self.handles


@dataclass(frozen=True)
class AskerReader(Reader):
    """The room's asker, who sees all but the words that `gate/visibility.py` keeps back.

    An event with such words comes as an outline, so that the asker can still follow the room.
    """

    state: Callable[[], Room]
    """Returns the room's current state, since one watch may outlast a change of policy."""

    def filter_event(self, event: Event) -> Event:
        outline = self._outline(event)
        return event if outline == event.fact else event.withheld(outline)

    def filter_task(self, record: TaskRecord) -> TaskRecord:
        room = self.state()
        if visibility.ever_had_policy_checks(room) and not visibility.asker_takes_part(room):
            return _Withholder().rewrite(record)
        return record

    def can_stream(self, member: str) -> bool:
        room = self.state()
        if visibility.runs_secret_check(room, member):
            return False
        return not visibility.must_pass_policy(room, member)

    def _outline(self, event: Event) -> facts.Fact | None:
        """Return the event's fact, without whatever the asker may not read."""
        room = self.state()
        fact = event.fact
        if fact is None:
            return None
        if isinstance(fact, facts.Opened | facts.Resumed) and fact.charter:
            secret = visibility.secret_checks(fact.charter, room.asker)
            if any(check.terms for check in secret):
                return fact.model_copy(update={"charter": fact.charter.without_secrets()})
        is_secret = visibility.reveals_secret_check(room, event)
        if is_secret or visibility.has_unchecked_words(room, event):
            return _Withholder().rewrite(fact)
        return fact


class _Withholder(Rewriter):
    """Keeps a value's identifiers and numbers, and removes its words, data and files."""

    def rewrite_words(self, text: str) -> str:
        return WITHHELD if text else ""

    def rewrite_data(self, value: Any) -> Any:
        return {} if isinstance(value, dict) else None

    def rewrite_item(self, item: Any) -> Sequence[Any]:
        return [] if isinstance(item, Artifact) else super().rewrite_item(item)
