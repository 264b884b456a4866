"""What is kept from a room's asker: words that the policy has not passed, and others' secrets."""

from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.team.charter import Charter, GateCheck
from moothall.rules.state.room import Room

_HUBS_OWN_WORDS = (facts.Moved, facts.Closed, facts.Decided, facts.Replied, facts.Ended)
"""`endings` keeps members' unchecked words out of these."""


def ever_had_policy_checks(room: Room) -> bool:
    """What one policy has rejected stays withheld under the next."""
    return room.was_policed or room.charter.has_policy_checks


def must_pass_policy(room: Room, handle: str) -> bool:
    """Whether this member's words must pass the policy before they reach the asker."""
    return room.charter.has_policy_checks and handle not in askers_members(room)


def askers_members(room: Room) -> set[str]:
    """Those whose work is done by the asker, or by the asker's own programs."""
    members = room.charter.members.items()
    return {handle for handle, member in members if member.person or member.owner == room.asker}


def asker_takes_part(room: Room) -> bool:
    """Then whatever one member hands to the others reaches the asker too."""
    return bool(askers_members(room))


def secret_checks(charter: Charter, asker: str) -> list[GateCheck]:
    """The hidden checks that someone else supplied."""
    # A log of 0.1.0 names no suppliers.
    owner = next((member.owner for member in charter.members.values() if member.part), asker)
    return [
        check for check in charter.checks if check.hidden and (check.supplier or owner) != asker
    ]


def reveals_secret_check(room: Room, event: Event) -> bool:
    """Whether it would tell the asker what someone else's hidden check tests."""
    if not (secret := secret_checks(room.charter, room.asker)):
        return False
    match fact := event.fact:
        case facts.Judged():
            return any(check.name == fact.check for check in secret)
        case facts.Given():
            own = (check for check in room.charter.checks if check not in secret)
            may_be_a_default = fact.hidden and fact.artifact is None
            return may_be_a_default and not any(check.reads == fact.name for check in own)
        case facts.Questioned() | facts.Replied():
            return False
    return any(event.audience == (check.validator,) for check in secret)


def has_unchecked_words(room: Room, event: Event) -> bool:
    """Whether it may hold words of other owners' members that the policy has not passed."""
    fact = event.fact
    if (
        not ever_had_policy_checks(room)
        or event.actor.startswith("@")
        or isinstance(fact, _HUBS_OWN_WORDS)
    ):
        return False
    if isinstance(fact, facts.Drafted | facts.Passed):
        return fact.draft not in room.cleared
    own = askers_members(room)
    match fact:
        case facts.Questioned() if fact.approvers:
            return "asker" not in fact.approvers.roles and own.isdisjoint(event.audience or ())
        case facts.Questioned():  # the gate has held it
            return False
        case facts.Acted():  # a tool's arguments may be the draft itself
            return event.actor not in own
        case facts.Judged() if fact.draft in room.cleared and fact.kind in ("rule", "executed"):
            return False  # a program's report on text that the asker may read
    return not own if event.audience is None else own.isdisjoint(event.audience)
