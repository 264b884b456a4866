"""The routes for tokens, and for signing a browser in and out."""

from typing import Annotated

from fastapi import APIRouter, Body, Request

from moothall.hub.directory.directory import Directory
from moothall.protocol import requests
from moothall.protocol.log.directory import Token
from moothall.protocol.team.cards import Role
from moothall.server.routes.rooms import Hub

router = APIRouter(prefix="/api/v1")


@router.post("/session", status_code=201)
async def sign_in(request: Request) -> Token:
    """Swap your token, or a ticket, for a token that ends within twelve hours."""
    directory: Directory = request.app.state.hub.directory
    return await directory.sign_in(request.user)


@router.delete("/session", status_code=204)
async def sign_out(request: Request) -> None:
    await request.app.state.hub.directory.sign_out(request.user)


@router.post("/tickets", status_code=201)
async def issue_ticket(hub: Hub) -> Token:
    """A secret that signs one browser in as you, at `/#/enter/SECRET`."""
    return await hub.request(requests.IssueTicket())


@router.get("/tokens")
async def list_tokens(hub: Hub) -> list[Token]:
    return await hub.request(requests.ListTokens())


@router.post("/tokens", status_code=201)
async def issue_token(
    hub: Hub,
    name: Annotated[str, Body()],
    role: Annotated[Role, Body()],
    seconds: Annotated[float | None, Body()] = None,
) -> Token:
    return await hub.request(requests.IssueToken(name=name, role=role, seconds=seconds))


@router.delete("/tokens/{name}", status_code=204)
async def revoke_tokens(hub: Hub, name: str) -> None:
    """Revoke every token of this name, and sign its browsers out."""
    await hub.request(requests.RevokeTokens(name=name))
