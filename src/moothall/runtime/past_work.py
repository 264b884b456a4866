"""Read from the room's log what a member did in its earlier attempts at a task, and in this one.

Only the member's own events count, even where its process may read those of others.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from moothall.client.room_log import RoomLog
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.work.spending import Call
from moothall.protocol.work.tool_uses import Use
from moothall.runtime.calls.model_caller import plain_purpose
from moothall.runtime.work import Work


@dataclass
class WorkRecord:
    """The steps of one piece of work."""

    key: str
    """As in `Work.key`."""
    calls: dict[str, Call] = field(default_factory=dict)
    """The last call with a usable reply, for each purpose."""
    uses: dict[str, Use] = field(default_factory=dict)
    thoughts: dict[str, str] = field(default_factory=dict)
    has_moved_on: bool = False
    """Whether a model has replied since the work last came back with an error."""


@dataclass(frozen=True)
class PastWork:
    """What a member has done towards its present work."""

    current: WorkRecord
    """The earlier deliveries of this same work."""
    attempts: dict[int, WorkRecord] = field(default_factory=dict)
    """The member's own work behind each rejected draft, by the draft's number."""

    @property
    def earlier_uses(self) -> list[Use]:
        """The finished uses of tools in the earlier attempts."""
        uses = (use for record in self.attempts.values() for use in record.uses.values())
        return [use for use in uses if use.observation]


async def read_past_work(work: Work) -> PastWork:
    """Return the member's past work. The log is read only if there can be any."""
    context = work.context
    brief = context.brief
    log = None
    if brief.rejections or brief.calls:
        log = await RoomLog.find(context.client.hub, work.room, complete=False)
    events = log.events if log else []
    records = _records_of(brief.member, brief.task, events)
    own_drafts = {
        fact.draft: records[fact.work]
        for fact in (event.fact for event in events)
        if isinstance(fact, facts.Drafted) and fact.work is not None and fact.work in records
    }
    attempts = {}
    previous = 0
    for rejection in brief.rejections:
        # The rejected draft may be a later step's, which built on this member's last one.
        if numbers := [number for number in own_drafts if previous < number <= rejection.draft]:
            attempts[rejection.draft] = own_drafts[max(numbers)]
        previous = rejection.draft
    return PastWork(records.get(context.lease.work, WorkRecord(work.key)), attempts)


def _records_of(member: str, task: str, events: Iterable[Event]) -> dict[int, WorkRecord]:
    """Return the record of each piece of the member's work on the task, by the work's number."""
    records: dict[int, WorkRecord] = {}
    begun_here: list[int] = []
    for event in events:
        fact = event.fact
        if isinstance(fact, facts.Leased) and fact.fence == 1 and fact.work in records:
            begun_here.append(fact.work)
        elif isinstance(fact, facts.Branched):  # so that work was begun in the original
            for work in begun_here:
                records[work].key = f"{fact.room}-{work}"
            begun_here.clear()
        elif isinstance(fact, facts.Offered) and fact.to == member and fact.task == task:
            records[fact.work] = WorkRecord(f"{event.room}-{fact.work}")
        elif event.body and (record := records.get(getattr(fact, "work", 0))):
            _add(record, fact)
    return records


def _add(record: WorkRecord, fact: facts.Fact | None) -> None:
    match fact:
        case facts.Called(call=call) if call.reply:
            record.calls[plain_purpose(call.purpose)] = call
            record.has_moved_on = True
        case facts.Acted(intent=intent):
            record.uses[intent.key] = Use(intent=intent)
        case facts.Observed(observation=observation) if observation.key in record.uses:
            intent = record.uses[observation.key].intent
            record.uses[observation.key] = Use(intent=intent, observation=observation)
        case facts.Thought():
            record.thoughts[fact.key] = fact.text
        case facts.Dropped(cause="error" | "refused"):
            record.has_moved_on = False
