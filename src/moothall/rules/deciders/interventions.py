"""Stepping into a room: what that records, and what it changes."""

from moothall.errors import Refusal, suggest_name
from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import FINAL_ENDINGS
from moothall.protocol.log.oversight import Dismissed, Erased, Guided, Paused, Replaced
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import Charter
from moothall.protocol.team.flow import DONE, Flow, Step
from moothall.protocol.work.board import GOAL
from moothall.protocol.work.spending import Budget, Tally
from moothall.rules import commands
from moothall.rules.gate import rulings
from moothall.rules.state.room import ChildRoom, Job, Pause, Room, TaskState, replace

_KEPT_GUIDANCE = 10


def intervene(room: Room, command: commands.Intervene) -> list[Entry]:
    fact, by = command.fact, f"@{command.by}"
    if room.status in FINAL_ENDINGS:
        raise Refusal("stale", f"The room is {room.status}, which is final.")
    if not isinstance(fact, Paused):
        require_no_probe(room)
    match fact:
        case Paused():
            if room.status not in ("running", "waiting"):
                raise Refusal("stale", f"The room is {room.status}, so there is nothing to pause.")
            # The asker can end a pause of their own, so another's goes on top of it.
            stands = room.pause and (room.pause.by != room.asker or command.by == room.asker)
            return [] if stands else [Entry(by, fact)]
        case Guided():
            if not fact.text.strip():
                raise Refusal("invalid", "The guidance is empty. Write some.")
            if fact.to is not None:
                _require_member(fact.to, list(room.speakers))
            audience = None if fact.to is None else (fact.to,)
            return [] if room.guidance[-1:] == (fact,) else [Entry(by, fact, audience)]
    return [Entry(by, fact), *_withdrawn(room, fact.member)] if _is_due(room, fact) else []


def require_no_probe(room: Room) -> None:
    if room.charter.permits.probe:
        raise Refusal("forbidden", "This room is a probe of an assessment. It can be cancelled.")


def erase(room: Room, command: commands.Erase) -> list[Entry]:
    if room.erased:
        return []
    if room.status == "running" or room.status == "waiting":
        raise Refusal("stale", f"The room is {room.status}. Cancel it first.")
    erased = Erased(
        status=room.status,
        team=room.charter.team,
        asker=room.asker,
        opened=room.opened,
        # Their notes name the asker's files.
        verdicts=tuple(each.model_copy(update={"unseen": ()}) for each in command.verdicts),
        tally=room.tally.with_in_flight(),
        children=tuple(room.children),
    )
    return [Entry(f"@{command.by}" if command.by else HUB, erased)]


def after(room: Room, entry: Entry) -> Room | None:
    match fact := entry.fact:
        case Paused():
            jobs = {work: replace(job, holder=None) for work, job in room.jobs.items()}
            pause = Pause(entry.actor.removeprefix("@"), fact)
            return replace(room, status="waiting", until=None, pause=pause, jobs=jobs)
        case Guided():
            return replace(room, guidance=(*room.guidance, fact)[-_KEPT_GUIDANCE:])
        case Dismissed():
            return _stirred(replace(room, dismissed=room.dismissed | {fact.member}))
        case Replaced():
            return _stirred(_replaced(room, fact))
    return None


def remains(fact: Erased, time: int) -> Room:
    """All that there is to an erased room."""
    steps = {"erased": Step(kind="task", on={"pass": DONE, "reject": "erased"})}
    flow = Flow(name="erased", start="erased", steps=steps)
    return Room(
        charter=Charter(team=fact.team, members={}, flow=flow, checks=()),
        asker=fact.asker,
        request="",
        opened=fact.opened,
        time=time,
        tasks={GOAL: TaskState(GOAL, flow.start)},
        status=fact.status,
        since=time,
        erased=fact,
        turns=fact.tally.turns,
        usage_by=fact.tally.usage_by,
        children=dict.fromkeys(fact.children, ChildRoom(0, Budget(), Tally(), running=False)),
    )


def _require_member(handle: str, known: list[str]) -> None:
    if handle not in known:
        raise Refusal(
            "unknown", f"The room has no member {handle:.64}. {suggest_name(handle, known)}"
        )


def _is_due(room: Room, fact: Dismissed | Replaced) -> bool:
    """False if it has been done already."""
    members = room.charter.members
    people = {check.validator for check in room.charter.checks if check.approvers}
    _require_member(fact.member, [h for h, m in members.items() if m.seated and h not in people])
    if isinstance(fact, Dismissed):
        return fact.member not in room.dismissed
    agent, present = fact.successor.address, members[fact.member]
    if (agent, None) == (present.address, present.part) and fact.member not in room.dismissed:
        return False
    if agent in room.former_agents or any(agent == member.address for member in members.values()):
        why = "has had a part in this room, so it might check its own draft"
        raise Refusal("invalid", f"{fact.successor.agent} {why}. Name another.")
    return True


def _withdrawn(room: Room, member: str) -> list[Entry]:
    """What it has at the gate does not go on without it."""
    why = "Its author was taken out of the room."
    at_gate = (task for task in room.tasks.values() if task.held and not task.poll)
    return [
        rulings.reject(room, task, why, unmet=True)
        for task in at_gate
        if task.held and member in (task.held.author, task.speaker)
    ]


def _replaced(room: Room, fact: Replaced) -> Room:
    handle, old = fact.member, room.charter.members[fact.member]
    checks = tuple(
        check.model_copy(update={"kind": fact.evidence_kind})
        if check.validator == handle and not check.terms
        else check
        for check in room.charter.checks
    )
    charter = room.charter.with_members({handle: fact.successor})
    room = replace(
        room,
        charter=charter.model_copy(update={"checks": checks}),
        dismissed=room.dismissed - {handle},
        former_agents=room.former_agents.union(filter(None, [old.address])),
    )
    for job in [job for job in room.jobs.values() if job.member == handle]:
        check = next((c for c in checks if job.check and c.name == job.check.name), job.check)
        room = room.with_job(Job(job.work, job.task, handle, job.duty, check, job.news, job.fence))
    for task in room.tasks.values():
        setbacks = tuple(each for each in task.setbacks if handle not in each.readers)
        room = room.with_task(task, benched=task.benched - {handle}, setbacks=setbacks)
    return room


def _stirred(room: Room) -> Room:
    """It may have been waiting on that member's question."""
    waits = room.status == "waiting" and not (room.pause or room.charter.parent)
    return replace(room, status="running", until=None) if waits else room
