"""Build the `RoomView` that the console shows, at the end of a log or at every event in it."""

from collections.abc import Sequence

from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.values import JsonObject
from moothall.protocol.views.room_view import (
    JobView,
    MemberView,
    RoomOverview,
    RoomView,
    Span,
    TaskView,
)
from moothall.protocol.work.spending import Usage
from moothall.rules.flow.board import task_records
from moothall.rules.fold import replay, replayable
from moothall.rules.state.room import Job, Room
from moothall.rules.views.readers import Reader

_CLOSED_TASKS_SHOWN = 100


class RoomViewBuilder:
    """Folds a log with `rules/fold.py`, and tracks what `Room` lacks: who worked and spent what.

    It takes unfiltered events, and filters for a reader only when it is asked for a view.
    """

    def __init__(self) -> None:
        self.seq = 0
        """The number of the last event that was added."""
        self._room: Room | None = None
        self._spans: dict[tuple[int, int], Span] = {}
        """By the work and the fence of each lease."""
        self._open_spans: set[tuple[int, int]] = set()
        self._own_usage: dict[str, Usage] = {}
        self._child_openers: dict[str, str] = {}

    def add(self, events: Sequence[Event]) -> None:
        """Take in the events that follow `seq`."""
        for event in replayable(events):
            self._room = replay([event], self._room)
            self.seq = event.seq
            self._track_spending(event)
            self._track_leases(self._room, event.time)
            if self._room.erased:
                self._spans.clear()
                self._own_usage.clear()
                self._child_openers.clear()

    def overview(self, reader: Reader) -> RoomOverview:
        """Return the current view and the spans, as far as the reader may see them."""
        spans = [span for span in self._spans.values() if reader.is_in((span.member,))]
        return RoomOverview(view=self.view(reader), spans=spans)

    def view(self, reader: Reader) -> RoomView:
        """Return the view after the last event that was added."""
        room = self._room
        assert room is not None
        # The charter is in the opening event, which is for no member.
        sees_charter = reader.is_in(()) and not room.erased
        members = {
            handle: MemberView(
                name=member.name,
                agent=member.agent,
                person=member.person,
                speaks=member.speaks,
                seated=member.seated,
                dismissed=handle in room.dismissed,
            )
            for handle, member in room.charter.members.items()
            if reader.is_in((handle,))
        }
        working = [
            JobView(
                work=job.number,
                member=job.member,
                duty=job.duty,
                check=job.check.name if job.check else None,
            )
            for job in _leased_jobs(room)
            if job.member in members
        ]
        going_on = [room.goal] if room.status in facts.FINAL_ENDINGS else room.tasks.values()
        tasks = task_records(room, _CLOSED_TASKS_SHOWN)
        usage_by_member = self._usage_by_member(room)
        owns_team = not room.erased and any(room.charter.members[each].part for each in members)
        return RoomView(
            seq=self.seq,
            status=room.status,
            paused=room.pause is not None,
            paused_by=room.pause.by if room.pause else None,
            asker=room.asker,
            team_owner=room.charter.team_owner or None,
            budget=room.charter.budget if sees_charter or owns_team else None,
            elapsed=room.elapsed,
            turns=room.all_turns,
            members=members,
            steps=[task.step for task in going_on] if sees_charter else [],
            tasks={task.name: TaskView(to=task.to, status=task.status) for task in tasks},
            working=working,
            questions=[asked.question for asked in room.open_questions] if room.is_open else [],
            usage_by=room.tally.with_in_flight().usage_by,
            usage_by_member={
                handle: usage
                for handle, usage in usage_by_member.items()
                if reader.is_in((handle,))
            },
        )

    def _track_spending(self, event: Event) -> None:
        fact = event.fact
        if isinstance(fact, facts.Called):
            earlier = self._own_usage.get(event.actor, Usage())
            self._own_usage[event.actor] = earlier + fact.call.usage
        elif isinstance(fact, facts.Spawned):
            self._child_openers[fact.room] = event.actor

    def _track_leases(self, room: Room, time: int) -> None:
        """Compare the leases before and after, since many kinds of event can end one."""
        leased = {(job.number, job.fence): job for job in _leased_jobs(room)}
        for key in self._open_spans - leased.keys():
            self._spans[key] = self._spans[key].model_copy(update={"end": time})
        for key, job in leased.items():
            if key not in self._open_spans:
                self._spans[key] = Span(member=job.member, duty=job.duty, start=time, end=None)
        self._open_spans = set(leased)

    def _usage_by_member(self, room: Room) -> dict[str, Usage]:
        usage = dict(self._own_usage)
        for child, member in self._child_openers.items():
            spent = room.children[child].tally.with_in_flight().usage
            usage[member] = usage.get(member, Usage()) + spent
        return usage


def overview_with_history(events: Sequence[Event], reader: Reader) -> RoomOverview:
    """Fold a whole log, and return its overview with what each event changed in the view."""
    builder = RoomViewBuilder()
    history: list[JsonObject] = []
    before: JsonObject = {}
    for event in replayable(events):
        builder.add([event])
        after = builder.view(reader).model_dump(mode="json")
        history.append(
            {name: new for name, new in after.items() if (name, new) not in before.items()}
        )
        before = after
    return builder.overview(reader).model_copy(update={"history": history})


def _leased_jobs(room: Room) -> list[Job]:
    return [job for job in room.jobs.values() if job.holder]
