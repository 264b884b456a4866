"""Find where other logs have copied a room's words, and work out what is left once it is erased.

What is left is an outline: the same fact without those words. It takes the place of the event's
body, so the log still folds and its chain still verifies.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from moothall.protocol.log import facts, oversight, saved_teams, studies
from moothall.protocol.log.events import Event
from moothall.protocol.log.facts import Fact
from moothall.protocol.values import digest_of, json_text
from moothall.protocol.work.tool_uses import ToolIntent
from moothall.rules.state.team import key_digest
from moothall.rules.views.briefing import messages_in

ERASED = "[erased]"
MEMORY_PREAMBLE = "You remember this, which may or may not apply."
"""Begins the thought that holds an agent's memories."""

KINDS_WITH_SOURCES = frozenset(
    {"recalled", "branched", "thought", "stored", "alerted", "assessed", "planned", "casesaved"}
)
"""The kinds of event that say which rooms they copy from."""
KINDS_WITH_COPIES = KINDS_WITH_SOURCES | {"given", "observed", "quarantined", "uploaded", "wrote"}
"""The kinds of event that can hold a copy."""
KINDS_TO_SCAN = KINDS_WITH_COPIES | {"acted"}
"""The kinds of event that must be read to find every copy."""

Outlines = dict[int, Fact]
"""The facts that replace some events' bodies, by each event's number in its log."""


def sources_of(event: Event) -> set[str]:
    """Return the other rooms whose words the event holds."""
    named: Sequence[str | None] = ()
    fact = event.fact
    match fact:
        case facts.Recalled() | facts.Branched() | facts.Stored():
            named = [fact.room]
        case oversight.Alerted() | saved_teams.CaseSaved():
            named = [fact.room]
        case facts.Thought():
            named = fact.recalls
        case oversight.Assessed():
            named = [finding.room for finding in fact.assessment.findings]
        case studies.Planned():
            named = [room for item in fact.plan.items for room in (item.room, item.rival)]
    return {room for room in named if room and room != event.room}


def may_be_untraced_copy(event: Event) -> bool:
    """Whether release 0.1.0 may have copied words into this event, without noting their room."""
    fact = event.fact
    match fact:
        case facts.Thought():
            return fact.text.startswith(MEMORY_PREAMBLE)
        case facts.Acted():
            return team_state_key(fact.intent, "get_state") is not None
    return isinstance(fact, oversight.Quarantined)


def team_state_key(intent: ToolIntent, *tools: str) -> str | None:
    """Return the key of the team's state that a tool call uses, if it calls one of these tools."""
    match intent.arguments:
        case {"scope": "team", "key": str(key)} if intent.tool in tools:
            return key
    return None


@dataclass(frozen=True)
class ErasedContent:
    """The rooms that are being erased, with as much of their words as can still be read."""

    rooms: Collection[str]
    remembered: Collection[str]
    """Their messages, as an agent's memories quote them."""
    keys: Collection[str]
    """The digests of the keys that they wrote in a team's state."""
    readings: Collection[str]
    """What a model was told when it read one of those keys."""
    alerts: tuple[str, ...]
    """The texts of the alerts about them."""

    @classmethod
    def collect(
        cls, rooms: Collection[str], own: Sequence[Event], copies: Sequence[Event]
    ) -> "ErasedContent":
        """Gather the content from the rooms' `own` events, and from the `copies` in other logs."""
        copied = [event.fact for event in copies if not sources_of(event).isdisjoint(rooms)]
        writes = [fact for fact in copied if isinstance(fact, facts.Stored)]
        alerts = [fact for fact in copied if isinstance(fact, oversight.Alerted)]
        return cls(
            rooms=rooms,
            remembered={f"{said.text!r:.300}" for event in own for said in messages_in(event)},
            keys={key_digest(write) for write in writes},
            readings={json_text({each.key: each.value}) for each in writes},
            alerts=tuple(alert.text for alert in alerts if alert.text),
        )

    def outlines(self, events: Sequence[Event], *, has_read: bool) -> Outlines:
        """Return outlines for those of one log's events that hold any of this content.

        `has_read` says that the log's room is known to have read these rooms' writes.
        """
        changed = {event.seq: self._outline(event.fact) for event in events}
        changed |= dict(self._readings(events, has_read)) | dict(self._answers(events))
        return _only_changes(events, changed)

    def _outline(self, fact: Fact | None) -> Fact | None:
        match fact:
            case facts.Thought() if self._is_recalled_in(fact):
                return fact.model_copy(update={"text": ERASED})
            case oversight.Alerted() if fact.room in self.rooms:
                return fact.model_copy(update={"text": ERASED})
            case oversight.Quarantined() if fact.reason.endswith(self.alerts):
                return fact.model_copy(update={"reason": ERASED})
            case oversight.Assessed():
                findings = tuple(
                    each.model_copy(update={"evidence": ERASED})
                    if each.room in self.rooms
                    else each
                    for each in fact.assessment.findings
                )
                assessment = fact.assessment.model_copy(update={"findings": findings})
                return fact.model_copy(update={"assessment": assessment})
            case studies.Planned():
                return plan_without(fact, self.rooms)
            case saved_teams.CaseSaved() if fact.room in self.rooms:
                return fact.model_copy(update={"expected": ERASED, "inputs": ()})
        return fact

    def _is_recalled_in(self, thought: facts.Thought) -> bool:
        if thought.recalls or not thought.text.startswith(MEMORY_PREAMBLE):
            return any(room in self.rooms for room in thought.recalls)
        # Release 0.1.0 noted no rooms, so only the quoted words can tell.
        return any(message in thought.text for message in self.remembered)

    def _readings(self, events: Sequence[Event], has_read: bool) -> Iterator[tuple[int, Fact]]:
        """Yield outlines for what models read of the rooms' writes to their team's state."""
        keys: dict[tuple[int, str], str | None] = {}
        for event in events:
            fact = event.fact
            if isinstance(fact, facts.Acted):
                keys[fact.work, fact.intent.key] = team_state_key(fact.intent, "get_state")
            elif isinstance(fact, facts.Observed):
                seen = fact.observation
                key = keys.get((fact.work, seen.key))
                is_erased = digest_of(key) in self.keys if has_read else seen.text in self.readings
                if key and is_erased:
                    blank = seen.model_copy(update={"text": ERASED})
                    yield event.seq, fact.model_copy(update={"observation": blank})

    def _answers(self, events: Sequence[Event]) -> Iterator[tuple[int, Fact]]:
        """Yield outlines for what people wrote in studies, in answer to the rooms' goals."""
        plans: dict[str, studies.Plan] = {}
        for event in events:
            fact = event.fact
            if isinstance(fact, studies.Planned):
                plans[fact.study] = fact.plan
            elif isinstance(fact, studies.Wrote) and (
                plans[fact.study].items[fact.item].room in self.rooms
            ):
                yield event.seq, fact.model_copy(update={"text": ERASED})


def plan_without(planned: studies.Planned, rooms: Collection[str]) -> studies.Planned:
    """Return a study's plan without the answers that were written to these rooms' goals."""
    items = tuple(
        item.model_copy(update={"written": ERASED}) if item.written and item.room in rooms else item
        for item in planned.plan.items
    )
    return planned.model_copy(update={"plan": planned.plan.model_copy(update={"items": items})})


def follow_up_outlines(follow_up: Sequence[Event], earlier: Sequence[Event]) -> Outlines:
    """Return outlines that take an earlier room's conversation and inputs out of its follow-up."""
    messages = {message for event in earlier for message in messages_in(event)}
    files = {file.digest for event in earlier for file in facts.artifacts_in(event.fact)}
    inputs = (event.fact for event in earlier if isinstance(event.fact, facts.Given))
    texts = {(given.name, given.text) for given in inputs}
    uploads = (event.fact for event in follow_up if isinstance(event.fact, facts.Uploaded))
    # A snapshot that goes on from the earlier one also has parts with that room's change.
    inherits_snapshot = any(each.part and each.part.digest in files for each in uploads)
    changed: dict[int, Fact] = {}
    for event in follow_up:
        fact = event.fact
        match fact:
            case facts.Recalled():
                own = tuple(message for message in fact.messages if message not in messages)
                changed[event.seq] = fact.model_copy(update={"messages": own})
            case facts.Given() if (
                fact.artifact.digest in files if fact.artifact else (fact.name, fact.text) in texts
            ):
                changed[event.seq] = facts.Given(name=ERASED, text=ERASED, hidden=fact.hidden)
            case facts.Uploaded() if inherits_snapshot:
                changed[event.seq] = facts.Uploaded(part=None)
    return _only_changes(follow_up, changed)


def orphaned_files(events: Sequence[Event], outlines: Outlines) -> set[str]:
    """Return the digests of the files that no event of the log names once the outlines are in."""
    before = {file.digest for event in events for file in facts.artifacts_in(event.fact)}
    after = (outlines.get(event.seq, event.fact) for event in events)
    return before - {file.digest for fact in after for file in facts.artifacts_in(fact)}


def _only_changes(events: Sequence[Event], changed: Mapping[int, Fact | None]) -> Outlines:
    """Return those of the outlines that differ from their events' facts."""
    pairs = ((event, changed.get(event.seq)) for event in events)
    return {event.seq: outline for event, outline in pairs if outline and outline != event.fact}
