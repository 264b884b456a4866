"""A model call counts from when it is sent, and is charged once.

It is `calling` with an estimate, and then `called` with its real figure. If its lease ends first,
for whatever reason, the hub enters it as `called` at the estimate, just before that ending.
"""

from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.spending import Call, Purpose, add_usage
from moothall.rules import budget
from moothall.rules.gate import authorship
from moothall.rules.state.room import CallInFlight, Job, Room, replace


def announce(room: Room, job: Job, call: Call) -> list[Entry]:
    call = call.model_copy(update={"usage": call.usage.as_estimate(), "reply": None})
    if known := room.in_flight.get((job.work, call.id)):
        if known.fact.call == call:
            return []
    elif is_charged(job, call) or not call.usage.calls:
        return []
    elif spent := budget.end_if_overspent(room, checking=job.duty == "check"):
        return [spent]
    calling = facts.Calling(work=job.work, call=call, spent_on=purpose_of(job, call))
    return [Entry(job.member, calling, (job.member,))]


def is_charged(job: Job, call: Call) -> bool:
    return any(call.id == earlier.id for earlier in job.calls)


def purpose_of(job: Job, call: Call) -> Purpose:
    if job.duty == "check":
        return "checking"
    return "work" if job.duty == "task" or call.purpose.startswith("draft") else "coordination"


def charge_cut_off(before: Room, after: Room) -> list[Entry]:
    """The charges for the calls in flight whose leases end between these two states."""
    entries = []
    for fact, _ in after.in_flight.values():
        job, later = before.jobs[fact.work], after.jobs.get(fact.work)
        if later is None or later.holder != job.holder:
            call = fact.call.model_copy(update={"cut_off": True})
            called = facts.Called(work=fact.work, call=call, spent_on=fact.spent_on)
            entries.append(Entry(job.member, called, (job.member,)))
    return entries


def after_calling(room: Room, fact: facts.Calling) -> Room:
    key, in_flight = (fact.work, fact.call.id), dict(room.in_flight)
    known = in_flight.pop(key, None)
    if fact.call.usage.calls:
        in_flight[key] = CallInFlight(fact, known.sent if known else room.time)
    return replace(room, in_flight=in_flight)


def after_called(room: Room, fact: facts.Called) -> Room:
    job, call = room.jobs[fact.work], fact.call
    usage_by = add_usage(room.usage_by, [(fact.spent_on, call.usage)])
    in_flight = {key: each for key, each in room.in_flight.items() if key != (job.work, call.id)}
    room = replace(room, usage_by=usage_by, in_flight=in_flight).with_usage_summed()
    if not call.cut_off:
        room = authorship.add(room, job, Authorship(models=(call.model,)))
    return room.with_job(job, calls=(*job.calls, call), grant=job.grant.minus(call.usage))
