"""The asker as a member. All of its work is a question to them, so the hub has no case for it."""

from moothall.checks.approval import ask_for_approval
from moothall.protocol.team.cards import Card, handle_for
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.board import Poll
from moothall.protocol.work.moves import AnyMove, Conclude, Say, Vote
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work

_HANDOVER = "I would like to hear what you think."


class Person:
    def __init__(self, name: str, description: str = "") -> None:
        self.card = Card(
            handle=handle_for(name), name=name, description=description, evidence_kind="approved"
        )

    def fingerprint(self) -> object:
        return "person"

    async def prepare(self, kit: RunResources) -> None:
        pass

    async def perform(self, work: Work) -> object:
        if work.draft:
            return ask_for_approval(work.draft, work, "Is this right? Reply yes, or say why not.")
        if work.poll:
            return _vote(work, work.poll)
        if work.brief.floor:
            return _take_turn(work, work.brief.floor)
        return work.ask(_joined(work.feedback, work.prompt, work.instruction))


def _vote(work: Work, poll: Poll) -> Vote:
    options = {
        str(number): option.text
        for number, (option, author) in enumerate(zip(poll.options, poll.authors, strict=True), 1)
        if author != work.brief.member
    }
    listed = (f"{number}. {text}" for number, text in options.items())
    question = _joined(*listed, "Which is best? Reply with its number.")
    while (reply := work.ask(question).strip(" .#)")) not in options:
        question = f"Reply with one of these numbers: {', '.join(options)}."
    return Vote(int(reply))


def _take_turn(work: Work, floor: TurnOptions) -> AnyMove:
    others = [one for one in floor.listeners if one.handle != work.brief.member]
    hints = []
    if len(others) > 1:
        hints += [f"/next moves on to {others[1].name}."]
    if len(others) > 2:
        hints += [f"Begin with @NAME to turn to: {', '.join(one.handle for one in others)}."]
    if "conclude" in work.moves and not floor.delivers:
        hints += ["/done ends the talk."]
    elif "conclude" in work.moves:
        hints += [
            "/done TEXT concludes." + " So does /done, with the last answer." * floor.has_result
        ]
    opening = "Your turn." if "say" in work.moves else "Your reply is put forward as the answer."
    question = _joined(work.feedback, work.prompt, " ".join([opening, *hints]))
    while (move := _read(work.ask(question), work, floor)) is None:
        question = " ".join(["That is not a move here.", *hints])
    return move


def _read(reply: str, work: Work, floor: TurnOptions) -> AnyMove | None:
    word, _, rest = (part.strip() for part in reply.strip().partition(" "))
    others = [one for one in floor.listeners if one.handle != work.brief.member]
    if word == "/done" and "conclude" in work.moves:
        text = rest or ("" if floor.delivers else "That is all.")
        return Conclude(text) if text or floor.has_result else None
    if word == "/next" and len(others) > 1:
        return Say(rest or _HANDOVER, others[1].handle)
    if word.startswith("/") and word[1:].isalpha():
        return None
    if "say" not in work.moves:
        return Conclude(reply)
    if word.startswith("@") and len(others) > 1:
        named = handle_for(word[1:].rstrip(",:"))
        to = next((o.handle for o in others if named in (o.handle, handle_for(o.name))), None)
        return Say(rest or _HANDOVER, to) if to else None
    return Say(reply)


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
