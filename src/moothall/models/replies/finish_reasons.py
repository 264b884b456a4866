"""Tell from a server's finish reason whether a reply ended normally."""

_NORMAL_REASONS = frozenset(
    {
        *("stop", "tool_calls", "function_call"),  # OpenAI's chat format, and Gemini
        "completed",  # OpenAI's Responses
        *("end_turn", "stop_sequence", "tool_use"),  # Anthropic and Bedrock
        *("complete", "tool_call"),  # Cohere
        *("eos", "eos_token", "end_of_text", "end_of_turn", "stop_word"),  # compatible servers
    }
)


def is_normal_finish(reason: object) -> bool:
    """Return whether the reason is a known good one. Servers keep inventing bad ones."""
    return str(getattr(reason, "value", reason)).lower() in _NORMAL_REASONS
