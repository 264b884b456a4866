"""Decide the commands between a room and its child rooms: spending goes up, and endings go down."""

from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.team.cards import HUB
from moothall.rules import budget, commands
from moothall.rules.state.room import Job, Room


def spawn(room: Room, job: Job, command: commands.SpawnChild) -> list[Entry]:
    """Record in the parent that a job opens or resumes a child room, and with which budget."""
    limits = budget.child_budget(room, job, command.child, command.wanted, command.share)
    return [Entry(job.member, facts.Spawned(work=job.number, room=command.child, budget=limits))]


def charge(room: Room, command: commands.ChargeForChild) -> list[Entry]:
    """Record in the parent what a child has spent so far. End the parent if that is too much."""
    child = room.children[command.child]
    old = child.tally
    new = command.tally
    is_outdated = new.turns < old.turns or new.usage.tokens < old.usage.tokens
    is_repeat = (new, command.running) == (old, child.running)
    if room.status != "running" or is_outdated or is_repeat:
        return []
    charged = Entry(HUB, facts.Charged(room=command.child, tally=new, running=command.running))
    # Turns are not reserved, so child rooms that run at once can reach the limit together.
    if new.turns - old.turns > budget.turns_left(room):
        return [charged, budget.end_out_of_turns(room)]
    ending = budget.end_if_overspent(room, checking=True)
    return [charged, ending] if ending and new.usage != old.usage else [charged]


def stop_orphan(room: Room, command: commands.StopOrphan) -> list[Entry]:
    """End a child room whose parent's job has stopped. It can be resumed if that job can."""
    if command.for_good and room.status not in facts.FINAL_ENDINGS:
        ended = facts.Ended(status="cancelled", reason="The work that it served has ended.")
    elif room.status == "running":
        ended = facts.Ended(status="failed", reason="Its parent room has stopped. Resume that one.")
    else:
        return []
    return [Entry(HUB, ended)]
