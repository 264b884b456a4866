"""Whether a model's reply came to its own end, going by the reason that its server gives."""

_GOOD_REASONS = frozenset(
    {
        *("stop", "tool_calls", "function_call"),  # OpenAI's chat format, and Gemini
        "completed",  # OpenAI's Responses
        *("end_turn", "stop_sequence", "tool_use"),  # Anthropic and Bedrock
        *("complete", "tool_call"),  # Cohere
        *("eos", "eos_token", "end_of_text", "end_of_turn", "stop_word"),  # compatible servers
    }
)


def is_normal_finish(reason: object) -> bool:
    """Servers keep inventing reasons to abort a reply, so only known ones count as good."""
    return str(getattr(reason, "value", reason)).lower() in _GOOD_REASONS
