"""A CrewAI agent, which needs an environment of its own."""

from crewai import Agent

writer = Agent(
    role="writer",
    goal="Turns notes into one clear paragraph",
    backstory="You write for curious children.",
    llm="openai/gpt-6-luna",
)
