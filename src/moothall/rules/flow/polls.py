"""Open polls, take their votes and count them.

A poll puts one question to several members at once. It decides who joins the room, who takes a
task, whether a conclusion has its quorum, or which of several rival drafts goes on.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Closed, Decided, Ended, Polled, Voted
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import Member
from moothall.protocol.work.board import Poll
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import AnyMove, Bid, Invite, Vote
from moothall.rules.flow import floor
from moothall.rules.flow.floor import IllegalMove
from moothall.rules.gate import checks, rulings, visibility
from moothall.rules.state.room import Job, Room
from moothall.rules.state.task import PassedDraft, TaskState


def invite(
    room: Room, task: TaskState, member: str, move: Invite, found: Mapping[str, Member]
) -> list[Entry]:
    """Ask reserves, and those of the hub's agents that are in `found`, whether they will join."""
    members = room.charter.members
    reserves = floor.reserves(room)
    invited_reserves: list[str] = []
    newcomers: dict[str, Member] = {}
    for name in move.agents:
        if reserve := floor.resolve_name(room, name, reserves):
            invited_reserves.append(reserve)
        elif name in members or any(name == other.agent for other in members.values()):
            state = "has declined" if name in room.declined else "is in the room already"
            raise IllegalMove(f"{name} {state}. Invite another.")
        elif name in found:
            newcomers[name] = found[name].model_copy(update={"seated": False})
        else:
            hint = f" The reserves are: {', '.join(reserves)}." if reserves else ""
            raise IllegalMove(f"There is no agent {name:.64} that this room may invite.{hint}")
    voters = tuple(dict.fromkeys([*invited_reserves, *newcomers]))
    if not voters:
        raise IllegalMove("Name at least one agent to invite.")
    vacancies = floor.vacancies(room)
    if len(newcomers) > vacancies:
        raise IllegalMove(f"The room has space for {vacancies} more of the hub's agents.")

    # An invitation does not pass the gate, so where its words would have to, it carries the goal.
    needs_checking = room.charter.checks_messages or (
        visibility.must_pass_policy(room, member) and visibility.asker_takes_part(room)
    )
    text = move.text if move.text and not needs_checking else room.asked.goal
    poll = Poll(about="invitation", text=text)
    return [Entry(member, Polled(task=task.name, poll=poll, voters=voters, newcomers=newcomers))]


def open_bidding(task: TaskState) -> Entry:
    """Ask the task's bidders who will take it."""
    poll = Poll(about="task", text=task.text)
    return Entry(HUB, Polled(task=task.name, poll=poll, voters=task.bidders))


def propose_conclusion(room: Room, task: TaskState) -> Entry:
    """Ask the step's other speakers whether they back the pending draft."""
    assert task.pending_draft is not None
    everyone = room.step_of(task).speakers or room.speakers
    voters = tuple(speaker for speaker in everyone if speaker != task.speaker)
    question = checks.question_for(room, task)
    poll = Poll(about="conclusion", text=question, options=(task.pending_draft.content,))
    return Entry(HUB, Polled(task=task.name, poll=poll, voters=voters), voters)


def compare_drafts(room: Room, task: TaskState, rivals: Sequence[PassedDraft]) -> Entry:
    """Ask the split's speakers which of the rival drafts is best."""
    poll = Poll(
        about="drafts",
        text=checks.question_for(room, task),
        options=tuple(rival.content for rival in rivals),
        authors=tuple(rival.author for rival in rivals),
    )
    voters = tuple(floor.eligible_speakers(room, task, room.step_of(task)))
    return Entry(HUB, Polled(task=task.name, poll=poll, voters=voters), voters)


def rival_results(room: Room, task: TaskState) -> list[PassedDraft]:
    """Return the results of the branches that the task awaits, in the order that they passed."""
    return [
        branch.result
        for branch in room.closed_tasks.values()
        if branch.name in task.awaiting and branch.status == "done" and branch.result
    ]


def cast_vote(room: Room, job: Job, move: AnyMove) -> Entry:
    """Record a member's bid or vote. Raise IllegalMove if the poll takes no such move."""
    polled = room.tasks[job.task].poll
    assert polled is not None
    poll = polled.poll
    match move:
        case Bid() if poll.takes_bids:
            voted = Voted(work=job.number, weight=move.confidence)
        case Completion() if poll.takes_bids:  # an agent that knows only tasks is willing
            voted = Voted(work=job.number, weight=Bid().confidence)
        case Vote() if move.option <= len(poll.options):
            if poll.authors and poll.authors[move.option - 1] == job.member:
                raise IllegalMove(
                    f"Option {move.option} is your own. Vote for another, or decline."
                )
            voted = Voted(work=job.number, weight=1, option=move.option)
        case _:
            wanted = "bid" if poll.takes_bids else f"vote from 1 to {len(poll.options)}"
            raise IllegalMove(f"This is a poll. Return a {wanted}, or decline.")
    return _vote_entry(room, job, voted)


def vote_no(room: Room, job: Job, reason: str) -> Entry:
    """Record a no for a member that declined, failed or stayed away."""
    voted = Voted(work=job.number, weight=0, reason=reason, missing=job.cause != "declined")
    return _vote_entry(room, job, voted)


def count_votes(room: Room, task: TaskState, polled: Polled) -> list[Entry]:
    """Return the poll's outcome, or no entries while the outstanding votes could change it."""
    outstanding = len(polled.voters) - len(task.votes)
    match polled.poll.about:
        case "invitation":
            return [] if outstanding else _count_acceptances(task)
        case "task":
            return _count_bids(room, task, outstanding)
        case "conclusion":
            return _count_backers(room, task, outstanding)
        case "drafts":
            return [] if outstanding else _count_preferences(room, task)


def _count_acceptances(task: TaskState) -> list[Entry]:
    joined = [voter for voter, vote in task.votes.items() if vote.weight]
    summary = " ".join([*(f"{voter} joins." for voter in joined), _describe_noes(task.votes)])
    return [_decided(task, joined, summary)]


def _count_bids(room: Room, task: TaskState, outstanding: int) -> list[Entry]:
    workload = Counter(other.speaker for other in room.tasks.values() if other.assigner)
    bids = {voter: vote.weight for voter, vote in task.votes.items() if vote.weight}

    def rank(bidder: str) -> tuple[float, int, int]:
        """Of equal bids, the least busy member's wins, and then the first member's."""
        return bids[bidder], -workload[bidder], -task.bidders.index(bidder)

    best = max(bids, key=rank, default=None)
    if best and (bids[best] == 1 or not outstanding):
        return [_decided(task, [best], f"{best} takes the task {task.name}.")]
    if outstanding:
        return []
    reason = f"Nobody took it. {_describe_noes(task.votes)}"
    return [Entry(HUB, Closed(task=task.name, status="failed", reason=reason))]


def _count_backers(room: Room, task: TaskState, outstanding: int) -> list[Entry]:
    assert task.pending_draft is not None
    step = room.step_of(task)
    everyone = len(step.speakers or room.speakers)
    needed = step.quorum if isinstance(step.quorum, int) else everyone // 2 + 1
    backers = 1 + sum(bool(vote.weight) for vote in task.votes.values())  # with its proposer
    if backers < needed <= backers + outstanding:
        return []
    summary = f"{backers} of {everyone} back the conclusion, and it needs {needed}."
    if backers >= needed:
        return [_decided(task, [task.pending_draft.author], summary)]

    missing = {voter: vote for voter, vote in task.votes.items() if vote.missing}
    if backers + len(missing) + outstanding >= needed:
        # The voters who failed could have made the quorum, and that is no fault of the draft's.
        reason = f"{summary} {_describe_noes(missing)}"
        return [] if outstanding else [Entry(HUB, Ended(status="inconclusive", reason=reason))]
    feedback = f"{summary} {_describe_noes(task.votes)}"
    return [_decided(task, [], summary), rulings.reject(room, task, feedback)]


def _count_preferences(room: Room, task: TaskState) -> list[Entry]:
    votes = Counter(vote.option for vote in task.votes.values())
    drafts = rival_results(room, task)
    option = max(range(1, len(drafts) + 1), key=votes.__getitem__)  # a tie goes to the earliest
    winner = drafts[option - 1]
    summary = f"The draft of {winner.author} wins with {votes[option]} of {len(task.votes)} votes."
    if not votes[option]:
        summary = f"Nobody voted, so the first draft to pass wins: that of {winner.author}."
    return [_decided(task, [winner.author], summary), rulings.hold_draft(room, task, None, winner)]


def _vote_entry(room: Room, job: Job, voted: Voted) -> Entry:
    """Return a vote's entry. A vote on drafts is for the voters alone, as the drafts are."""
    polled = room.tasks[job.task].poll
    assert polled is not None
    return Entry(job.member, voted, None if polled.poll.takes_bids else polled.voters)


def _describe_noes(votes: Mapping[str, Voted]) -> str:
    return " ".join(
        f"{voter} {'gave no answer' if vote.missing else 'declines'}. {vote.reason:.500}".strip()
        for voter, vote in votes.items()
        if not vote.weight
    )


def _decided(task: TaskState, chosen: Sequence[str], summary: str) -> Entry:
    return Entry(HUB, Decided(task=task.name, chosen=tuple(chosen), summary=summary.strip()))
