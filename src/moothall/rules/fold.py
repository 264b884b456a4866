"""From events to state. The facts that move a task through the flow are folded in `steps`."""

from collections.abc import Sequence

from moothall.errors import Refusal
from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry, Event
from moothall.protocol.log.oversight import Erased, Paused, Ruled
from moothall.protocol.views.brief import QuestionReply
from moothall.protocol.work.board import GOAL
from moothall.protocol.work.content import Completion
from moothall.protocol.work.spending import Tally, Usage
from moothall.protocol.work.tool_uses import Use
from moothall.rules import budget
from moothall.rules.deciders import calls, hosting, interventions
from moothall.rules.gate import approvals, authorship, visibility
from moothall.rules.reducers import tasks
from moothall.rules.state.room import ChildRoom, Room, TaskState, replace


def replay(events: Sequence[Event], room: Room | None = None) -> Room:
    for event in events[-1:] if events and events[-1].kind == "erased" else events:
        if event.fact is None and event.body is not None:
            raise Refusal(
                "conflict", f"A newer Moothall wrote to room {event.room}. Upgrade it here."
            )
        if event.fact is None:
            raise Refusal("forbidden", f"Only the asker of room {event.room} can carry it on.")
        room = apply(room, Entry(event.actor, event.fact, event.audience), event.time)
    assert room is not None
    return room


def apply(room: Room | None, entry: Entry, time: int) -> Room:
    fact = entry.fact
    if isinstance(fact, Erased):
        return interventions.remains(fact, time).with_usage_summed()
    if room is None:
        if not isinstance(fact, facts.Opened):
            raise ValueError("a log begins with an opened event")
        asker, goal = entry.actor.removeprefix("@"), TaskState(GOAL, fact.charter.flow.start)
        room = Room(fact.charter, asker, fact.request, time, time, {GOAL: goal})
        return replace(room, host=fact.host, host_since=time)
    # Whatever cut a call off comes next, and says whether the time until then was spent running.
    if time != room.time and not (isinstance(fact, facts.Called) and fact.call.cut_off):
        ran = room.status == "running" and not _may_follow_downtime(fact)
        room = replace(room, time=time, elapsed=room.elapsed + ran * (time - room.time))
    after = (
        _in_room(room, fact)
        or _at_work(room, entry)
        or interventions.after(room, entry)
        or tasks.after(room, entry)
    )
    return after if after.status == room.status else replace(after, since=time)


def _may_follow_downtime(fact: facts.Fact) -> bool:
    """These reach a room whose process has died, too. The time before them is not its fault."""
    stopped = isinstance(fact, facts.Ended) and fact.status != "exhausted"
    return stopped or isinstance(
        fact, facts.Resumed | facts.Hosted | facts.Replied | Paused | Ruled
    )


def _in_room(room: Room, fact: facts.Fact) -> Room | None:
    match fact:
        case facts.Given():
            return replace(room, inputs=(*room.inputs, fact))
        case facts.Asked():
            prompt = Completion(fact.goal, fact.data)
            room = room.with_task(room.goal, prompt=prompt, instruction=fact.instruction)
            return replace(room, asked=fact)
        case facts.Waiting():
            return replace(room, status="waiting", until=fact.until, host=None)
        case facts.Ended():
            jobs = {work: replace(job, holder=None) for work, job in room.jobs.items()}
            return replace(room, status=fact.status, until=None, pause=None, host=None, jobs=jobs)
        case facts.Resumed():
            return _resumed(room, fact)
        case facts.Hosted():
            return hosting.after(room, fact)
    return None


def _at_work(room: Room, entry: Entry) -> Room | None:
    match fact := entry.fact:
        case facts.Leased():
            job = room.jobs[fact.work]
            grant, alone = budget.allowance_for(room, job), len(room.active_jobs) == 1
            return room.with_job(
                job, fence=fact.fence, holder=fact.holder, grant=grant, alone=alone, starved=False
            )
        case facts.Calling():
            return calls.after_calling(room, fact)
        case facts.Called():
            return calls.after_called(room, fact)
        case facts.Disclosed():
            return authorship.add(room, room.jobs[fact.work], fact.authorship)
        case facts.Thought():
            job = room.jobs[fact.work]
            return room.with_job(job, thoughts=job.thoughts | {fact.key})
        case facts.Acted():
            job = room.jobs[fact.work]
            return room.with_job(job, uses={**job.uses, fact.intent.key: Use(intent=fact.intent)})
        case facts.Observed():
            job, key = room.jobs[fact.work], fact.observation.key
            use = Use(intent=job.uses[key].intent, observation=fact.observation)
            return room.with_job(job, uses={**job.uses, key: use})
        case facts.Dropped():
            return _returned(room, fact.work, fact.cause, fact.reason)
        case facts.Judged(outcome="inconclusive"):
            return _returned(room, fact.work, "error", fact.reason)
        case facts.Questioned():
            room = replace(room, question_count=fact.question)
            return room.with_job(room.jobs[fact.work], holder=None, resting=True, question=fact)
        case facts.Replied():
            return _replied(room, fact)
        case Ruled():
            return approvals.after(room, entry.actor.removeprefix("@"), fact)
        case facts.Stored():
            task = room.tasks[room.jobs[fact.work].task]
            room = room.with_task(task, wrote=task.wrote | {fact.key})
            return replace(room, shared=room.shared.with_write(fact))
        case facts.Spawned():
            tally = room.children[fact.room].tally if fact.room in room.children else Tally()
            child = ChildRoom(fact.work, fact.budget, tally, running=True)
            return replace(room, children={**room.children, fact.room: child})
        case facts.Charged():
            return _charged(room, fact)
    return None


def _returned(room: Room, work: int, cause: facts.DropCause, error: str) -> Room:
    job = room.jobs[work]
    starved = cause in ("tokens", "usd") and not job.alone
    return room.with_job(
        job,
        holder=None,
        resting=job.resting and cause != "declined",  # its reason has come back from the gate
        # Replies that led to a refused move would only lead to it again.
        calls=() if cause == "refused" else job.calls,
        failures=job.failures + (cause not in ("stopped", "tokens", "usd")),
        cause=None if starved else cause,
        error=error,
        starved=starved,
    )


def _replied(room: Room, fact: facts.Replied) -> Room:
    job = room.jobs[fact.work]
    assert job.question is not None
    replies = (*job.replies, QuestionReply(key=job.question.key, reply=fact.text))
    room = room.with_job(job, resting=False, question=None, replies=replies)
    # A child room goes on only when the work above it does.
    if room.status == "waiting" and room.charter.parent is None:
        room = replace(room, status="running", until=None)
    asked = room.asked.model_copy(update={"metadata": room.asked.metadata | fact.metadata})
    return replace(room, asked=asked, talk=room.talk.reset())


def _charged(room: Room, fact: facts.Charged) -> Room:
    child = room.children[fact.room]
    if job := room.jobs.get(child.work):
        before, now = child.tally.usage, fact.tally.usage
        more = Usage(input_tokens=now.tokens - before.tokens, usd=max(now.usd - before.usd, 0))
        room = room.with_job(job, grant=job.grant.minus(more))
    child = child._replace(tally=fact.tally, running=fact.running)
    return replace(room, children={**room.children, fact.room: child}).with_usage_summed()


def _resumed(room: Room, fact: facts.Resumed) -> Room:
    charter = (fact.charter or room.charter).model_copy(
        update={"budget": fact.budget, "origin": fact.origin}
    )
    for task in room.tasks.values():
        votes = {voter: vote for voter, vote in task.votes.items() if not vote.missing}
        visits = {} if room.status == "exhausted" else task.visits
        room = room.with_task(task, benched=frozenset(), votes=votes, visits=visits)
    room = replace(room, was_policed=visibility.ever_had_policy_checks(room))
    room = replace(room, status="running", until=None, pause=None, charter=charter)
    if fact.charter is not None:
        # What the old checks said tells nothing about the new ones.
        room = room.without_jobs(*(job for job in room.jobs.values() if job.duty == "check"))
        for task in room.tasks.values():
            room = room.with_task(task, verdicts=(), setbacks=(), sent_back=None)
    for job in room.jobs.values():
        # Registered agents keep their leases, as do those of the asker's processes that are alive.
        keeps = charter.members[job.member].agent or job.holder in fact.kept
        holder = job.holder if keeps else None
        # A member that gave up is asked anew, and not handed its own refusal.
        calls = () if fact.charter or job.cause == "declined" else job.calls
        room = room.with_job(job, holder=holder, calls=calls, failures=0, cause=None, error="")
    return room
