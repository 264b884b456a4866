"""Tell which models wrote a room's drafts, and what those models did not see."""

from moothall.protocol.log.facts import Drafted
from moothall.protocol.work.authorship import Authorship
from moothall.rules.gate import visibility
from moothall.rules.state.room import Room


def key_of(draft: Drafted) -> tuple[str, str]:
    """Return the draft's key in `Room.authorship`: the task that it was written in, and by whom."""
    return (draft.task if draft.adopts is None else draft.adopts, draft.author)


def models_behind(room: Room, draft: Drafted) -> tuple[str, ...]:
    """Return the models that wrote a draft.

    An author that called no model can only have passed on others' words, so then all count.
    """
    own = room.authorship.get(key_of(draft), Authorship())
    return own.models or room_authorship(room).models


def room_authorship(room: Room) -> Authorship:
    """Return all authors' models and notes together. Each note begins with its member's handle."""
    return Authorship(
        models=tuple(model for each in room.authorship.values() for model in each.models),
        unseen=tuple(
            f"{member}: {note}"
            for (_, member), each in room.authorship.items()
            for note in notes_for_receipt(room, member, each.unseen)
        ),
    )


def notes_for_receipt(room: Room, member: str, unseen: tuple[str, ...]) -> tuple[str, ...]:
    """Return a member's notes on what it did not see, or a stock note if they must be withheld.

    No policy has passed these notes, and those of a hidden check may quote the check.
    """
    is_unchecked = room.charter.has_policy_checks and not room.charter.members[member].operator
    if unseen and (is_unchecked or visibility.runs_secret_check(room, member)):
        return ("a part of what it was given",)
    return unseen
