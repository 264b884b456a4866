"""Handle requests that issue, list and revoke tokens, and that issue tickets for browsers."""

from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.registry import ADMINS, ANYONE, Route, handles
from moothall.protocol import requests
from moothall.protocol.log.directory import Token


@handles(requests.ListTokens, ADMINS, Route("GET", "/tokens"))
async def list_tokens(caller: Caller, _: requests.ListTokens) -> list[Token]:
    await caller.hub.directory.catch_up()
    return caller.hub.directory.listed_tokens


@handles(
    requests.IssueToken,
    ADMINS,
    Route("POST", "/tokens", body=("name", "role", "seconds"), status=201),
)
async def issue_token(caller: Caller, request: requests.IssueToken) -> Token:
    directory = caller.hub.directory
    return await directory.issue(caller.principal, request.name, request.role, request.seconds)


@handles(requests.RevokeTokens, ADMINS, Route("DELETE", "/tokens/{name}"))
async def revoke_tokens(caller: Caller, request: requests.RevokeTokens) -> None:
    await caller.hub.directory.revoke(caller.principal, request.name)


@handles(requests.IssueTicket, ANYONE, Route("POST", "/tickets", status=201))
async def issue_ticket(caller: Caller, _: requests.IssueTicket) -> Token:
    return await caller.hub.directory.issue_ticket(caller.principal)
