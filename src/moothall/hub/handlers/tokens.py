"""Tokens, for an admin who is not at the hub's machine, and links that sign a browser in."""

from moothall.hub.handlers.caller import Caller
from moothall.protocol import requests
from moothall.protocol.log.directory import Token


async def listed(caller: Caller, _: requests.ListTokens) -> list[Token]:
    await caller.hub.directory.catch_up()
    return caller.hub.directory.listed_tokens


async def issue(caller: Caller, request: requests.IssueToken) -> Token:
    directory = caller.hub.directory
    return await directory.issue(caller.principal, request.name, request.role, request.seconds)


async def revoke(caller: Caller, request: requests.RevokeTokens) -> None:
    await caller.hub.directory.revoke(caller.principal, request.name)


async def issue_ticket(caller: Caller, _: requests.IssueTicket) -> Token:
    return await caller.hub.directory.issue_ticket(caller.principal)
