"""Who else is in a room, from the point of view of the member that a piece of work is for."""

from moothall.protocol.views.brief import Colleague, TurnOptions
from moothall.protocol.work.board import Poll
from moothall.protocol.work.content import Completion, Message
from moothall.protocol.work.workspace import is_patch
from moothall.runtime.prompts.passages import count_earlier_messages
from moothall.runtime.work import Work


def other_members(work: Work) -> list[str]:
    """Return the handles of the other members who speak and take tasks."""
    return [handle for handle in work.members if handle != work.context.brief.member]


def other_listeners(work: Work, floor: TurnOptions) -> list[Colleague]:
    """Return the other members to whom the floor may be passed."""
    return [each for each in floor.listeners if each.handle != work.context.brief.member]


def said_so_far(work: Work) -> list[Message]:
    """Return the members' messages and results in this room."""
    in_this_room = work.history[count_earlier_messages(work) :]
    return [message for message in in_this_room if message.kind in ("say", "answer")]


def votable_drafts(work: Work, poll: Poll) -> dict[str, str]:
    """Return each other member's draft as a text, by its number in the poll. No two are alike."""
    numbers: dict[str, str] = {}
    for number, (draft, author) in enumerate(zip(poll.options, poll.authors, strict=True), 1):
        if author != work.context.brief.member:
            numbers.setdefault(_with_patch(draft), str(number))
    return {number: text for text, number in numbers.items()}


def _with_patch(draft: Completion) -> str:
    """Return the draft's text and any patch, since that text is then only an account of it."""
    patches = (file.content.decode(errors="replace") for file in draft.artifacts if is_patch(file))
    return "\n\n".join([draft.text, *patches])
