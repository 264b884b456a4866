"""Send a request once, and read the reply as it comes."""

import math
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model as Backend

from moothall.errors import MoothallError
from moothall.models.billing.account import Account
from moothall.models.billing.pricing import Pricing, written_bytes
from moothall.models.local.runaways import has_run_away
from moothall.models.prompt import estimate_tokens
from moothall.models.replies.reasoning import AnswerStream
from moothall.models.requests.builder import Request

_EXPECTED_REPLY_TOKENS = 500
"""The first estimate of a reply. It doubles as the reply outgrows it."""

OnText = Callable[[str], Awaitable[None]]


class StreamOutcome(NamedTuple):
    """How one attempt ended."""

    response: ai.ModelResponse | None
    """The reply as far as it came, or None if it never began."""
    error: Exception | None = None
    overran: bool = False
    """Whether the stream was closed because the server wrote far past the budget."""
    ran_away: bool = False
    """Whether the stream was closed because the reply kept repeating itself."""

    @property
    def has_output(self) -> bool:
        return bool(self.response and self.response.parts)


async def send(
    backend: Backend, request: Request, pricing: Pricing, account: Account, on_text: OnText | None
) -> StreamOutcome:
    """Stream one attempt, and keep the account's estimate up to date.

    A provider's error is returned in the outcome, and not raised.
    """
    prompt_tokens = request.prompt.tokens
    cap = request.cap or math.inf
    expected = int(min(_EXPECTED_REPLY_TOKENS, cap))
    await account.expect(pricing.estimate(prompt_tokens, expected))
    stream = None
    size = 0
    written = ""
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
                if request.stops_runaways and has_run_away(written := written + _written(event)):
                    return StreamOutcome(stream.get(), ran_away=True)
                if expected < min(estimate_tokens(size), cap):
                    expected = int(min(2 * estimate_tokens(size), cap))
                    await account.expect(pricing.estimate(prompt_tokens, expected))
                text = answer.feed(_text_of(event)) if on_text else ""
                if on_text and text:
                    await on_text(text)
        return StreamOutcome(stream.get())
    except MoothallError:
        raise
    except Exception as error:
        return StreamOutcome(None if stream is None else stream.get(), error)


def _written(event: ai.ModelResponseStreamEvent) -> str:
    """Return what the event adds to the reply's text, its reasoning or a call's arguments."""
    match event:
        case ai.PartDeltaEvent(delta=ai.ThinkingPartDelta(content_delta=str(text))):
            return text
        case ai.PartDeltaEvent(delta=ai.ToolCallPartDelta(args_delta=str(text))):
            return text
    return _text_of(event)


def _text_of(event: ai.ModelResponseStreamEvent) -> str:
    match event:
        case ai.PartStartEvent(part=ai.TextPart(content=text)):
            return text
        case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
            return text
    return ""
