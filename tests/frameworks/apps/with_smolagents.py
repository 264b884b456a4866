from smolagents import OpenAIModel, ToolCallingAgent

agent = ToolCallingAgent([], OpenAIModel("gpt-4o-mini"), name="poet", description="Writes verse")
