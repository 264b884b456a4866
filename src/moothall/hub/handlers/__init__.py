"""What the hub does with each request, and which roles may make it."""

from collections.abc import Awaitable, Callable
from typing import Any, cast, get_args

from moothall.errors import Refusal
from moothall.hub.handlers import (
    agents,
    assessment,
    leases,
    listings,
    logs,
    oversight,
    redaction,
    rooms,
    studying,
    tokens,
)
from moothall.hub.handlers.caller import Caller
from moothall.protocol import labelling, requests
from moothall.protocol.requests import R
from moothall.protocol.team.cards import Role

__all__ = ["Caller", "handle"]

_ANYONE = get_args(Role)
_ACTORS = ("admin", "agent", "asker")
_OWNERS = ("admin", "agent")
_OVERSEERS = ("admin", "auditor")
_ADMINS = ("admin",)

# A role opens the door. Each handler then asks whose room, handle or lease it is.
_HANDLERS: dict[type, tuple[tuple[str, ...], Callable[[Caller, Any], Awaitable[object]]]] = {
    requests.Open: (_ACTORS, rooms.open_room),
    requests.Start: (_ACTORS, rooms.start),
    requests.Resume: (_ACTORS, rooms.resume),
    requests.Reply: (_ACTORS, rooms.reply),
    requests.Cancel: (_ACTORS, rooms.cancel),
    requests.Host: (_ACTORS, rooms.host),
    requests.Claim: (_ACTORS, rooms.claim),
    requests.IsHosted: (_ACTORS, rooms.is_hosted),
    requests.Register: (_OWNERS, agents.register),
    requests.Leave: (_OWNERS, agents.leave),
    requests.Search: (_ANYONE, agents.search),
    requests.ReadCard: (_ANYONE, agents.card),
    requests.ListTeams: (_ANYONE, agents.teams),
    requests.Heartbeat: (_ACTORS, leases.heartbeat),
    requests.Complete: (_ACTORS, leases.complete),
    requests.Drop: (_ACTORS, leases.drop),
    requests.Announce: (_ACTORS, leases.announce),
    requests.Report: (_ACTORS, leases.report),
    requests.Think: (_ACTORS, leases.think),
    requests.Act: (_ACTORS, leases.act),
    requests.Observe: (_ACTORS, leases.observe),
    requests.Stream: (_ACTORS, leases.stream),
    requests.Scout: (_ACTORS, leases.scout),
    requests.ReadState: (_ACTORS, leases.read_state),
    requests.WriteState: (_ACTORS, leases.write_state),
    requests.Watch: (_ANYONE, logs.watch),
    requests.ReadResult: (_ANYONE, logs.result),
    requests.ReadView: (_ANYONE, logs.read_view),
    requests.ReadEvents: (_ANYONE, logs.events),
    requests.ReadArtifact: (_ANYONE, logs.artifact),
    requests.ReadOriginals: (_ANYONE, redaction.originals),
    requests.Export: (_ANYONE, logs.export_room),
    requests.ListRooms: (_ANYONE, listings.rooms),
    requests.ReadInbox: (_ANYONE, listings.inbox),
    requests.ReadTotals: (_ANYONE, listings.totals),
    requests.ReadAccount: (_ANYONE, logs.account),
    requests.Audit: (_OVERSEERS, logs.audit),
    requests.Pause: (_ACTORS, oversight.pause),
    requests.Guide: (_ACTORS, oversight.guide),
    requests.Dismiss: (_ACTORS, oversight.dismiss),
    requests.Approve: (_ANYONE, oversight.approve),
    requests.Erase: (_ADMINS, oversight.erase),
    requests.ListErased: (_ANYONE, oversight.list_erased),
    requests.Quarantine: (_ADMINS, oversight.quarantine),
    requests.Stop: (_ADMINS, oversight.stop),
    requests.Enact: (_ADMINS, oversight.enact),
    requests.ReadPolicy: (_OVERSEERS, oversight.policy),
    requests.Alert: (_OVERSEERS, oversight.alert),
    requests.Assess: (_ACTORS, assessment.assess),
    requests.ListTokens: (_ADMINS, tokens.listed),
    requests.IssueToken: (_ADMINS, tokens.issue),
    requests.RevokeTokens: (_ADMINS, tokens.revoke),
    requests.IssueTicket: (_ANYONE, tokens.issue_ticket),
    labelling.OpenStudy: (_ACTORS, studying.open_study),
    labelling.ListStudies: (_ANYONE, studying.listed),
    labelling.ReadExhibit: (_ANYONE, studying.exhibit),
    labelling.Label: (_ANYONE, studying.label),
    labelling.WriteAnswer: (_ANYONE, studying.write),
    labelling.ReadFindings: (_ANYONE, studying.findings),
    labelling.ShelveStudy: (_ACTORS, studying.shelve),
}


async def handle(caller: Caller, request: requests.Request[R]) -> R:
    roles, handler = _HANDLERS[type(request)]
    if (role := caller.principal.role) not in roles:
        raise Refusal(
            "forbidden", f"A token with the role {role} may not do this. Use {' or '.join(roles)}."
        )
    return cast(R, await handler(caller, await redaction.redacted(caller, request)))
