from ag2 import Agent
from ag2.config import OpenAIConfig

agent = Agent("poet", "Writes verse", config=OpenAIConfig("gpt-4o-mini"))
