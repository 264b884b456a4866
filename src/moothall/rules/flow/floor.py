"""Work out who has the floor, which moves they may make, and who may speak next."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.protocol.team.cards import handle_for
from moothall.protocol.team.flow import Step
from moothall.rules.state.room import Job, Room
from moothall.rules.state.task import TaskState


class IllegalMove(Refusal):
    """A move that the flow does not allow. The message tells the member what is allowed."""

    def __init__(self, message: str) -> None:
        super().__init__("invalid", message)


class Destination(NamedTuple):
    """Where a speaker can pass the floor: a step, and who speaks there if anyone does."""

    step: str
    speaker: str | None


def eligible_speakers(room: Room, task: TaskState, step: Step) -> list[str]:
    """Return the step's speakers, without those who have failed or were removed."""
    excluded = task.failed_speakers | room.dismissed
    return [speaker for speaker in step.speakers or room.speakers if speaker not in excluded]


def next_speaker(room: Room, task: TaskState) -> str | None:
    """Return who gets the floor: whoever was named, unless another has news to hear first."""
    step = room.step_of(task)
    eligible = eligible_speakers(room, task, step)
    if step.kind == "turn" and "say" not in step.on:
        # The step is for a conclusion, and a person's next remark would be taken for one.
        agents = [speaker for speaker in eligible if not room.charter.members[speaker].person]
        eligible = agents or eligible
    with_news = [member for member, _ in task.news] if "assign" in step.on else []
    return next((each for each in (*with_news, task.speaker, *eligible) if each in eligible), None)


def speakers_after(room: Room, task: TaskState, step: Step, member: str) -> list[str]:
    """Return the step's eligible speakers in order, beginning with the one after this member."""
    everyone = step.speakers or room.speakers
    excluded = task.failed_speakers | room.dismissed
    start = everyone.index(member) + 1 if member in everyone else 0
    return [speaker for speaker in everyone[start:] + everyone[:start] if speaker not in excluded]


def destinations(room: Room, task: TaskState, member: str) -> dict[str, Destination]:
    """Return where this member can pass the floor, by name. The first is the default.

    A destination is named after its speaker, or after its step if that name is taken or missing.
    """
    here = room.step_of(task)
    if "say" not in here.on:
        return {}
    found: dict[str, Destination] = {}
    for name in (here.on["say"], *here.choices):
        step = room.charter.flow.steps[name]
        speakers = [] if step.kind == "split" else speakers_after(room, task, step, member)
        if len(speakers) < 2:
            only = speakers[0] if speakers else None
            found[only if only and only not in found else name] = Destination(name, only)
        else:
            for speaker in speakers[:1] if step.in_turn else speakers:
                found.setdefault(speaker, Destination(name, speaker))
    return found


def find_destination(room: Room, options: Mapping[str, Destination], to: str) -> Destination:
    """Return the option that `to` names, by speaker or by step. Raise IllegalMove if none fits."""
    if name := resolve_name(room, to, options):
        return options[name]
    first_by_step = {option.step: option for option in reversed([*options.values()])}
    if name := resolve_name(room, to, first_by_step):
        return first_by_step[name]
    raise IllegalMove(f"{to:.64} cannot speak next. Name one of: {', '.join(options)}.")


def resolve_name(room: Room, given: str, known: Collection[str]) -> str | None:
    """Return the one known handle or step that is meant, ignoring case and a model's markup."""
    if given in known:
        return given
    members = room.charter.members
    wanted = _normalize(given)
    matches = [
        name
        for name in known
        if wanted == _normalize(name)
        or (name in members and wanted == _normalize(members[name].name))
    ]
    return matches[0] if len(matches) == 1 else None


def reserves(room: Room) -> list[str]:
    """Return the team's members who have no seat yet, and can still be invited."""
    already_asked = room.declined | room.recruited
    return [
        handle
        for handle, member in room.charter.members.items()
        if member.speaks and not member.seated and handle not in already_asked
    ]


def vacancies(room: Room) -> int:
    """Return how many more of the hub's agents the room may bring in."""
    return room.charter.recruits - len(room.recruited - room.declined)


def legal_moves(room: Room, job: Job) -> tuple[str, ...]:
    """Return the types of move that can complete this job."""
    task = room.tasks[job.task]
    if job.duty == "poll":
        assert task.poll is not None
        answers = ("bid" if task.poll.poll.takes_bids else "vote", "decline")
        member = room.charter.members[job.member]
        # A voter's question has no way through the checks on messages.
        may_ask = member.seated and (member.person or not room.charter.checks_messages)
        return (*answers, "ask") if may_ask else answers
    if job.duty != "turn":
        return ("completion", "ask", "decline")
    edges = room.step_of(task).on
    allowed = {
        "say": "say" in edges,
        "assign": "assign" in edges,
        "wait": "assign" in edges and len(room.tasks) > 1,
        "invite": "say" in edges and (vacancies(room) > 0 or bool(reserves(room))),
        "conclude": "pass" in edges,
    }
    return (*(move for move, is_legal in allowed.items() if is_legal), "ask", "decline")


def _normalize(name: str) -> str:
    return handle_for(name[:200].replace("\\", "").strip(" \t\n*_`'\"@[].:")).replace("_", "-")
