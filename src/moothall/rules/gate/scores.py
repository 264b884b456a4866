"""Score an answer by its verdicts, and withhold one whose score is too low.

A low score ends the room, and earns no further draft. So a threshold only picks among the answers
that would have been delivered without it, which is what lets a certificate predict its effect.
"""

from collections.abc import Iterable

from moothall.protocol.log.receipts import VerdictSummary
from moothall.rules.gate import checks
from moothall.rules.state.room import Room
from moothall.rules.state.task import TaskState


def lowest_score(verdicts: Iterable[VerdictSummary]) -> float | None:
    """Return the score of a draft with these verdicts, or None if no pass has one."""
    passes = (verdict for verdict in verdicts if verdict.outcome == "pass")
    return min((verdict.score for verdict in passes if verdict.score is not None), default=None)


def find_shortfall(room: Room, task: TaskState) -> str | None:
    """Return why the pending draft is withheld, if it is an answer with only approvals left."""
    needed = room.charter.min_score
    assert task.pending_draft is not None
    if not needed or task.pending_draft.message or not checks.delivers(room, task):
        return None
    check = checks.next_check(room, task)
    is_refused = any(verdict.outcome == "reject" for verdict in task.verdicts)
    if check and (check.kind != "approved" or is_refused):
        return None
    score = lowest_score(task.verdicts)
    if score is None:
        return f"No check gave the answer a score, and it needs {needed:g}."
    if score < needed:
        return f"The answer passed its checks with a score of {score:g}, and needs {needed:g}."
    return None
