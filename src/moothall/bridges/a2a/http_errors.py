"""Check requests and word errors as A2A's specification asks, where the SDK leaves it to us."""

from contextlib import suppress
from typing import Any

from a2a import types as a2a
from a2a.server.request_handlers.response_helpers import build_error_response
from a2a.utils import errors
from a2a.utils.error_handlers import build_rest_error_payload
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from moothall.errors import Refusal

VERSIONS = ("1.0", "0.3")
_VERSION = "A2A-Version"
_JSON = ("application/json", "application/a2a+json")
_STATUSES = {
    "invalid": (405, "UNIMPLEMENTED"),
    "forbidden": (403, "PERMISSION_DENIED"),
    "unknown": (404, "NOT_FOUND"),
    "limit": (413, "INVALID_ARGUMENT"),
}
_BUSY = (429, "RESOURCE_EXHAUSTED")


def headers_with_version(request: Request) -> list[tuple[bytes, bytes]]:
    """Return the headers, with the version added if it came as a query parameter."""
    asked = request.query_params.getlist(_VERSION)[:1]
    return [*request.headers.raw, *((_VERSION.lower().encode(), v.encode()) for v in asked)]


async def check_request(request: Request) -> Response | None:
    """Return the error response for a wrong version, content type or status filter, or None."""
    call = await _rpc_call_in(request)
    try:
        await _validate(request, call)
    except errors.A2AError as error:
        if call is not None:
            return JSONResponse(build_error_response(_id_of(call), error))
        payload = build_rest_error_payload(error)
        return JSONResponse(payload, payload["error"]["code"])
    return None


async def refusal_response(request: Request, refused: Refusal) -> Response:
    """Answer with HTTP's status for a refusal that A2A has no error of its own for."""
    code, status = _STATUSES.get(refused.code, _BUSY)
    body: dict[str, Any] = {"error": {"code": code, "status": status, "message": str(refused)}}
    call = await _rpc_call_in(request)
    if call is not None:
        error = {"code": -32000, "message": str(refused)}
        body = {"jsonrpc": "2.0", "id": _id_of(call), "error": error}
    return JSONResponse(body, code, {"Retry-After": "1"} if code == _BUSY[0] else None)


async def _validate(request: Request, call: dict[str, Any] | None) -> None:
    version = request.headers.get(_VERSION, "").strip()
    major_minor = ".".join([*version.split("."), "0"][:2])
    if version and major_minor not in VERSIONS:
        raise errors.VersionNotSupportedError(f"The versions are {' and '.join(VERSIONS)}.")
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind and kind not in _JSON and await request.body():
        raise errors.ContentTypeNotSupportedError("Send the request as application/json.")
    given = request.query_params if call is None else call.get("params")
    status = given.get("status") if given and hasattr(given, "get") else None
    if status and str(status) not in (*a2a.TaskState.keys(), *map(str, a2a.TaskState.values())):
        raise errors.InvalidParamsError("status is not a task state, such as TASK_STATE_WORKING.")


async def _rpc_call_in(request: Request) -> dict[str, Any] | None:
    """Return the JSON-RPC call, empty if it is malformed, or None if the binding is REST."""
    if (request.method, request.scope["path"]) != ("POST", "/"):
        return None
    with suppress(ValueError):
        call = await request.json()
        if isinstance(call, dict):
            return call
    return {}


def _id_of(call: dict[str, Any]) -> str | int | None:
    return call["id"] if isinstance(call.get("id"), str | int) else None
