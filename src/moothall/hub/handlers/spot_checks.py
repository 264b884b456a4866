"""Hand sampled deliveries to people for labels, and withdraw a certificate that those refute."""

from moothall.errors import Refusal
from moothall.hub.directory.certificates import Certification
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.certificates import holder_of
from moothall.hub.handlers.registry import ANYONE, PARTICIPANTS, Route, handles
from moothall.hub.rooms.live_room import LiveRoom
from moothall.protocol import requests
from moothall.protocol.log.certifications import Graded, SpotCheck, Standing
from moothall.protocol.log.facts import FINAL_ENDINGS
from moothall.protocol.log.oversight import Alerted
from moothall.rules.certification.spot_checks import contradicts
from moothall.rules.views.readers import OVERSEER

_RULE = "certificate"


@handles(requests.ListSpotChecks, ANYONE, Route("GET", "/spot-checks", query=("limit",)))
async def list_spot_checks(caller: Caller, request: requests.ListSpotChecks) -> list[SpotCheck]:
    await caller.hub.directory.catch_up()
    waiting: list[SpotCheck] = []
    for room_id, each in list(caller.hub.directory.certificates.by_sampled_room.items()):
        if len(waiting) == request.limit:
            break
        if each.is_withdrawn or each.labels[room_id] is not None or not _may_label(caller, each):
            continue
        if room := await _delivered_room(caller, room_id):
            waiting.append(
                SpotCheck(
                    room=room_id,
                    team=each.tested.team,
                    certificate=each.tested.id,
                    goal=room.state.asked.goal,
                    answer=room.result(caller.principal.reader_for(room)).answer or "",
                )
            )
    return waiting


@handles(requests.Grade, PARTICIPANTS, Route("PUT", "/spot-checks/{room}", body=("right",)))
async def grade(caller: Caller, request: requests.Grade) -> Standing:
    directory = caller.hub.directory
    await directory.catch_up()
    sampled = directory.certificates.by_sampled_room.get(request.room)
    may_label = sampled and _may_label(caller, sampled)
    room = await _delivered_room(caller, request.room) if may_label else None
    if sampled is None or room is None:
        cause = f"Room {request.room:.40} waits for no label of yours"
        raise Refusal("unknown", f"{cause}. `moothall label` lists those that do.")
    for earlier in [each for each, right in sampled.labels.items() if right is None]:
        await _delivered_room(caller, earlier)

    def decide() -> Graded | None:
        if sampled.labels[request.room] == request.right:
            return None
        labels = sampled.labels | {request.room: request.right}
        counted = (each for each in labels if each not in directory.certificates.undelivered)
        # A room without a label counts as right, so that picking which to label refutes nothing.
        is_wrong = (labels[each] is False for each in counted)
        aim = sampled.tested.aim
        return Graded(
            certificate=sampled.tested.id,
            room=request.room,
            right=request.right,
            withdraws=not sampled.is_withdrawn
            and contradicts(is_wrong, aim.max_wrong, 1 - aim.confidence),
        )

    await directory.record(caller.principal, decide)
    if sampled.refuted_by == room.id:
        await _raise_alert(caller, sampled, room)
    return directory.certificates.standing(sampled)


def _may_label(caller: Caller, certification: Certification) -> bool:
    """Whether the caller is an admin or the team's owner, under a token that is a person's."""
    role = caller.principal.role
    return role == "admin" or (role == "asker" and holder_of(caller) == certification.tested.holder)


async def _delivered_room(caller: Caller, room_id: str) -> LiveRoom | None:
    """Return the room if it has delivered under the certificate, and note if it never will."""
    undelivered = caller.hub.directory.certificates.undelivered
    if room_id in undelivered:
        return None
    room = await caller.hub.rooms.load(room_id)
    if not room.exists:
        return None
    if room.result(OVERSEER).certificate:
        return room
    if room.state.status in FINAL_ENDINGS and not room.state.erased:
        undelivered.add(room_id)
    return None


async def _raise_alert(caller: Caller, refuted: Certification, room: LiveRoom) -> None:
    directory = caller.hub.directory
    standing = directory.certificates.standing(refuted)
    text = (
        f"The certificate of {refuted.tested.team} is withdrawn. People found "
        f"{standing.labelled_wrong} of {standing.labelled} live answers wrong, where it said that "
        f"{refuted.tested.certificate}."
    )
    alert = Alerted(
        room=room.id, seq=0, rule=_RULE, text=text, member=None, agent=None, response="warn"
    )
    recorded = directory.oversight.recorded_keys
    await directory.record(
        caller.principal, lambda: None if (room.id, 0, _RULE) in recorded else alert
    )
