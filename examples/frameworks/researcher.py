"""A LangGraph agent. Nothing in it knows of Moothall."""

from langchain.agents import create_agent

researcher = create_agent(
    "openai:gpt-6-luna", system_prompt="List the three main facts, a line each.", name="researcher"
)
