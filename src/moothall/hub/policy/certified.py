"""Put a room under its team's certificate as it opens, and draw it for a spot check."""

from secrets import SystemRandom

from moothall.hub.directory.certificates import holder_for
from moothall.hub.directory.directory import Directory
from moothall.hub.directory.principal import LOCAL_ADMIN, Principal
from moothall.protocol.log.certifications import Sampled
from moothall.protocol.team.charter import Charter
from moothall.rules import commands


async def certified_charter(
    room: str, command: commands.Open, asker: Principal, directory: Directory
) -> Charter:
    """Return the room's charter, with the threshold and certificate of a test that covers it."""
    charter = command.charter
    if command.recalled or command.workspace or charter.parent:  # no case has any of these
        return charter
    served = next((member for member in charter.members.values() if member.part), None)
    holder = holder_for(asker.name, is_operator=asker.is_operator)
    if served:
        holder = holder_for(served.owner, is_operator=served.operator)
    found = directory.certificates.for_opening(holder, charter, command.asked)
    if not (found and found.tested.certificate):
        return charter

    certificate = found.tested.certificate
    # Without its threshold, a team whose certificate is withdrawn would be wrong more often still.
    charter = charter.model_copy(
        update={"min_score": max(charter.min_score, certificate.threshold)}
    )
    if found.is_withdrawn:
        return charter
    if SystemRandom().random() < found.tested.spot_checks:
        sampled = Sampled(certificate=certificate.id, room=room)
        await directory.record(LOCAL_ADMIN, lambda: None if room in found.labels else sampled)
    return charter.model_copy(update={"certificate": certificate})
