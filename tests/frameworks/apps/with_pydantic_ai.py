from pydantic_ai import Agent

agent = Agent("openai-chat:gpt-4o-mini", name="poet", description="Writes verse")
