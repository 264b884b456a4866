"""Build the receipt for a delivered answer, which the hub then signs."""

from moothall.protocol.log.events import LogHead
from moothall.protocol.log.receipts import UnsignedReceipt
from moothall.protocol.team.certificates import Certificate
from moothall.protocol.values import digest_of, sha256
from moothall.rules.gate.authorship import room_authorship
from moothall.rules.state.room import Room


def build_receipt(
    room: Room, head: LogHead, certificate: Certificate | None
) -> UnsignedReceipt | None:
    """Return the receipt of a room whose answer has just passed, or None if it had no checks."""
    answer = room.goal.result
    if answer is None or not room.charter.checks_answers:
        return None
    return UnsignedReceipt(
        room=head.room,
        head=head.hash,
        time=room.time,
        goal=sha256(room.asked.goal.encode()),
        answer=sha256(answer.content.text.encode()),
        data=None if answer.content.data is None else digest_of(answer.content.data),
        artifacts=answer.content.artifacts,
        author=answer.author,
        verdicts=tuple(verdict.summary for verdict in answer.verdicts),
        unseen=room_authorship(room).unseen,
        workspace=room.workspace.starting_tree if room.workspace else None,
        certificate=certificate,
    )
