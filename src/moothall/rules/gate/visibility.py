"""Decide what a room's asker may not read: words that the policy has not passed, and secret checks.

A secret check is a hidden check that someone other than the asker supplied. `views/readers.py`
applies these decisions to everything that the asker reads.
"""

from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.team.charter import Charter, GateCheck
from moothall.rules.state.room import Room

_WORDED_BY_THE_HUB = (facts.Moved, facts.Closed, facts.Decided, facts.Replied, facts.Ended)
"""`flow/endings.py` keeps members' unchecked words out of these facts."""


def ever_had_policy_checks(room: Room) -> bool:
    """Whether any policy of the room had checks. What one rejected stays withheld for good."""
    return room.had_policy_checks or room.charter.has_policy_checks


def must_pass_policy(room: Room, handle: str) -> bool:
    """Whether this member's words must pass the policy before they reach the asker."""
    return room.charter.has_policy_checks and handle not in askers_members(room)


def askers_members(room: Room) -> set[str]:
    """Return the members whose work is done by the asker, or by the asker's own programs."""
    members = room.charter.members.items()
    return {handle for handle, member in members if member.person or member.owner == room.asker}


def asker_takes_part(room: Room) -> bool:
    """Whether the asker has a member, through which all that members share reaches the asker."""
    return bool(askers_members(room))


def secret_checks(charter: Charter, asker: str) -> list[GateCheck]:
    """Return the hidden checks that someone other than the asker supplied."""
    # A log of release 0.1.0 names no suppliers, so there the team's owner supplied them all.
    owner = charter.team_owner if charter.is_registered_team else asker
    return [
        check for check in charter.checks if check.hidden and (check.supplier or owner) != asker
    ]


def runs_secret_check(room: Room, handle: str) -> bool:
    """Whether this member is the validator of a secret check."""
    return any(check.validator == handle for check in secret_checks(room.charter, room.asker))


def reveals_secret_check(room: Room, event: Event) -> bool:
    """Whether the event would tell the asker what a secret check tests."""
    secret = secret_checks(room.charter, room.asker)
    if not secret:
        return False
    fact = event.fact
    match fact:
        case facts.Judged():
            return any(check.name == fact.check for check in secret)
        case facts.Given():
            # A hidden text may be the default that the team's owner gave it.
            may_be_a_default = fact.hidden and fact.artifact is None
            others = (check for check in room.charter.checks if check not in secret)
            return may_be_a_default and not any(check.reads == fact.name for check in others)
        case facts.Questioned() | facts.Replied():
            return False
    return any(event.audience == (check.validator,) for check in secret)


def has_unchecked_words(room: Room, event: Event) -> bool:
    """Whether the event may hold words of other owners' members that the policy has not passed."""
    fact = event.fact
    if not ever_had_policy_checks(room):
        return False
    if event.actor.startswith("@") or isinstance(fact, _WORDED_BY_THE_HUB):
        return False
    own = askers_members(room)
    match fact:
        case facts.Drafted() | facts.Passed():
            return fact.draft not in room.cleared_drafts
        case facts.Questioned() if fact.approvers:
            return "asker" not in fact.approvers.roles and own.isdisjoint(event.audience or ())
        case facts.Questioned():  # it has been through the gate
            return False
        case facts.Acted():  # a tool's arguments may be the draft itself
            return event.actor not in own
        case facts.Judged(kind="rule" | "executed") if fact.draft in room.cleared_drafts:
            return False  # a program's report on text that the asker may read
    if event.audience is None:
        return not own  # otherwise it has been through the gate, on its way to the asker's members
    return own.isdisjoint(event.audience)
