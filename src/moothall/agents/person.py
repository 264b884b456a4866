"""`Person`: the asker as a member, whose every piece of work is put to them as a question."""

from moothall.agents.members import other_listeners, votable_drafts
from moothall.checks.approval import ask_for_approval
from moothall.protocol.team.cards import Card, handle_for
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.board import Poll
from moothall.protocol.work.moves import AnyMove, Conclude, Say, Vote
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work

_HANDOVER = "I would like to hear what you think."


class Person:
    """Turns work into a question to the asker, and their reply into a move."""

    def __init__(self, name: str, description: str = "") -> None:
        self.card = Card(
            handle=handle_for(name), name=name, description=description, evidence_kind="approved"
        )

    def fingerprint(self) -> object:
        return "person"

    async def prepare(self, resources: RunResources) -> None:
        pass

    async def perform(self, work: Work) -> object:
        if work.draft:
            return ask_for_approval(work.draft, work, "Is this right? Reply yes, or say why not.")
        if work.poll:
            return _vote(work, work.poll)
        if floor := work.context.brief.floor:
            return _take_turn(work, floor)
        return work.ask(_paragraphs(work.feedback, work.prompt, work.instruction))


def _vote(work: Work, poll: Poll) -> Vote:
    drafts = votable_drafts(work, poll)
    numbered = (f"{number}. {text}" for number, text in drafts.items())
    question = _paragraphs(*numbered, "Which is best? Reply with its number.")
    while True:
        reply = work.ask(question).strip(" .#)")
        if reply in drafts:
            return Vote(int(reply))
        question = f"Reply with one of these numbers: {', '.join(drafts)}."


def _take_turn(work: Work, floor: TurnOptions) -> AnyMove:
    hints = _command_hints(work, floor)
    opening = "Your turn." if "say" in work.moves else "Your reply is put forward as the answer."
    question = _paragraphs(work.feedback, work.prompt, " ".join([opening, *hints]))
    while True:
        move = _parse_move(work.ask(question), work, floor)
        if move is not None:
            return move
        question = " ".join(["That is not a move here.", *hints])


def _command_hints(work: Work, floor: TurnOptions) -> list[str]:
    others = other_listeners(work, floor)
    hints = []
    if len(others) > 1:
        hints.append(f"/next moves on to {others[1].name}.")
    if len(others) > 2:
        hints.append(f"Begin with @NAME to turn to: {', '.join(each.handle for each in others)}.")
    if "conclude" not in work.moves:
        return hints
    if not floor.delivers:
        return [*hints, "/done ends the talk."]
    hints.append("/done TEXT concludes.")
    if floor.has_result:
        hints.append("So does /done, with the last answer.")
    return hints


def _parse_move(reply: str, work: Work, floor: TurnOptions) -> AnyMove | None:
    """Return the move that the reply means, or None if it is a command that is not allowed."""
    word, _, rest = (part.strip() for part in reply.strip().partition(" "))
    others = other_listeners(work, floor)
    if word == "/done" and "conclude" in work.moves:
        if not floor.delivers:
            return Conclude(rest or "That is all.")
        return Conclude(rest) if rest or floor.has_result else None
    if word == "/next" and len(others) > 1:
        return Say(rest or _HANDOVER, others[1].handle)
    if word.startswith("/") and word[1:].isalpha():
        return None
    if "say" not in work.moves:
        return Conclude(reply)
    if word.startswith("@") and len(others) > 1:
        named = handle_for(word[1:].rstrip(",:"))
        for listener in others:
            if named in (listener.handle, handle_for(listener.name)):
                return Say(rest or _HANDOVER, listener.handle)
        return None
    return Say(reply)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
