"""Whom a room may invite."""

from collections.abc import Iterable

from moothall.hub.directory.directory import Directory
from moothall.hub.directory.oversight_state import OversightState
from moothall.hub.directory.principal import may_use
from moothall.hub.policy.admission import as_member
from moothall.protocol.log.directory import Registered
from moothall.protocol.team.charter import Member
from moothall.rules.state.room import Job, Room


def may_invite(room: Room, job: Job, agent: Registered, orders: OversightState) -> bool:
    """The agent must take work from the asker, whose goal it would see, and from the inviter."""
    inviter, parent = room.charter.members[job.member], room.charter.parent
    return (
        agent.card.kind != "validator"
        and may_use(room.asker, agent)
        and not orders.objection_to_joining(agent)
        and agent.address not in room.former_agents
        and (inviter.operator or may_use(inviter.owner, agent))
        and not (parent and parent.reason_to_bar(agent.address, speaks=True))
        and agent.card.handle not in room.charter.members
        and all(member.agent != agent.card.handle for member in room.charter.members.values())
    )


def members_to_invite(
    room: Room, job: Job, handles: Iterable[str], directory: Directory
) -> dict[str, Member]:
    found = (agent for handle in handles if (agent := directory.agents.get(handle)))
    return {
        a.card.handle: as_member(a) for a in found if may_invite(room, job, a, directory.oversight)
    }
