"""What the hub owes a room next.

This looks at the state alone, not at what led to it. So a room that is resumed, or read back after
a crash, goes on exactly as it would have.
"""

from moothall.protocol.cards import HUB
from moothall.protocol.charter import DELIVERED, GateCheck
from moothall.protocol.events import Entry
from moothall.protocol.facts import Ended, Ending, Offered
from moothall.rules import budget, gate
from moothall.rules.state import Job, Room

TRIES = 3
"""How often one piece of work may come back undone, or one check inconclusive."""


def owed(room: Room, now: int) -> Entry | None:
    if room.status != "running":
        return None
    if room.step == DELIVERED:
        return _end("delivered")
    if room.held and (ruling := gate.ruling(room, room.held)):
        return ruling
    if now >= budget.deadline(room):
        return _end("exhausted", f"The budget of {room.charter.budget.seconds:g} seconds is spent.")
    if room.jobs:
        return next(filter(None, map(_give_up, room.jobs.values())), None)
    if room.held and (check := gate.next_check(room)):
        return _offer_check(room, check)
    return _offer_floor(room)


def _give_up(job: Job) -> Entry | None:
    if job.cause == "budget":
        return _end("exhausted", job.error)
    hopeless = job.cause == "absent" or (job.cause == "setup" and not job.check)
    if job.failures < TRIES and not hopeless:
        return None
    if job.check is None:
        return _end("failed", f"{job.member} failed. {job.error}")
    why = "It is hidden, so its verdicts say why." if job.check.hidden else job.error
    return _end("inconclusive", f"The check {job.check.name} reached no verdict. {why}")


def _offer_check(room: Room, check: GateCheck) -> Entry:
    # Checks that need no model cost nothing, so even the last draft is still heard.
    if check.kind == "judged" and (spent := budget.overspent(room, checking=True)):
        return _end("exhausted", spent)
    return Entry(HUB, Offered(work=room.offers + 1, to=check.validator, check=check.name))


def _offer_floor(room: Room) -> Entry:
    if any(len(drafts) >= room.charter.attempts for drafts in room.rejections.values()):
        return _end("rejected", f"No draft passed in {room.charter.attempts} attempts.")
    if spent := budget.out_of_turns(room) or budget.overspent(room, checking=False):
        return _end("exhausted", spent)
    return Entry(HUB, Offered(work=room.offers + 1, to=room.floor.speaker))


def _end(status: Ending, reason: str = "") -> Entry:
    return Entry(HUB, Ended(status=status, reason=reason))
