"""Read a validator's verdict, record who gave it, and tell when an earlier verdict still holds."""

from pydantic import ValidationError

from moothall.protocol.log.events import Entry
from moothall.protocol.log.facts import Drafted, Examined, Judged
from moothall.protocol.team.charter import OUTPUT_CHECK, Member
from moothall.protocol.work.authorship import share_a_model
from moothall.protocol.work.board import GOAL
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import AnyMove
from moothall.protocol.work.verdicts import VERDICT_ADAPTER, Independence, Verdict
from moothall.rules.gate import authorship
from moothall.rules.gate.checks import checks_for, question_for
from moothall.rules.state.room import Job, Room
from moothall.rules.state.task import TaskState


def parse_verdict(move: AnyMove) -> Verdict:
    """Return the verdict in a validator's completion. Any other reply is inconclusive."""
    try:
        return VERDICT_ADAPTER.validate_python(move.data if isinstance(move, Completion) else None)
    except ValidationError:
        return Verdict("inconclusive", "The validator's reply was not a readable verdict.")


def record_verdict(room: Room, job: Job, verdict: Verdict) -> Entry:
    """Return the entry for a check's verdict, with who gave it and how independent they are."""
    draft = room.tasks[job.task].pending_draft
    assert draft is not None
    assert job.check is not None
    validator = room.charter.members[job.member]
    model = ", ".join(dict.fromkeys(call.model for call in job.calls)) or verdict.model
    author_models = authorship.models_behind(room, draft)
    judged = Judged(
        work=job.number,
        draft=draft.draft,
        check=job.check.name,
        stock=job.check.terms.check if job.check.terms else None,
        kind=job.check.kind,
        validator=job.member,
        owner=validator.owner,
        independence=_independence(room.charter.members[draft.author], validator),
        model=model,
        same_model=bool(model and share_a_model(model.split(", "), author_models)),
        unseen=authorship.notes_for_receipt(room, job.member, verdict.unseen),
        ran=authorship.run_for_receipt(room, job.member, verdict.ran),
        abstained=verdict.abstains and verdict.outcome == "inconclusive",
        **VERDICT_ADAPTER.dump_python(verdict, exclude={"model", "unseen", "ran", "abstains"}),
    )
    if room.runs_early(job):
        return Entry(job.member, Examined(verdict=judged), (job.member,))
    return count_verdict(room, job, judged)


def count_verdict(room: Room, job: Job, judged: Judged) -> Entry:
    """Return the entry by which a verdict counts, once the checks before it have had their say."""
    draft = room.tasks[job.task].pending_draft
    assert draft is not None
    assert job.check is not None
    if judged.abstained and not _may_abstain(room, job):
        judged = judged.model_copy(update={"abstained": False})
    audience = (job.member,) if job.check.hidden else (job.member, draft.author)
    return Entry(job.member, judged, audience)


def basis_of_verdicts(room: Room) -> tuple[str, ...]:
    """Return what checks go by that can change while a room is open: team, policy and guidance.

    A branch has a basis of its own, so that no verdict of its original goes into its receipt.
    """
    guidance = (guided.text for guided in room.guidance)
    original = room.branch.room if room.branch else ""
    return (room.charter.source, room.charter.permits.digest, original, *guidance)


def reusable_verdicts(room: Room, task: TaskState, draft: Drafted) -> tuple[Judged, ...]:
    """Return the verdicts that carry over when a draft puts forward another task's result.

    A result need not pass the team's checks twice, if its question and their basis are the same.
    """
    source = room.closed_tasks.get(draft.adopts or GOAL)
    earlier = source.result if source else None
    if earlier is None or earlier.question != question_for(room, task):
        return ()
    if earlier.basis != basis_of_verdicts(room):
        return ()
    due = {check.name for check in checks_for(room, task, draft.author)}
    reusable = due & {check.name for check in room.charter.checks}
    return tuple(verdict for verdict in earlier.verdicts if verdict.check in reusable)


def _may_abstain(room: Room, job: Job) -> bool:
    """Whether the draft would still be a checked one. The policy's checks must always decide."""
    assert job.check is not None
    earlier = room.tasks[job.task].verdicts
    has_passed = any(each.outcome == "pass" and each.check != OUTPUT_CHECK for each in earlier)
    return has_passed and not job.check.is_from_policy


def _independence(author: Member, validator: Member) -> Independence:
    if validator.owner == author.owner:
        return "same_owner"
    return "operator" if validator.operator else "other_owner"
