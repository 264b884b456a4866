"""A prompt as pydantic-ai's messages."""

import itertools
from collections.abc import Collection

from pydantic_ai import messages as ai

from moothall.models.prompt import Prompt
from moothall.models.replies import tool_calls

_GAP = "\n\n"


def build_messages(prompt: Prompt, cache_points: Collection[int]) -> list[ai.ModelMessage]:
    """One leading system message, then turns that alternate, as the strictest providers demand.

    A cache point follows each of these numbers of passages.
    """
    messages: list[ai.ModelMessage] = []
    for role, passages in itertools.groupby(prompt.passages, lambda passage: passage.role):
        texts = [passage.text for passage in passages]
        if role == "assistant":
            messages.append(ai.ModelResponse([ai.TextPart(_GAP.join(texts))]))
        elif messages:
            messages.append(ai.ModelRequest([ai.UserPromptPart(_GAP.join(texts))]))
        else:
            system = [ai.SystemPromptPart(prompt.system)] if prompt.system else []
            opening = ai.UserPromptPart(_opening(prompt, texts, cache_points))
            messages.append(ai.ModelRequest([*system, opening]))
    return messages + [
        message for round_ in prompt.rounds for message in tool_calls.round_messages(round_)
    ]


def _opening(
    prompt: Prompt, texts: list[str], cache_points: Collection[int]
) -> str | list[ai.UserContent]:
    """Files come first, since they stay the same from call to call."""
    content: list[ai.UserContent] = [
        ai.BinaryContent(file.content, media_type=file.media_type) for file in prompt.attachments
    ]
    if not cache_points:
        return [*content, _GAP.join(texts)] if content else _GAP.join(texts)
    # A cache is looked up at the ends of blocks, so a later call must find the same ends.
    for count, text in enumerate(["", *texts]):
        if text.strip():
            content.append(f"{text}{_GAP}")
        if count in cache_points:
            content.append(ai.CachePoint())
    return content
