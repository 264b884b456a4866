import os

from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.llms.openai_like import OpenAILike

llm = OpenAILike(
    model="gpt-4o-mini",
    api_base=os.environ["OPENAI_BASE_URL"],
    is_chat_model=True,
    is_function_calling_model=True,
)
agent = FunctionAgent(name="poet", description="Writes verse", llm=llm)
workflow = AgentWorkflow([agent])
