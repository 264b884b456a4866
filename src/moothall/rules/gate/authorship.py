"""Keep track of which models wrote a room's drafts, and of what they did not see."""

from moothall.protocol.log.facts import Drafted
from moothall.protocol.work.authorship import Authorship
from moothall.rules.gate import visibility
from moothall.rules.state.room import Job, Room, replace


def add(room: Room, job: Job, more: Authorship) -> Room:
    if not job.is_authoring:
        return room
    key = (job.task, job.member)
    known = room.authorship.get(key, Authorship())
    return replace(room, authorship={**room.authorship, key: known + more})


def forget(room: Room, rejected: Drafted) -> Room:
    """The next draft may come from another model, which may read more."""
    gone = _key_of(rejected)
    kept = {key: known for key, known in room.authorship.items() if key != gone}
    return replace(room, authorship=kept)


def models_behind(room: Room, draft: Drafted) -> tuple[str, ...]:
    """Its author's models. An author that called none can only have passed on the others' words."""
    own = room.authorship.get(_key_of(draft), Authorship())
    return own.models or room_authorship(room).models


def room_authorship(room: Room) -> Authorship:
    """All of its authors' together, with each thing unseen named by who did not see it."""
    known = room.authorship.items()
    return Authorship(
        models=tuple(model for _, each in known for model in each.models),
        unseen=tuple(
            f"{member}: {note}"
            for (_, member), each in known
            for note in notes_for_receipt(room, member, each.unseen)
        ),
    )


def notes_for_receipt(room: Room, member: str, unseen: tuple[str, ...]) -> tuple[str, ...]:
    """The asker reads these notes. No policy has passed them, and a hidden check's may quote it."""
    is_unchecked = room.charter.has_policy_checks and not room.charter.members[member].operator
    secret = visibility.secret_checks(room.charter, room.asker)
    if unseen and (is_unchecked or any(check.validator == member for check in secret)):
        return ("a part of what it was given",)
    return unseen


def _key_of(draft: Drafted) -> tuple[str, str]:
    return (draft.task if draft.adopts is None else draft.adopts, draft.author)
