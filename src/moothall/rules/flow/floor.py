"""Who has the floor, what they may do with it, and who may have it next."""

from collections.abc import Mapping
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.protocol.team.cards import handle_for
from moothall.protocol.team.flow import Step
from moothall.rules.state.room import Job, Room, TaskState


class IllegalMove(Refusal):
    """A move that the flow does not allow. The message tells its maker what would be."""

    def __init__(self, message: str) -> None:
        super().__init__("invalid", message)


class Destination(NamedTuple):
    step: str
    speaker: str | None


def eligible_speakers(room: Room, task: TaskState, step: Step) -> list[str]:
    out = task.benched | room.dismissed
    return [s for s in step.speakers or room.speakers if s not in out]


def next_speaker(room: Room, task: TaskState) -> str | None:
    """Whoever was named, unless another must first be told that a task of theirs has failed."""
    step = room.step_of(task)
    able = eligible_speakers(room, task, step)
    if step.kind == "turn" and "say" not in step.on:  # a person's next remark is no conclusion
        able = [s for s in able if not room.charter.members[s].person] or able
    to_tell = [member for member, _ in task.news] if "assign" in step.on else []
    return next((s for s in (*to_tell, task.speaker, *able) if s in able), None)


def speakers_after(room: Room, task: TaskState, step: Step, member: str) -> list[str]:
    """The step's speakers, beginning with the one after this member."""
    everyone, able = list(step.speakers or room.speakers), eligible_speakers(room, task, step)
    start = everyone.index(member) + 1 if member in everyone else 0
    return [s for s in everyone[start:] + everyone[:start] if s in able]


def destinations(room: Room, task: TaskState, member: str) -> dict[str, Destination]:
    """Where the floor can go from this member, by name. The first is the default."""
    here, places = room.step_of(task), dict[str, Destination]()
    for name in (here.on["say"], *here.choices) if "say" in here.on else ():
        step = room.charter.flow.steps[name]
        able = [] if step.kind == "split" else speakers_after(room, task, step, member)
        if len(able) < 2:
            only = able[0] if able else None
            places[only if only and only not in places else name] = Destination(name, only)
        else:
            for listener in able[:1] if step.in_turn else able:
                places.setdefault(listener, Destination(name, listener))
    return places


def find_destination(room: Room, places: Mapping[str, Destination], to: str) -> Destination:
    by_step = {place.step: place for place in reversed([*places.values()])}
    if named := resolve_name(room, to, places):
        return places[named]
    if named := resolve_name(room, to, by_step):
        return by_step[named]
    raise IllegalMove(f"{to:.64} cannot speak next. Name one of: {', '.join(places)}.")


def resolve_name(room: Room, given: str, known: Mapping[str, object] | list[str]) -> str | None:
    """The one handle or step that this means, however a model has dressed it up."""
    if given in known:
        return given
    members, wanted = room.charter.members, _plain(given)
    matches = [
        name
        for name in known
        if wanted == _plain(name) or (name in members and wanted == _plain(members[name].name))
    ]
    return matches[0] if len(matches) == 1 else None


def _plain(name: str) -> str:
    return handle_for(name[:200].replace("\\", "").strip(" \t\n*_`'\"@[].:")).replace("_", "-")


def may_invite(room: Room) -> bool:
    return vacancies(room) > 0 or bool(reserves(room))


def reserves(room: Room) -> list[str]:
    return [
        handle
        for handle, member in room.charter.members.items()
        if member.speaks and not member.seated and handle not in room.declined | room.recruited
    ]


def vacancies(room: Room) -> int:
    return room.charter.recruits - len(room.recruited - room.declined)


def legal_moves(room: Room, job: Job) -> tuple[str, ...]:
    task, member = room.tasks[job.task], room.charter.members[job.member]
    if job.duty == "poll":
        assert task.poll is not None
        # A voter's question has no way through the checks on messages.
        asks = member.seated and (member.person or not room.charter.checks_messages)
        return ("bid" if task.poll.poll.takes_bids else "vote", "decline", *(["ask"] * asks))
    if job.duty != "turn":
        return ("completion", "ask", "decline")
    on = room.step_of(task).on
    allowed = {
        "say": "say" in on,
        "assign": "assign" in on,
        "wait": "assign" in on and len(room.tasks) > 1,
        "invite": "say" in on and may_invite(room),
        "conclude": "pass" in on,
    }
    return (*(move for move, legal in allowed.items() if legal), "ask", "decline")
