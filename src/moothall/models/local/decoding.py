"""Choose how the local model decodes a reply: its sampling, its thinking and its grammar."""

from collections.abc import Mapping
from typing import Any

from moothall.models.local.grammars import grammar_for
from moothall.models.prompt import Prompt

_TEMPERATURE = 0.6
"""What SmolLM3's makers recommend."""
_CODE_TEMPERATURE = 1.0
"""Tests weed out bad code, and cooler samples of code are mostly the rejected draft again."""


def local_settings(given: Mapping[str, Any], prompt: Prompt) -> dict[str, Any]:
    """Return the settings for this prompt. What the user has given holds."""
    settings = dict(given)
    thinks = bool(settings.pop("thinking", False))
    extra: dict[str, Any] = {"chat_template_kwargs": {"enable_thinking": thinks}}
    # A grammar holds from the first token, and so leaves no room for a thought or a call.
    if not (thinks or prompt.tools) and (grammar := grammar_for(prompt)):
        extra["grammar"] = grammar
    settings["extra_body"] = {**extra, **settings.get("extra_body", {})}
    settings.setdefault("temperature", _temperature(prompt, thinks=thinks))
    return settings


def _temperature(prompt: Prompt, *, thinks: bool) -> float:
    if prompt.vary and prompt.form == "python":
        return _CODE_TEMPERATURE
    return _TEMPERATURE if prompt.vary or thinks else 0  # greedy thoughts go round in circles
