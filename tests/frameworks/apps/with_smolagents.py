from smolagents import CodeAgent, OpenAIModel, ToolCallingAgent

agent = ToolCallingAgent([], OpenAIModel("gpt-4o-mini"), name="poet", description="Writes verse")
coder = CodeAgent([], OpenAIModel("gpt-4o-mini"))
manager = ToolCallingAgent([], OpenAIModel("gpt-4o-mini"), managed_agents=[agent])
