"""Send a request once, and read the reply as it comes."""

import math
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model as Backend

from moothall.errors import MoothallError
from moothall.models.billing.account import Account, written_bytes
from moothall.models.billing.pricing import Pricing
from moothall.models.prompt import estimate_tokens
from moothall.models.replies.reasoning import AnswerStream
from moothall.models.requests.builder import Request

_EXPECTED_REPLY = 500
"""Tokens, of a reply that has not been seen. The estimate doubles as the reply outgrows it."""

OnText = Callable[[str], Awaitable[None]]


class StreamOutcome(NamedTuple):
    response: ai.ModelResponse | None
    """As far as it came. None if it never began."""
    error: Exception | None = None
    overran: bool = False
    """We hung up, since the server wrote on far past what the budget covers."""


async def send(
    backend: Backend, request: Request, tariff: Pricing, account: Account, on_text: OnText | None
) -> StreamOutcome:
    read = request.prompt.tokens
    longest = request.cap or math.inf
    expected = int(min(_EXPECTED_REPLY, longest))
    await account.expect(tariff.estimate(read, expected))
    stream = None
    size = 0
    answer = AnswerStream(request.prompt.request_text)
    try:
        async with model_request_stream(
            backend,
            request.messages,
            model_settings=request.settings,
            model_request_parameters=request.parameters,
        ) as stream:
            async for event in stream:
                size += written_bytes(event)
                if request.budget.is_overrun_by(size):
                    return StreamOutcome(stream.get(), overran=True)
                if expected < min(estimate_tokens(size), longest):
                    expected = int(min(2 * estimate_tokens(size), longest))
                    await account.expect(tariff.estimate(read, expected))
                if on_text and (text := answer.feed(_text_of(event))):
                    await on_text(text)
        return StreamOutcome(stream.get())
    except MoothallError:
        raise
    except Exception as error:
        return StreamOutcome(None if stream is None else stream.get(), error)


def _text_of(event: ai.ModelResponseStreamEvent) -> str:
    match event:
        case ai.PartStartEvent(part=ai.TextPart(content=text)):
            return text
        case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
            return text
    return ""
