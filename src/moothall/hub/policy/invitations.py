"""Decide which of the hub's agents a member may invite into its room."""

from collections.abc import Iterable

from moothall.hub.directory.directory import Directory
from moothall.hub.directory.principal import may_use
from moothall.hub.policy.admission import as_member
from moothall.protocol.log.directory import Registered
from moothall.protocol.team.charter import Member
from moothall.rules.state.room import Job, Room


def may_invite(room: Room, job: Job, agent: Registered, directory: Directory) -> bool:
    """Return whether the agent is allowed, is new to the room, and works for asker and inviter."""
    inviter = room.charter.members[job.member]
    parent = room.charter.parent
    return (
        agent.card.kind != "validator"
        and may_use(room.asker, agent)  # whose goal the agent would see
        and not directory.oversight.objection_to_joining(agent)
        and agent.address not in room.former_agents
        and (inviter.operator or may_use(inviter.owner, agent))
        and not (parent and parent.reason_to_bar(agent.address, speaks=True))
        and agent.card.handle not in room.charter.members
        and all(member.agent != agent.card.handle for member in room.charter.members.values())
    )


def members_to_invite(
    room: Room, job: Job, handles: Iterable[str], directory: Directory
) -> dict[str, Member]:
    """Return, as members, those of the named agents that may be invited."""
    agents = (directory.agents.get(handle) for handle in handles)
    return {
        agent.card.handle: as_member(agent)
        for agent in agents
        if agent and may_invite(room, job, agent, directory)
    }
