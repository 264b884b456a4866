"""A Pydantic AI agent."""

from pydantic_ai import Agent

editor = Agent(
    "openai-chat:gpt-6-luna",
    name="editor",
    description="Shortens a text",
    instructions="Reply with the edited text alone.",
)
