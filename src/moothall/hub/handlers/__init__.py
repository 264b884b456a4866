"""What the hub does with each request, and which roles may make it."""

from collections.abc import Awaitable, Callable
from typing import Any, cast, get_args

from moothall.errors import Refusal
from moothall.hub.handlers import (
    asking,
    assessing,
    overseeing,
    reading,
    redacting,
    registry,
    studying,
    surveying,
    tokens,
    working,
)
from moothall.hub.handlers.caller import Caller
from moothall.protocol import labelling, requests
from moothall.protocol.cards import Role
from moothall.protocol.requests import R

__all__ = ["Caller", "handle"]

_ANYONE = get_args(Role)
_ACTORS = ("admin", "agent", "asker")
_OWNERS = ("admin", "agent")
_OVERSEERS = ("admin", "auditor")
_ADMINS = ("admin",)

# A role opens the door. Each handler then asks whose room, handle or lease it is.
_HANDLERS: dict[type, tuple[tuple[str, ...], Callable[[Caller, Any], Awaitable[object]]]] = {
    requests.Open: (_ACTORS, asking.open_room),
    requests.Start: (_ACTORS, asking.start),
    requests.Resume: (_ACTORS, asking.resume),
    requests.Reply: (_ACTORS, asking.reply),
    requests.Cancel: (_ACTORS, asking.cancel),
    requests.Host: (_ACTORS, asking.host),
    requests.Claim: (_ACTORS, asking.claim),
    requests.IsHosted: (_ACTORS, asking.is_hosted),
    requests.Register: (_OWNERS, registry.register),
    requests.Leave: (_OWNERS, registry.leave),
    requests.Search: (_ANYONE, registry.search),
    requests.ReadCard: (_ANYONE, registry.card),
    requests.ListTeams: (_ANYONE, registry.teams),
    requests.Heartbeat: (_ACTORS, working.heartbeat),
    requests.Complete: (_ACTORS, working.complete),
    requests.Drop: (_ACTORS, working.drop),
    requests.Announce: (_ACTORS, working.announce),
    requests.Report: (_ACTORS, working.report),
    requests.Think: (_ACTORS, working.think),
    requests.Act: (_ACTORS, working.act),
    requests.Observe: (_ACTORS, working.observe),
    requests.Stream: (_ACTORS, working.stream),
    requests.Scout: (_ACTORS, working.scout),
    requests.ReadState: (_ACTORS, working.read_state),
    requests.WriteState: (_ACTORS, working.write_state),
    requests.Watch: (_ANYONE, reading.watch),
    requests.ReadResult: (_ANYONE, reading.result),
    requests.ReadEvents: (_ANYONE, reading.events),
    requests.ReadArtifact: (_ANYONE, reading.artifact),
    requests.ReadOriginals: (_ANYONE, redacting.originals),
    requests.Export: (_ANYONE, reading.export_room),
    requests.ListRooms: (_ANYONE, surveying.rooms),
    requests.ReadInbox: (_ANYONE, surveying.inbox),
    requests.ReadTotals: (_ANYONE, surveying.totals),
    requests.ReadAccount: (_ANYONE, reading.account),
    requests.Audit: (_OVERSEERS, reading.audit),
    requests.Pause: (_ACTORS, overseeing.pause),
    requests.Guide: (_ACTORS, overseeing.guide),
    requests.Dismiss: (_ACTORS, overseeing.dismiss),
    requests.Approve: (_ANYONE, overseeing.approve),
    requests.Erase: (_ADMINS, overseeing.erase),
    requests.ListErased: (_ANYONE, overseeing.list_erased),
    requests.Quarantine: (_ADMINS, overseeing.quarantine),
    requests.Stop: (_ADMINS, overseeing.stop),
    requests.Enact: (_ADMINS, overseeing.enact),
    requests.ReadPolicy: (_OVERSEERS, overseeing.policy),
    requests.Alert: (_OVERSEERS, overseeing.alert),
    requests.Assess: (_ACTORS, assessing.assess),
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
    return cast(R, await handler(caller, await redacting.redacted(caller, request)))
