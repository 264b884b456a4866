"""Who else is in a room, from the point of view of the member that a piece of work is for."""

from moothall.protocol.views.brief import Colleague, TurnOptions
from moothall.protocol.work.board import Poll
from moothall.runtime.work import Work


def other_members(work: Work) -> list[str]:
    """Return the handles of the other members who speak and take tasks."""
    return [handle for handle in work.members if handle != work.context.brief.member]


def other_listeners(work: Work, floor: TurnOptions) -> list[Colleague]:
    """Return the other members to whom the floor may be passed."""
    return [each for each in floor.listeners if each.handle != work.context.brief.member]


def votable_drafts(work: Work, poll: Poll) -> dict[str, str]:
    """Return the text of each other member's draft, by its number in the poll."""
    options = enumerate(zip(poll.options, poll.authors, strict=True), 1)
    return {
        str(number): draft.text
        for number, (draft, author) in options
        if author != work.context.brief.member
    }
