"""Apply the fact that makes a copy of a room's events into a room of its own."""

from moothall.protocol.log.facts import Branched
from moothall.protocol.log.oversight import Paused
from moothall.rules.state.room import Pause, Room, replace


def branched(room: Room, fact: Branched, actor: str) -> Room:
    """Pause the room. It keeps the work that was done, and no verdict or permission for more."""
    room = room.without_jobs(*(job for job in room.jobs.values() if job.duty == "check"))
    for task in room.tasks.values():
        room = room.with_task(task, verdicts=(), has_quorum=False)
    for job in room.jobs.values():
        replies = tuple(reply for reply in job.replies if not reply.once)
        room = room.with_job(
            job,
            begun_in=job.begun_in or (fact.room if job.fence else ""),
            replies=replies,
            approved_by=(),
            approval_outcomes={},
        )
    children = {name: child._replace(running=False) for name, child in room.children.items()}
    return replace(
        room.without_leases(),
        branch=fact,
        children=children,
        status="waiting",
        until=None,
        pause=Pause(actor.removeprefix("@"), Paused(reason="It is a new branch.")),
    )
