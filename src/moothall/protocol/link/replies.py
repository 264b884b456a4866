"""Turn the hub's reply to a request into the value, or the error, that it stands for."""

from functools import cache
from typing import Any, cast

from pydantic import TypeAdapter
from pydantic_core import to_json

from moothall.errors import MoothallError, Refusal, StoreDamaged, StoreError
from moothall.protocol.link.notices import Granted, Refused
from moothall.protocol.requests import R, Request
from moothall.protocol.values import STRICT


def value_of(reply: Granted, request: Request[R]) -> R:
    """Return the value of a reply that was parsed from JSON, as the type that the request names."""
    if reply.value is None:
        return cast(R, None)
    adapter = _reply_adapter(type(request))
    return cast(R, adapter.validate_json(to_json(reply.value), extra="ignore"))


def error_for(refused: Refused) -> MoothallError:
    match refused.code:
        case "unavailable":
            return StoreError(refused.message)
        case "damaged":
            return StoreDamaged(refused.message)
        case "internal":
            return MoothallError(refused.message)
        case code:
            return Refusal(code, refused.message)


@cache
def _reply_adapter(request: type[Request[Any]]) -> TypeAdapter[Any]:
    reply = request.reply_type()
    return TypeAdapter(reply, config=STRICT if reply is bytes else None)
