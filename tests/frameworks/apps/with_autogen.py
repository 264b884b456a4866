from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

client = OpenAIChatCompletionClient(model="gpt-4o-mini")
agent = AssistantAgent("poet", client, description="Writes verse")
team = RoundRobinGroupChat(
    [AssistantAgent("one", client)], name="poet", description="Writes verse", max_turns=1
)
pair = RoundRobinGroupChat(
    [AssistantAgent("writer", client), AssistantAgent("critic", client)],
    termination_condition=TextMentionTermination("APPROVE"),
)
