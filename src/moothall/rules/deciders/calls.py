"""Decide how model calls are charged: each counts from when it is sent, and is charged once.

A call is logged as `calling` with an estimate, and then as `called` with its real cost. If its
lease ends first, for whatever reason, the hub logs it as `called` at the estimate, just before the
event that ends the lease.
"""

from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.work.spending import Call, Purpose
from moothall.rules import budget
from moothall.rules.deciders.work import drop
from moothall.rules.state.room import Job, Room


def announce(room: Room, job: Job, call: Call) -> list[Entry]:
    """Record or update the estimate for a call. A new call beyond the budget ends the room."""
    call = call.model_copy(update={"usage": call.usage.as_estimate(), "reply": None})
    if in_flight := room.in_flight.get((job.number, call.id)):
        if in_flight.fact.call == call:
            return []
    elif _is_charged(job, call) or not call.usage.calls:
        return []
    elif ending := budget.end_if_overspent(room, checking=job.duty == "check"):
        return [ending]
    calling = facts.Calling(work=job.number, call=call, spent_on=_purpose_of(job, call))
    return [Entry(job.member, calling, (job.member,))]


def report(room: Room, job: Job, call: Call) -> list[Entry]:
    """Charge a finished call at its real cost."""
    if _is_charged(job, call):
        return []
    called = facts.Called(work=job.number, call=call, spent_on=_purpose_of(job, call))
    entries = [Entry(job.member, called, (job.member,))]
    # The call that crosses a limit may finish its work. One that starts beyond it ends the room.
    if ending := budget.end_if_overspent(room, checking=job.duty == "check"):
        entries.append(ending)
    elif refusal := room.charter.permits.model_refusal(call.model):
        entries.append(drop(room, job, "setup", refusal))
    return entries


def charge_cut_off(before: Room, after: Room) -> list[Entry]:
    """Charge the estimates of the calls in flight whose leases end between these two states."""
    entries = []
    for fact, _ in after.in_flight.values():
        job = before.jobs[fact.work]
        job_after = after.jobs.get(fact.work)
        if job_after is None or job_after.holder != job.holder:
            call = fact.call.model_copy(update={"cut_off": True})
            called = facts.Called(work=fact.work, call=call, spent_on=fact.spent_on)
            entries.append(Entry(job.member, called, (job.member,)))
    return entries


def _is_charged(job: Job, call: Call) -> bool:
    return any(call.id == earlier.id for earlier in job.calls)


def _purpose_of(job: Job, call: Call) -> Purpose:
    if job.duty == "check":
        return "checking"
    return "work" if job.duty == "task" or call.purpose.startswith("draft") else "coordination"
