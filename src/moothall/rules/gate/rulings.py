"""The only way from draft to answer.

Checks run one at a time, and the first rejection ends the round. A draft passes only when every
check has passed it. `inconclusive` repeats the check, never the draft.
"""

from pydantic import ValidationError

from moothall.protocol.log.events import Entry, LogHead
from moothall.protocol.log.facts import Drafted, Judged, Passed, Rejected
from moothall.protocol.log.receipts import UnsignedReceipt
from moothall.protocol.team.cards import HUB
from moothall.protocol.team.charter import OUTPUT_CHECK, GateCheck, Member
from moothall.protocol.team.flow import DONE
from moothall.protocol.values import digest_of, sha256
from moothall.protocol.work.authorship import share_a_model
from moothall.protocol.work.board import GOAL
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import AnyMove, Ask, Decline, MessageMove
from moothall.protocol.work.verdicts import VERDICT_ADAPTER, Independence, Verdict
from moothall.rules.gate import authorship, visibility
from moothall.rules.state.room import Job, PassedDraft, Room, TaskState

HIDDEN_FEEDBACK = "A hidden check rejected the draft. Its details are withheld."


def delivers(room: Room, task: TaskState) -> bool:
    return task.name == GOAL and room.step_of(task).on.get("pass") == DONE


def checks_for(
    room: Room, task: TaskState, author: str, message: MessageMove | None = None
) -> list[GateCheck]:
    """The checks that a draft, or else this message, faces at this task's step."""
    step, final = room.step_of(task), delivers(room, task)
    members = room.charter.members
    person = members[author] if members[author].person else None
    named = {*step.checks, *(check.name for check in task.checks)}
    guarded = visibility.must_pass_policy(room, author)
    reaches_asker = guarded and (isinstance(message, Ask) or visibility.asker_takes_part(room))

    def applies(check: GateCheck) -> bool:
        if person is None and check.scope == "messages":
            return True
        if isinstance(message, Decline):  # the asker is told its reason in place of an answer
            return person is None and check.enforces_policy
        if reaches_asker and check.enforces_policy and not check.is_for_answers_only:
            return True
        if person and check.kind == "approved" and members[check.validator].owner == person.owner:
            return False  # the asker would approve their own words
        # A person is asked about the answer, and not about each draft on the way to it.
        for_answers = final or (step.gated and check.kind != "approved")
        return not message and (check.name in named or (for_answers and check.scope != "tasks"))

    teams = {check.name for check in room.charter.checks}
    attached = [check for check in task.checks if check.name not in teams]
    due = [*([] if message else attached), *filter(applies, room.charter.checks)]
    # Once the policy has passed a draft, the asker's validators may have it, and the asker too.
    return sorted(due, key=lambda check: not check.enforces_policy) if guarded else due


def is_cleared(room: Room, task: TaskState) -> bool:
    """Whether the policy lets the asker read the held draft."""
    assert task.held is not None
    if not visibility.must_pass_policy(room, task.held.author):
        return True
    due = checks_for(room, task, task.held.author, task.held.message)
    policing = {check.name for check in due if check.enforces_policy}
    passed = {verdict.check for verdict in task.verdicts if verdict.outcome == "pass"}
    return bool(policing) and policing <= passed


def tool_audience(room: Room, job: Job) -> tuple[str, ...]:
    """Who sees this work's tool calls. Judging a draft takes all that its authors have seen."""
    checks = room.charter.checks if job.is_authoring else ()
    readers = (check.validator for check in checks if check.kind in ("grounded", "judged"))
    return tuple(dict.fromkeys([job.member, *readers]))


def question_for(room: Room, task: TaskState, *, message: bool = False) -> str:
    """What a draft at this step answers."""
    step = room.step_of(task)
    if delivers(room, task) and not message:
        return room.asked.goal
    return step.instruction if step.kind == "task" and step.instruction else task.prompt.text


def hold_draft(
    room: Room,
    task: TaskState,
    job: Job | None,
    what: Completion | PassedDraft | MessageMove,
) -> Entry:
    """Hold a draft at the gate, where only those who made it and its validators can see it."""
    by = job.member if job else HUB
    earlier = what if isinstance(what, PassedDraft) else None
    message = what if isinstance(what, MessageMove) else None
    match what:
        case Completion():
            content = what
        case PassedDraft():
            content = what.content
        case _:
            content = Completion(f"{what.text}\n{getattr(what, 'instruction', '')}".strip())
    draft = Drafted(
        work=job.work if job else None,
        task=task.name,
        draft=room.draft_count + 1,
        author=earlier.author if earlier else by,
        content=content,
        adopts=earlier.task if earlier else None,
        message=message,
    )
    checks = checks_for(room, task, draft.author, message)
    audience = {by, draft.author, *(check.validator for check in checks)} - {HUB}
    return Entry(by, draft, tuple(sorted(audience)))


def basis_of_verdicts(room: Room) -> tuple[str, ...]:
    """What checks go by that can change while a room is open."""
    guidance = (guided.text for guided in room.guidance)
    return (room.charter.source, room.charter.permits.digest, *guidance)


def reusable_verdicts(room: Room, task: TaskState, draft: Drafted) -> tuple[Judged, ...]:
    """A result that has passed the team's checks on this very question need not pass them twice."""
    source = room.closed_tasks.get(draft.adopts or GOAL)
    earlier = source.result if source else None
    if earlier is None or earlier.question != question_for(room, task):
        return ()
    if earlier.basis != basis_of_verdicts(room):
        return ()
    due = {check.name for check in checks_for(room, task, draft.author)}
    ours = due & {check.name for check in room.charter.checks}
    return tuple(verdict for verdict in earlier.verdicts if verdict.check in ours)


def next_check(room: Room, task: TaskState) -> GateCheck | None:
    assert task.held is not None
    done = {verdict.check for verdict in task.verdicts if verdict.outcome == "pass"}
    due = checks_for(room, task, task.held.author, task.held.message)
    return next((check for check in due if check.name not in done), None)


def check_named(room: Room, task: TaskState, name: str | None) -> GateCheck:
    """Of those that the held draft faces."""
    assert task.held is not None
    due = checks_for(room, task, task.held.author, task.held.message)
    return next(check for check in due if check.name == name)


def needs_quorum(room: Room, task: TaskState) -> bool:
    assert task.held is not None
    return bool(room.step_of(task).quorum) and not (task.backed or task.held.message)


def rule_on_draft(room: Room, task: TaskState, held: Drafted) -> Entry | None:
    """What becomes of the held draft, or None while a check or a quorum is still to be heard."""
    is_message = held.message is not None
    for earlier in task.setbacks:
        same = (earlier.step, earlier.is_message, earlier.writes, earlier.rejection.content.digest)
        if same == (task.step, is_message, room.shared.writes, held.content.digest):
            # Another speaker's feedback is not for this author to read.
            why = earlier.rejection.feedback if held.author in earlier.readers else ""
            feedback = f"This repeats draft {earlier.rejection.draft}. {why}".strip()
            return reject(room, task, feedback, repeats=earlier.rejection.draft)
    if not is_message and (unmet := _unmet_effect(room, task, held.content)):
        return reject(room, task, unmet, unmet=True)
    if not is_message and _goes_unchecked(room, task, held.author):
        why = "Only its own author could approve this draft. Have an agent write the answer."
        return reject(room, task, why, unmet=True)
    if check := next_check(room, task):
        if verdict := next((v for v in task.verdicts if v.outcome == "reject"), None):
            return reject(room, task, HIDDEN_FEEDBACK if check.hidden else _feedback(verdict))
        return None
    if needs_quorum(room, task):
        return None
    passed = Passed(
        task=task.name,
        draft=held.draft,
        author=held.author,
        content=held.content,
        is_message=is_message,
    )
    return Entry(HUB, passed, (held.author,) if task.private else None)


def reject(
    room: Room, task: TaskState, feedback: str, *, repeats: int | None = None, unmet: bool = False
) -> Entry:
    """Tell those who made the draft, and whoever is to mend it."""
    assert task.held is not None
    target = room.step_of(task).on["reject"]
    mending = room.charter.flow.steps.get(target) if target != task.step else None
    readers = {task.held.author, task.speaker or HUB, *(mending.speakers if mending else ())}
    if not is_cleared(room, task):
        readers -= visibility.askers_members(room)
        if mending and visibility.asker_takes_part(room):  # the feedback may quote the draft
            feedback = "The hub's policy has not passed the draft."
    rejected = Rejected(
        task=task.name, draft=task.held.draft, feedback=feedback, repeats=repeats, unmet=unmet
    )
    return Entry(HUB, rejected, tuple(sorted(readers - {HUB})))


def _goes_unchecked(room: Room, task: TaskState, author: str) -> bool:
    due = checks_for(room, task, author)
    return (
        delivers(room, task)
        and room.charter.checks_answers
        and all(c.name == OUTPUT_CHECK for c in due)
    )


def _unmet_effect(room: Room, task: TaskState, content: Completion) -> str | None:
    required = room.step_of(task).requires
    saved = {artifact.name for artifact in content.artifacts if artifact.size}
    for name in required.artifacts:
        if name not in saved:
            return f"This step must save the file {name}, and the draft comes without it."
    for key in required.keys:
        if key not in task.wrote or key not in room.shared.values:
            return f"This step must set the key {key} in the room's state, and has not."
    return None


def _feedback(verdict: Judged) -> str:
    reason = verdict.reason or f"The check {verdict.check} rejected the draft."
    suggestion = verdict.suggestion and f"Suggestion: {verdict.suggestion}"
    return "\n".join(part for part in (reason, verdict.evidence, suggestion) if part)


def parse_verdict(move: AnyMove) -> Verdict:
    """A verdict is typed data. Whatever else a validator returns is not a pass."""
    try:
        return VERDICT_ADAPTER.validate_python(move.data if isinstance(move, Completion) else None)
    except ValidationError:
        return Verdict("inconclusive", "The validator's reply was not a readable verdict.")


def record_verdict(room: Room, job: Job, verdict: Verdict) -> Entry:
    held = room.tasks[job.task].held
    assert held is not None
    assert job.check is not None
    author, validator = room.charter.members[held.author], room.charter.members[job.member]
    called = dict.fromkeys(call.model for call in job.calls)
    model = ", ".join(called) or verdict.model
    writers = authorship.models_behind(room, held)
    judged = Judged(
        work=job.work,
        draft=held.draft,
        check=job.check.name,
        stock=job.check.terms.check if job.check.terms else None,
        kind=job.check.kind,
        validator=job.member,
        owner=validator.owner,
        independence=_independence(author, validator),
        model=model,
        same_model=bool(model and share_a_model(model.split(", "), writers)),
        unseen=authorship.notes_for_receipt(room, job.member, verdict.unseen),
        **VERDICT_ADAPTER.dump_python(verdict, exclude={"model", "unseen"}),
    )
    audience = (job.member,) if job.check.hidden else (job.member, held.author)
    return Entry(job.member, judged, audience)


def _independence(author: Member, validator: Member) -> Independence:
    if validator.owner == author.owner:
        return "same_owner"
    return "operator" if validator.operator else "other_owner"


def build_receipt(room: Room, head: LogHead) -> UnsignedReceipt | None:
    """What the hub can sign about a room that is delivering. Nothing, if nothing was checked."""
    if (result := room.goal.result) is None or not room.charter.checks_answers:
        return None
    return UnsignedReceipt(
        room=head.room,
        head=head.hash,
        time=room.time,
        goal=sha256(room.asked.goal.encode()),
        answer=sha256(result.content.text.encode()),
        data=None if result.content.data is None else digest_of(result.content.data),
        artifacts=result.content.artifacts,
        author=result.author,
        verdicts=tuple(verdict.summary for verdict in result.verdicts),
        unseen=authorship.room_authorship(room).unseen,
    )
