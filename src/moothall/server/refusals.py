"""Turn an exception into the response that an HTTP client gets."""

from fastapi import Response

from moothall.hub.refusals import as_refused

HTTP_STATUS = {
    "invalid": 422,
    "unauthorized": 401,
    "forbidden": 403,
    "unknown": 404,
    "conflict": 409,
    "stale": 409,
    "limit": 413,
    "busy": 429,
    "rate": 429,
    "unavailable": 503,
    "damaged": 500,
    "internal": 500,
}
CHALLENGE = {"WWW-Authenticate": "Bearer"}
_HEADERS = {401: CHALLENGE, 429: {"Retry-After": "1"}}


def as_response(error: Exception) -> Response:
    refusal = as_refused(error)
    status = HTTP_STATUS[refusal.code]
    body = refusal.model_dump_json(include={"code", "message"})
    return Response(body, status, _HEADERS.get(status), media_type="application/json")
