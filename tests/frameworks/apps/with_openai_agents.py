from agents import Agent, OpenAIChatCompletionsModel
from openai import AsyncOpenAI

model = OpenAIChatCompletionsModel("gpt-4o-mini", AsyncOpenAI())
agent = Agent(name="poet", handoff_description="Writes verse", model=model)
manager = Agent(name="manager", model=model, tools=[agent.as_tool("poet", "Writes verse")])
