"""From events to state."""

from collections.abc import Sequence
from dataclasses import replace

from moothall.errors import Refusal
from moothall.protocol import facts
from moothall.protocol.content import Completion
from moothall.protocol.events import Entry, Event
from moothall.protocol.work import Rejection
from moothall.rules.state import Job, Room


def replay(events: Sequence[Event], room: Room | None = None) -> Room:
    for event in events:
        if event.fact is None:
            raise Refusal("forbidden", f"Only the asker of room {event.room} can carry it on.")
        room = apply(room, Entry(event.actor, event.fact, event.audience), event.time)
    assert room is not None
    return room


def apply(room: Room | None, entry: Entry, time: int) -> Room:
    fact = entry.fact
    if room is None:
        if not isinstance(fact, facts.Opened):
            raise ValueError("a log begins with an opened event")
        asker = entry.actor.removeprefix("@")
        return Room(fact.charter, asker, fact.request, time, time, fact.charter.flow.start)
    if time != room.time:
        waited = 0 if isinstance(fact, facts.Resumed) else time - room.time
        room = replace(room, time=time, elapsed=room.elapsed + waited)
    return _after(room, fact)


def _after(room: Room, fact: facts.Fact) -> Room:
    match fact:
        case facts.Given():
            return replace(room, inputs=(*room.inputs, fact))
        case facts.Asked():
            prompt = Completion(fact.goal, fact.data)
            return replace(room, asked=fact, prompt=prompt, instruction=fact.instruction)
        case facts.Offered():
            check = next((c for c in room.charter.checks if c.name == fact.check), None)
            room = replace(room, offers=fact.work, turns=room.turns + (check is None))
            return _with(room, Job(fact.work, fact.to, check))
        case facts.Leased():
            return _with(room, replace(room.jobs[fact.work], fence=fact.fence, holder=fact.holder))
        case facts.Called():
            job = room.jobs[fact.work]
            room = replace(room, usage=room.usage + fact.call.usage)
            return _with(room, replace(job, calls=(*job.calls, fact.call)))
        case facts.Dropped():
            return _returned(room, fact.work, fact.cause, fact.reason)
        case facts.Said():
            return replace(
                _without(room, fact.work),
                step=room.floor.on["say"],
                prompt=Completion(fact.text),
                instruction=fact.instruction,
            )
        case facts.Drafted():
            return replace(_without(room, fact.work), held=fact, verdicts=(), drafts=fact.draft)
        case facts.Judged(outcome="inconclusive"):
            return _returned(room, fact.work, "error", fact.reason)
        case facts.Judged():
            return replace(_without(room, fact.work), verdicts=(*room.verdicts, fact))
        case facts.Passed():
            return replace(
                room,
                step=room.floor.on["pass"],
                held=None,
                passed=fact,
                prompt=fact.content,
                instruction=room.asked.instruction,
                rejections={**room.rejections, room.step: ()},
            )
        case facts.Rejected():
            return _turned_down(room, fact)
        case facts.Ended():
            jobs = {work: replace(job, holder=None) for work, job in room.jobs.items()}
            return replace(room, status=fact.status, jobs=jobs)
        case facts.Resumed():
            return _resumed(room, fact)
    return room


def _with(room: Room, job: Job) -> Room:
    return replace(room, jobs={**room.jobs, job.work: job})


def _without(room: Room, work: int) -> Room:
    return replace(room, jobs={key: job for key, job in room.jobs.items() if key != work})


def _returned(room: Room, work: int, cause: facts.Cause, error: str) -> Room:
    job = room.jobs[work]
    # Replies that led to a refused move would only lead to it again.
    calls = () if cause == "refused" else job.calls
    failures = job.failures + (cause != "stopped")
    return _with(
        room, replace(job, holder=None, calls=calls, failures=failures, cause=cause, error=error)
    )


def _turned_down(room: Room, fact: facts.Rejected) -> Room:
    assert room.held is not None
    rejection = Rejection(
        draft=fact.draft,
        content=room.held.content,
        feedback=fact.feedback,
        repeated=fact.repeats is not None,
    )
    rejections = {**room.rejections, room.step: (*room.rejections.get(room.step, ()), rejection)}
    return replace(room, step=room.floor.on["reject"], held=None, rejections=rejections)


def _resumed(room: Room, fact: facts.Resumed) -> Room:
    charter = (fact.charter or room.charter).model_copy(
        update={"budget": fact.budget, "origin": fact.origin}
    )
    room = replace(room, status="running", charter=charter)
    if fact.charter is not None:
        # What the old checks said tells nothing about the new ones.
        return replace(room, jobs={}, verdicts=(), rejections={})
    for job in room.jobs.values():
        # Whoever resumes takes over the asker's own members. Registered agents keep their leases.
        holder = job.holder if charter.members[job.member].agent else None
        room = _with(room, replace(job, holder=holder, failures=0, cause=None, error=""))
    return room
