"""Decide the commands by which a person steps into a room: reply, pause, guide, remove, replace."""

from moothall.errors import Refusal, suggest_name
from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import FINAL_ENDINGS, Replied
from moothall.protocol.log.oversight import Dismissed, Guided, Paused, Replaced
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.policy import refusal_message
from moothall.rules import commands
from moothall.rules.flow.moves import question_audience
from moothall.rules.gate import rulings
from moothall.rules.state.room import Room


def reply(room: Room, command: commands.Reply, now: int) -> list[Entry]:
    """Record the asker's reply to an open question."""
    _require_no_probe(room)
    asked = room.find_open_question(command.question)
    if asked is None and 0 < command.question <= room.question_count:
        return []  # the reply was sent again
    is_overdue = (room.until or now) < now
    if is_overdue or not room.is_open:
        state = "gave up waiting" if room.status == "waiting" else f"is {room.status}"
        remedy = "Start a new one" if room.status in FINAL_ENDINGS else "Resume it, and reply again"
        raise Refusal("stale", f"The room {state}. {remedy}.")
    if asked is None:
        raise Refusal("unknown", "The room has no such question to reply to.")
    if room.pause:
        raise Refusal("stale", "The room is paused. Reply once it has been resumed.")
    if asked.approvers:
        remedy = "They use `moothall approve`."
        raise Refusal("forbidden", refusal_message("approvals", f"needs {asked.approvers}", remedy))
    if not command.text.strip():
        raise Refusal("invalid", "The reply is empty. Write one.")
    job = room.jobs[asked.work]
    replied = Replied(
        work=job.number, question=asked.question, text=command.text, metadata=command.metadata
    )
    return [Entry(f"@{command.by}", replied, question_audience(room, job))]


def intervene(room: Room, command: commands.Intervene) -> list[Entry]:
    """Record a pause, guidance, or the removal or replacement of a member."""
    fact = command.fact
    if room.status in FINAL_ENDINGS:
        raise Refusal("stale", f"The room is {room.status}, which is final.")
    if isinstance(fact, Paused):
        return _pause(room, command.by, fact)
    _require_no_probe(room)
    if isinstance(fact, Guided):
        return _guide(room, command.by, fact)
    return _remove_or_replace(room, command.by, fact)


def _pause(room: Room, by: str, fact: Paused) -> list[Entry]:
    if not room.is_open:
        raise Refusal("stale", f"The room is {room.status}, so there is nothing to pause.")
    # The asker can end a pause of their own, so someone else's pause replaces it.
    if room.pause and (room.pause.by not in (room.asker, HUB) or by == room.asker):
        return []
    return [Entry(f"@{by}", fact)]


def _guide(room: Room, by: str, fact: Guided) -> list[Entry]:
    if not fact.text.strip():
        raise Refusal("invalid", "The guidance is empty. Write some.")
    if fact.to is not None:
        _require_member(fact.to, list(room.speakers))
    if room.guidance[-1:] == (fact,):
        return []
    return [Entry(f"@{by}", fact, None if fact.to is None else (fact.to,))]


def _remove_or_replace(room: Room, by: str, fact: Dismissed | Replaced) -> list[Entry]:
    members = room.charter.members
    approvers = {check.validator for check in room.charter.checks if check.approvers}
    seated = [handle for handle, member in members.items() if member.seated]
    _require_member(fact.member, [handle for handle in seated if handle not in approvers])

    is_dismissed = fact.member in room.dismissed
    if isinstance(fact, Dismissed) and is_dismissed:
        return []
    if isinstance(fact, Replaced):
        successor = fact.successor.address
        current = members[fact.member]
        if successor == current.address and current.part is None and not is_dismissed:
            return []
        if successor in room.former_agents | {member.address for member in members.values()}:
            why = "has had a part in this room, so it might check its own draft"
            raise Refusal("invalid", f"{fact.successor.agent} {why}. Name another.")
    return [Entry(f"@{by}", fact), *_reject_pending_drafts(room, fact.member)]


def _reject_pending_drafts(room: Room, member: str) -> list[Entry]:
    """Reject the drafts that this member has at the gate, so that none passes without it."""
    why = "Its author was taken out of the room."
    return [
        rulings.reject(room, task, why, unmet=True)
        for task in room.tasks.values()
        if task.pending_draft
        and not task.poll
        and member in (task.pending_draft.author, task.speaker)
    ]


def _require_no_probe(room: Room) -> None:
    if room.charter.permits.probe:
        raise Refusal("forbidden", "This room is a probe of an assessment. It can be cancelled.")


def _require_member(handle: str, known: list[str]) -> None:
    if handle not in known:
        remedy = suggest_name(handle, known)
        raise Refusal("unknown", f"The room has no member {handle:.64}. {remedy}")
