"""Apply the facts that spend a room's budget: model calls and child rooms."""

from moothall.protocol.log import facts
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.spending import Tally, Usage, add_usage
from moothall.rules.reducers.drafts import add_authorship
from moothall.rules.state.room import CallInFlight, ChildRoom, Room, replace


def calling(room: Room, fact: facts.Calling) -> Room:
    """Note a call's latest estimate. An estimate of no calls withdraws it."""
    key = (fact.work, fact.call.id)
    in_flight = dict(room.in_flight)
    earlier = in_flight.pop(key, None)
    if fact.call.usage.calls:
        in_flight[key] = CallInFlight(fact, earlier.sent if earlier else room.time)
    return replace(room, in_flight=in_flight)


def called(room: Room, fact: facts.Called) -> Room:
    """Charge a call to the room and to its job's allowance, in place of its estimate."""
    job = room.jobs[fact.work]
    call = fact.call
    usage_by = add_usage(room.usage_by, [(fact.spent_on, call.usage)])
    in_flight = {key: each for key, each in room.in_flight.items() if key != (job.number, call.id)}
    room = replace(room, usage_by=usage_by, in_flight=in_flight).with_usage_summed()
    if not call.cut_off:
        room = add_authorship(room, job, Authorship(models=(call.model,)))
    return room.with_job(job, calls=(*job.calls, call), allowance=job.allowance.minus(call.usage))


def spawned(room: Room, fact: facts.Spawned) -> Room:
    """Note a running child room. One that is resumed keeps its tally."""
    tally = room.children[fact.room].tally if fact.room in room.children else Tally()
    child = ChildRoom(fact.work, fact.budget, tally, running=True)
    return replace(room, children={**room.children, fact.room: child})


def charged(room: Room, fact: facts.Charged) -> Room:
    """Update a child's tally, and take the increase from the allowance of its job."""
    child = room.children[fact.room]
    if job := room.jobs.get(child.work):
        old = child.tally.usage
        new = fact.tally.usage
        increase = Usage(input_tokens=new.tokens - old.tokens, usd=max(new.usd - old.usd, 0))
        room = room.with_job(job, allowance=job.allowance.minus(increase))
    child = child._replace(tally=fact.tally, running=fact.running)
    return replace(room, children={**room.children, fact.room: child}).with_usage_summed()
