from agent_framework import Agent, WorkflowBuilder
from agent_framework.openai import OpenAIChatCompletionClient

client = OpenAIChatCompletionClient("gpt-4o-mini")
agent = Agent(client, name="poet", description="Writes verse")
workflow = WorkflowBuilder(
    name="poet", description="Writes verse", start_executor=Agent(client, name="one")
).build()
wrapped = workflow.as_agent(name="poet", description="Writes verse")
