"""Convert a prompt to pydantic-ai's messages."""

import itertools
from collections.abc import Collection

from pydantic_ai import messages as ai

from moothall.models.prompt import Passage, Prompt, ToolRound
from moothall.models.replies import tool_calls

_SEPARATOR = "\n\n"


def build_messages(prompt: Prompt, cache_points: Collection[int]) -> list[ai.ModelMessage]:
    """Return one system message, then turns that alternate, as the strictest providers demand.

    `cache_points` are the numbers of passages after which a cache point goes.
    """
    messages: list[ai.ModelMessage] = []
    for kind, group in itertools.groupby((*prompt.passages, *prompt.rounds), _kind_of):
        parts = list(group)
        texts = [part.text for part in parts if isinstance(part, Passage)]
        if kind == "rounds":
            rounds = (part for part in parts if isinstance(part, ToolRound))
            messages += [message for each in rounds for message in tool_calls.round_messages(each)]
        elif kind == "assistant":
            messages.append(ai.ModelResponse([ai.TextPart(_SEPARATOR.join(texts))]))
        elif not messages:
            system = [ai.SystemPromptPart(prompt.system)] if prompt.system else []
            opening = ai.UserPromptPart(_first_message(prompt, texts, cache_points))
            messages.append(ai.ModelRequest([*system, opening]))
        else:
            said = ai.UserPromptPart(_SEPARATOR.join(texts))
            last = messages[-1]
            if isinstance(last, ai.ModelRequest):  # it is one turn with the tools' outcomes
                last.parts = [*last.parts, said]
            else:
                messages.append(ai.ModelRequest([said]))
    return messages


def _kind_of(part: Passage | ToolRound) -> str:
    return part.role if isinstance(part, Passage) else "rounds"


def _first_message(
    prompt: Prompt, texts: list[str], cache_points: Collection[int]
) -> str | list[ai.UserContent]:
    """Return the first message's content. Files lead, since they are the same in every call."""
    content: list[ai.UserContent] = [
        ai.BinaryContent(file.content, media_type=file.media_type) for file in prompt.attachments
    ]
    if not cache_points:
        return [*content, _SEPARATOR.join(texts)] if content else _SEPARATOR.join(texts)
    # A cache is looked up at the ends of blocks, so a later call must find the same ends.
    for count, text in enumerate(["", *texts]):
        if text.strip():
            content.append(f"{text}{_SEPARATOR}")
        if count in cache_points:
            content.append(ai.CachePoint())
    return content
