"""The routes that sign a browser in and out. They act on the caller's own token."""

from fastapi import APIRouter, Request

from moothall.hub.directory.directory import Directory
from moothall.protocol.log.directory import Token

router = APIRouter()


@router.post("/session", status_code=201)
async def sign_in(request: Request) -> Token:
    """Swap your token, or a ticket, for a token that ends within twelve hours."""
    directory: Directory = request.app.state.hub.directory
    return await directory.sign_in(request.user)


@router.delete("/session", status_code=204)
async def sign_out(request: Request) -> None:
    """Revoke the browser's token that you send."""
    directory: Directory = request.app.state.hub.directory
    await directory.sign_out(request.user)
