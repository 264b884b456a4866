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
from moothall.protocol import control, labelling, link
from moothall.protocol.cards import Role
from moothall.protocol.link import R

__all__ = ["Caller", "handle"]

_ANYONE = get_args(Role)
_ACTORS = ("admin", "agent", "asker")
_OWNERS = ("admin", "agent")
_OVERSEERS = ("admin", "auditor")
_ADMINS = ("admin",)

# A role opens the door. Each handler then asks whose room, handle or lease it is.
_HANDLERS: dict[type, tuple[tuple[str, ...], Callable[[Caller, Any], Awaitable[object]]]] = {
    link.Open: (_ACTORS, asking.open_room),
    link.Start: (_ACTORS, asking.start),
    link.Resume: (_ACTORS, asking.resume),
    link.Reply: (_ACTORS, asking.reply),
    link.Cancel: (_ACTORS, asking.cancel),
    link.Host: (_ACTORS, asking.host),
    link.Claim: (_ACTORS, asking.claim),
    link.IsHosted: (_ACTORS, asking.is_hosted),
    link.Register: (_OWNERS, registry.register),
    link.Leave: (_OWNERS, registry.leave),
    link.Search: (_ANYONE, registry.search),
    link.ReadCard: (_ANYONE, registry.card),
    link.ListTeams: (_ANYONE, registry.teams),
    link.Heartbeat: (_ACTORS, working.heartbeat),
    link.Complete: (_ACTORS, working.complete),
    link.Drop: (_ACTORS, working.drop),
    link.Announce: (_ACTORS, working.announce),
    link.Report: (_ACTORS, working.report),
    link.Think: (_ACTORS, working.think),
    link.Act: (_ACTORS, working.act),
    link.Observe: (_ACTORS, working.observe),
    link.Stream: (_ACTORS, working.stream),
    link.Scout: (_ACTORS, working.scout),
    link.ReadState: (_ACTORS, working.read_state),
    link.WriteState: (_ACTORS, working.write_state),
    link.Watch: (_ANYONE, reading.watch),
    link.ReadResult: (_ANYONE, reading.result),
    link.ReadEvents: (_ANYONE, reading.events),
    link.ReadArtifact: (_ANYONE, reading.artifact),
    link.ReadOriginals: (_ANYONE, redacting.originals),
    link.Export: (_ANYONE, reading.export_room),
    link.ListRooms: (_ANYONE, surveying.rooms),
    link.ReadInbox: (_ANYONE, surveying.inbox),
    link.ReadTotals: (_ANYONE, surveying.totals),
    control.ReadAccount: (_ANYONE, reading.account),
    control.Audit: (_OVERSEERS, reading.audit),
    control.Pause: (_ACTORS, overseeing.pause),
    control.Guide: (_ACTORS, overseeing.guide),
    control.Dismiss: (_ACTORS, overseeing.dismiss),
    control.Approve: (_ANYONE, overseeing.approve),
    control.Erase: (_ADMINS, overseeing.erase),
    control.ListErased: (_ANYONE, overseeing.list_erased),
    control.Quarantine: (_ADMINS, overseeing.quarantine),
    control.Stop: (_ADMINS, overseeing.stop),
    control.Enact: (_ADMINS, overseeing.enact),
    control.ReadPolicy: (_OVERSEERS, overseeing.policy),
    control.Alert: (_OVERSEERS, overseeing.alert),
    control.Assess: (_ACTORS, assessing.assess),
    control.ListTokens: (_ADMINS, tokens.listed),
    control.IssueToken: (_ADMINS, tokens.issue),
    control.RevokeTokens: (_ADMINS, tokens.revoke),
    control.IssueTicket: (_ANYONE, tokens.issue_ticket),
    labelling.OpenStudy: (_ACTORS, studying.open_study),
    labelling.ListStudies: (_ANYONE, studying.listed),
    labelling.ReadExhibit: (_ANYONE, studying.exhibit),
    labelling.Label: (_ANYONE, studying.label),
    labelling.WriteAnswer: (_ANYONE, studying.write),
    labelling.ReadFindings: (_ANYONE, studying.findings),
    labelling.ShelveStudy: (_ACTORS, studying.shelve),
}


async def handle(caller: Caller, request: link.Request[R]) -> R:
    roles, handler = _HANDLERS[type(request)]
    if (role := caller.principal.role) not in roles:
        raise Refusal(
            "forbidden", f"A token with the role {role} may not do this. Use {' or '.join(roles)}."
        )
    return cast(R, await handler(caller, await redacting.redacted(caller, request)))
