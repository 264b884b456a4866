"""The only way from draft to answer.

Checks run one at a time, in the charter's order, and the first rejection ends the round. A draft
passes only when every check has passed it. `inconclusive` repeats the check, never the draft.
"""

from pydantic import ValidationError

from moothall.protocol.cards import HUB
from moothall.protocol.charter import GateCheck, Member
from moothall.protocol.content import Completion
from moothall.protocol.events import Entry, Head
from moothall.protocol.facts import Drafted, Judged, Passed, Rejected
from moothall.protocol.moves import Move
from moothall.protocol.receipts import Claim, Vouch
from moothall.protocol.values import digest_of, sha256
from moothall.protocol.verdicts import VERDICT, Independence, Verdict
from moothall.rules.state import Job, Room

HIDDEN_FEEDBACK = "A hidden check rejected the draft. Its details are withheld."


def admit(room: Room, job: Job, author: str, content: Completion) -> Entry:
    """Hold a draft at the gate, where only those who made it and its validators can see it."""
    draft = Drafted(work=job.work, draft=room.drafts + 1, author=author, content=content)
    audience = {job.member, author, *(check.validator for check in room.charter.checks)}
    return Entry(job.member, draft, tuple(sorted(audience)))


def next_check(room: Room) -> GateCheck | None:
    done = {verdict.check for verdict in room.verdicts if verdict.outcome == "pass"}
    return next((check for check in room.charter.checks if check.name not in done), None)


def ruling(room: Room, held: Drafted) -> Entry | None:
    """What becomes of the held draft, or None while a check is still to be heard."""
    makers = tuple(sorted({held.author, room.floor.speaker}))
    for earlier in room.rejections.get(room.step, ()):
        if earlier.content.digest == held.content.digest:
            feedback = f"This repeats draft {earlier.draft}. {earlier.feedback}"
            repeat = Rejected(draft=held.draft, feedback=feedback, repeats=earlier.draft)
            return Entry(HUB, repeat, makers)
    if (check := next_check(room)) is None:
        return Entry(HUB, Passed(draft=held.draft, author=held.author, content=held.content))
    for verdict in room.verdicts:
        if verdict.outcome == "reject":
            feedback = HIDDEN_FEEDBACK if check.hidden else _feedback(verdict)
            return Entry(HUB, Rejected(draft=held.draft, feedback=feedback), makers)
    return None


def _feedback(verdict: Judged) -> str:
    reason = verdict.reason or f"The check {verdict.check} rejected the draft."
    suggestion = verdict.suggestion and f"Suggestion: {verdict.suggestion}"
    return "\n".join(part for part in (reason, verdict.evidence, suggestion) if part)


def read_verdict(move: Move) -> Verdict:
    """A verdict is typed data. Whatever else a validator returns is not a pass."""
    try:
        return VERDICT.validate_python(move.data if isinstance(move, Completion) else None)
    except ValidationError:
        return Verdict("inconclusive", "The validator's reply was not a readable verdict.")


def record(room: Room, job: Job, verdict: Verdict) -> Entry:
    assert room.held is not None
    assert job.check is not None
    author, validator = room.charter.members[room.held.author], room.charter.members[job.member]
    judged = Judged(
        work=job.work,
        draft=room.held.draft,
        check=job.check.name,
        stock=job.check.terms.check if job.check.terms else None,
        kind=job.check.kind,
        validator=job.member,
        owner=validator.owner,
        independence=_independence(author, validator),
        model=", ".join(dict.fromkeys(call.model for call in job.calls)) or None,
        **VERDICT.dump_python(verdict),
    )
    audience = (job.member,) if job.check.hidden else (job.member, room.held.author)
    return Entry(job.member, judged, audience)


def _independence(author: Member, validator: Member) -> Independence:
    if validator.owner == author.owner:
        return "same_owner"
    return "operator" if validator.operator else "other_owner"


def claim(room: Room, head: Head) -> Claim | None:
    """What the hub can sign about a room that is delivering. Nothing, if nothing was checked."""
    if room.passed is None or not room.charter.checked:
        return None
    content = room.passed.content
    return Claim(
        room=head.room,
        head=head.hash,
        time=room.time,
        goal=sha256(room.asked.goal.encode()),
        answer=sha256(content.text.encode()),
        data=None if content.data is None else digest_of(content.data),
        artifacts=content.artifacts,
        author=room.passed.author,
        verdicts=tuple(
            Vouch(**verdict.model_dump(include=set(Vouch.model_fields)))
            for verdict in room.verdicts
        ),
    )
