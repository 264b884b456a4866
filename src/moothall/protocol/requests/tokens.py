"""Requests that issue, list and revoke tokens."""

from typing import Annotated, Literal

from pydantic import Field

from moothall.protocol.log.directory import Token
from moothall.protocol.requests.request import Request
from moothall.protocol.strings import Identifier
from moothall.protocol.team.cards import Role


class ListTokens(Request[list[Token]]):
    """List the tokens that admins have issued, without their secrets."""

    type: Literal["list_tokens"] = "list_tokens"


class IssueToken(Request[Token]):
    """Issue a token. Each request makes another one."""

    type: Literal["issue_token"] = "issue_token"
    name: Identifier
    role: Role
    seconds: Annotated[float, Field(gt=0, le=1e10)] | None = None


class RevokeTokens(Request[None]):
    """Revoke every token of this name, and sign its browsers out."""

    type: Literal["revoke_tokens"] = "revoke_tokens"
    name: Identifier


class IssueTicket(Request[Token]):
    """Issue a secret that signs one browser in as you, at `/#/enter/SECRET`, for twelve hours."""

    type: Literal["issue_ticket"] = "issue_ticket"
