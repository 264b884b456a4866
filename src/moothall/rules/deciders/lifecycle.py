"""Decide the commands that open, resume, end and erase a room."""

from moothall.errors import Refusal
from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import FINAL_ENDINGS
from moothall.protocol.log.oversight import Erased
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import Charter
from moothall.rules import budget, commands
from moothall.rules.deciders import hosting
from moothall.rules.state.room import Room

_NAMING_NO_FILES = {"unseen": (), "ran": None}
"""What an erased room's verdicts lose, since these fields name the asker's files."""


def open_room(room: Room | None, command: commands.Open) -> list[Entry]:
    """Record the charter, the inputs and the goal. `room` exists only if the key is reused."""
    if room is not None:
        require_same_opening(room, command.by, command.request)
        return []
    if not command.asked.goal.strip():
        raise Refusal("invalid", "The goal is empty. Say what you want done.")

    if command.workspace:
        require_no_redaction(command.charter)

    asker = f"@{command.by}"
    opened = facts.Opened(
        charter=command.charter,
        request=command.request,
        host=command.host,
        project=command.project,
    )
    entries = [Entry(asker, opened, ())]
    if command.recalled:
        entries.append(Entry(asker, command.recalled))
    if command.workspace:
        entries.append(Entry(asker, facts.Snapshotted(snapshot=command.workspace)))
    hidden_validators = tuple(check.validator for check in command.charter.checks if check.hidden)
    for given in command.inputs:
        entries.append(Entry(asker, given, hidden_validators if given.hidden else None))
    return [*entries, Entry(asker, command.asked)]


def require_same_opening(room: Room, asker: str, request: str) -> None:
    if (room.asker, room.request) != (asker, request):
        raise Refusal("conflict", "That key already opened a different room. Use a new key.")


def require_no_redaction(charter: Charter) -> None:
    """Refuse a team that redacts, for a room with a workspace: a snapshot is stored as it is."""
    if charter.redact:
        raise Refusal(
            "invalid", "A workspace cannot be redacted. Leave out `redact`, or give single files."
        )


def upload(room: Room, command: commands.Upload) -> list[Entry]:
    """Record a part of the snapshot, unless the room has it already."""
    parts = room.workspace.parts if room.workspace else ()
    if command.part.digest not in {part.digest for part in parts}:
        raise Refusal("invalid", "That is no part of this room's snapshot. Start a new room.")
    if command.part.digest not in room.missing_parts:
        return []
    if room.status in FINAL_ENDINGS:
        raise Refusal("stale", f"The room is {room.status}, which is final. Start a new one.")
    return [Entry(f"@{command.by}", facts.Uploaded(part=command.part))]


def resume(room: Room, command: commands.Resume) -> list[Entry]:
    """Set the room running again, perhaps with a new budget, a new policy or a changed team."""
    if room.status in FINAL_ENDINGS:
        raise Refusal("stale", f"The room is {room.status}, which is final. Start a new one.")
    has_stopped = room.pause or not room.is_open
    if has_stopped and command.since not in (None, room.since or room.opened):
        return []  # the command is meant for an earlier stop
    if room.pause and not room.may_lift_pause(command.by, overrules=command.overrules):
        raise Refusal(
            "forbidden", f"{room.pause.by} has paused the room. Ask an admin to resume it."
        )

    old = room.charter
    new = command.charter or old
    if room.workspace:
        require_no_redaction(new)
    team_changed = new.source != old.source
    if team_changed and not command.force:
        raise Refusal(
            "conflict",
            f"The team {old.team} has changed since this room began. Restore it, or go on under "
            "the changed team with --force (in Python, force=True).",
        )
    alive = set() if command.gone is None else hosting.asker_processes(room) - command.gone
    if team_changed and alive:
        raise Refusal(
            "conflict", "The room's process is still running the old team. Stop that one first."
        )

    limits = command.budget or (new if team_changed else old).budget
    charter = _changed_charter(room, new) if team_changed else command.amended
    if alive and room.status == "running" and (limits, charter) == (old.budget, None):
        return []
    kept = tuple(sorted(alive))
    resumed = facts.Resumed(
        budget=limits,
        charter=charter,
        origin=new.origin,
        kept=kept,
        uncertified=_loses_certificate(room, command),
    )
    return [Entry(f"@{command.by}", resumed, ())]


def cancel(room: Room, command: commands.Cancel) -> list[Entry]:
    """End the room for good."""
    if room.status == "cancelled":
        return []
    if room.status in FINAL_ENDINGS:
        raise Refusal("stale", f"The room is already {room.status}, so there is nothing to cancel.")
    ended = facts.Ended(status="cancelled", reason=f"Cancelled by {command.by}.")
    return [Entry(f"@{command.by}", ended)]


def exhaust(room: Room, command: commands.Exhaust) -> list[Entry]:
    """End a running room because a limit that spans rooms has been reached."""
    if room.status != "running":
        return []
    return [budget.end_exhausted(command.limit, command.reason)]


def erase(room: Room, command: commands.Erase) -> list[Entry]:
    """Record all that outlasts an ended room's content. The store then deletes the rest."""
    if room.erased:
        return []
    if room.status == "running" or room.status == "waiting":
        raise Refusal("stale", f"The room is {room.status}. Cancel it first.")
    erased = Erased(
        status=room.status,
        team=room.charter.team,
        asker=room.asker,
        opened=room.opened,
        verdicts=tuple(each.model_copy(update=_NAMING_NO_FILES) for each in command.verdicts),
        tally=room.tally.with_in_flight(),
        children=tuple(room.children),
    )
    return [Entry(f"@{command.by}" if command.by else HUB, erased)]


def _loses_certificate(room: Room, command: commands.Resume) -> bool:
    """Whether other code takes over, or the room gets a second chance that no tested case had."""
    charter = room.charter
    is_other_code = not charter.is_registered_team and command.version != charter.version
    return charter.certificate is not None and (is_other_code or not room.is_open)


def _changed_charter(room: Room, new: Charter) -> Charter:
    """Return the changed team's charter, or refuse it if the flow or the authors differ.

    The authors keep their old entries, since a receipt must credit whoever really wrote a draft.
    """
    old = room.charter
    reuses_a_recruit = any(
        handle in room.recruited or member.agent in room.recruited
        for handle, member in new.members.items()
    )
    if reuses_a_recruit or _fixed_parts(room, new) != _fixed_parts(room, old):
        raise Refusal("conflict", "A room cannot change its flow or its authors. Start a new one.")
    authors = {handle: member for handle, member in old.members.items() if member.speaks}
    return new.with_members(authors).model_copy(update={"parent": old.parent})


def _fixed_parts(room: Room, charter: Charter) -> object:
    """Return the parts of a charter that may not change once the room has opened."""
    flow = charter.flow.model_dump(exclude={"steps": {"__all__": {"instruction"}}})
    authors = {
        handle: (member.name, member.agent, member.part, member.owner, member.person)
        for handle, member in charter.members.items()
        if member.speaks and handle not in room.recruited
    }
    return flow, authors, charter.task_validator
