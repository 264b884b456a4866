"""Questions to several members at once: who joins, who takes a task, and which draft goes on."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Closed, Decided, Ended, Polled, Voted
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import Member
from moothall.protocol.work.board import Poll
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import AnyMove, Bid, Invite, Vote
from moothall.rules.flow import floor
from moothall.rules.flow.floor import IllegalMove
from moothall.rules.gate import rulings, visibility
from moothall.rules.state.room import Job, PassedDraft, Room, TaskState, replace


def invite(
    room: Room, task: TaskState, member: str, move: Invite, found: Mapping[str, Member]
) -> list[Entry]:
    """`found` holds those of the hub's agents that the room may use."""
    members, reserves = room.charter.members, floor.reserves(room)
    guests, newcomers = list[str](), dict[str, Member]()
    for name in move.agents:
        if reserve := floor.resolve_name(room, name, reserves):
            guests.append(reserve)
        elif name in members or any(name == other.agent for other in members.values()):
            state = "has declined" if name in room.declined else "is in the room already"
            raise IllegalMove(f"{name} {state}. Invite another.")
        elif name in found:
            newcomers[name] = found[name].model_copy(update={"seated": False})
        else:
            spare = f" The reserves are: {', '.join(reserves)}." if reserves else ""
            raise IllegalMove(f"There is no agent {name:.64} that this room may invite.{spare}")
    if not (voters := tuple(dict.fromkeys([*guests, *newcomers]))):
        raise IllegalMove("Name at least one agent to invite.")
    if len(newcomers) > floor.vacancies(room):
        raise IllegalMove(
            f"The room has space for {floor.vacancies(room)} more of the hub's agents."
        )
    # Where messages are checked, an invitation carries no words of its maker's.
    unchecked = visibility.must_pass_policy(room, member) and visibility.asker_takes_part(room)
    text = (
        room.asked.goal
        if room.charter.checks_messages or unchecked
        else move.text or room.asked.goal
    )
    poll = Poll(about="invitation", text=text)
    return [Entry(member, Polled(task=task.name, poll=poll, voters=voters, newcomers=newcomers))]


def open_bidding(task: TaskState) -> Entry:
    poll = Poll(about="task", text=task.text)
    return Entry(HUB, Polled(task=task.name, poll=poll, voters=task.bidders))


def propose_conclusion(room: Room, task: TaskState) -> Entry:
    assert task.held is not None
    everyone = room.step_of(task).speakers or room.speakers
    voters = tuple(speaker for speaker in everyone if speaker != task.speaker)
    poll = Poll(
        about="conclusion", text=rulings.question_for(room, task), options=(task.held.content,)
    )
    return Entry(HUB, Polled(task=task.name, poll=poll, voters=voters), voters)


def compare_drafts(room: Room, task: TaskState, rivals: Sequence[PassedDraft]) -> Entry:
    poll = Poll(
        about="drafts",
        text=rulings.question_for(room, task),
        options=tuple(rival.content for rival in rivals),
        authors=tuple(rival.author for rival in rivals),
    )
    voters = tuple(floor.eligible_speakers(room, task, room.step_of(task)))
    return Entry(HUB, Polled(task=task.name, poll=poll, voters=voters), voters)


def rival_results(room: Room, task: TaskState) -> list[PassedDraft]:
    """The results of the branches that it waits for, in the order in which they passed."""
    done = (t for t in room.closed_tasks.values() if t.name in task.awaiting and t.status == "done")
    return [branch.result for branch in done if branch.result]


def cast_vote(room: Room, job: Job, move: AnyMove) -> Entry:
    polled = room.tasks[job.task].poll
    assert polled is not None
    poll = polled.poll
    match move:
        case Bid() if poll.takes_bids:
            voted = Voted(work=job.work, weight=move.confidence)
        case Completion() if poll.takes_bids:  # an agent that knows only tasks is willing
            voted = Voted(work=job.work, weight=Bid().confidence)
        case Vote() if move.option <= len(poll.options):
            if poll.authors[move.option - 1 : move.option] == (job.member,):
                raise IllegalMove(
                    f"Option {move.option} is your own. Vote for another, or decline."
                )
            voted = Voted(work=job.work, weight=1, option=move.option)
        case _:
            wanted = "bid" if poll.takes_bids else f"vote from 1 to {len(poll.options)}"
            raise IllegalMove(f"This is a poll. Return a {wanted}, or decline.")
    return Entry(job.member, voted, None if poll.takes_bids else polled.voters)


def vote_no(room: Room, job: Job, reason: str) -> Entry:
    """A member that declined, failed or stayed away has said no."""
    polled = room.tasks[job.task].poll
    assert polled is not None
    voted = Voted(work=job.work, weight=0, reason=reason, missing=job.cause != "declined")
    return Entry(job.member, voted, None if polled.poll.takes_bids else polled.voters)


def count_votes(room: Room, task: TaskState, polled: Polled) -> list[Entry]:
    """Nothing, while the votes that are still out could change it."""
    return _COUNTS[polled.poll.about](room, task, len(polled.voters) - len(task.votes))


def _count_guests(room: Room, task: TaskState, out: int) -> list[Entry]:
    joined = [voter for voter, vote in task.votes.items() if vote.weight]
    summary = " ".join([*(f"{guest} joins." for guest in joined), _noes(task)])
    return [] if out else [_decided(task, joined, summary)]


def _count_bids(room: Room, task: TaskState, out: int) -> list[Entry]:
    busy = Counter(other.speaker for other in room.tasks.values() if other.assigner)
    bids = {voter: vote.weight for voter, vote in task.votes.items() if vote.weight}
    # Of equal bids, the least busy member's wins.
    best = max(bids, key=lambda b: (bids[b], -busy[b], -task.bidders.index(b)), default=None)
    if best and (bids[best] == 1 or not out):
        return [_decided(task, [best], f"{best} takes the task {task.name}.")]
    failed = Closed(task=task.name, status="failed", reason=f"Nobody took it. {_noes(task)}")
    return [] if out else [Entry(HUB, failed)]


def _count_backers(room: Room, task: TaskState, out: int) -> list[Entry]:
    assert task.held is not None
    step = room.step_of(task)
    everyone = len(step.speakers or room.speakers)
    needed = step.quorum if isinstance(step.quorum, int) else everyone // 2 + 1
    backers = 1 + sum(bool(vote.weight) for vote in task.votes.values())
    if backers < needed <= backers + out:
        return []
    summary = f"{backers} of {everyone} back the conclusion, and it needs {needed}."
    if backers >= needed:
        return [_decided(task, [task.held.author], summary)]
    if backers + sum(vote.missing for vote in task.votes.values()) + out >= needed:
        absent = {voter: vote for voter, vote in task.votes.items() if vote.missing}
        reason = f"{summary} {_noes(replace(task, votes=absent))}"
        unheard = Ended(status="inconclusive", reason=reason)
        return [] if out else [Entry(HUB, unheard)]  # no fault of the draft's
    return [_decided(task, [], summary), rulings.reject(room, task, f"{summary} {_noes(task)}")]


def _count_votes(room: Room, task: TaskState, out: int) -> list[Entry]:
    if out:
        return []
    votes, drafts = Counter(vote.option for vote in task.votes.values()), rival_results(room, task)
    option = max(range(1, len(drafts) + 1), key=votes.__getitem__)  # a tie goes to the earliest
    winner = drafts[option - 1]
    summary = f"The draft of {winner.author} wins with {votes[option]} of {len(task.votes)} votes."
    if not votes[option]:
        summary = f"Nobody voted, so the first draft to pass wins: that of {winner.author}."
    return [_decided(task, [winner.author], summary), rulings.hold_draft(room, task, None, winner)]


_COUNTS: dict[str, Callable[[Room, TaskState, int], list[Entry]]] = {
    "invitation": _count_guests,
    "task": _count_bids,
    "conclusion": _count_backers,
    "drafts": _count_votes,
}


def _noes(task: TaskState) -> str:
    return " ".join(
        f"{voter} {'gave no answer' if vote.missing else 'declines'}. {vote.reason:.500}".strip()
        for voter, vote in task.votes.items()
        if not vote.weight
    )


def _decided(task: TaskState, chosen: Sequence[str], summary: str) -> Entry:
    return Entry(HUB, Decided(task=task.name, chosen=tuple(chosen), summary=summary.strip()))
