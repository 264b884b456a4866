"""Requests that issue, list and revoke tokens."""

from typing import Annotated, Literal

from pydantic import Field

from moothall.protocol.log.directory import Token
from moothall.protocol.requests.request import Request
from moothall.protocol.strings import Identifier
from moothall.protocol.team.cards import Role


class ListTokens(Request[list[Token]]):
    type: Literal["list_tokens"] = "list_tokens"


class IssueToken(Request[Token]):
    """Each request makes another token."""

    type: Literal["issue_token"] = "issue_token"
    name: Identifier
    role: Role
    seconds: Annotated[float, Field(gt=0, le=1e10)] | None = None


class RevokeTokens(Request[None]):
    type: Literal["revoke_tokens"] = "revoke_tokens"
    name: Identifier


class IssueTicket(Request[Token]):
    """A secret with which one browser can sign in as you, for the next twelve hours."""

    type: Literal["issue_ticket"] = "issue_ticket"
