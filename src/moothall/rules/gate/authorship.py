"""Tell which models wrote a room's drafts, and what those models did not see."""

from moothall.protocol.log.facts import Drafted
from moothall.protocol.values import sha256
from moothall.protocol.work.authorship import Authorship
from moothall.protocol.work.verdicts import CommandRun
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
    """Return a member's notes on what it did not see, or a stock note if they must be withheld."""
    if unseen and _must_withhold_words(room, member):
        return ("a part of what it was given",)
    return unseen


def run_for_receipt(room: Room, member: str, ran: CommandRun | None) -> CommandRun | None:
    """Return the command that a validator ran, with no names in it if they must be withheld."""
    if not (ran and _must_withhold_words(room, member)):
        return ran
    still_failing = ("some tests",) if ran.still_failing else ()
    return CommandRun(command=f"sha256:{sha256(ran.command.encode())}", still_failing=still_failing)


def _must_withhold_words(room: Room, member: str) -> bool:
    """No policy has passed a member's words in a receipt, and a hidden check's may quote it."""
    is_unchecked = room.charter.has_policy_checks and not room.charter.members[member].operator
    return is_unchecked or visibility.runs_secret_check(room, member)
