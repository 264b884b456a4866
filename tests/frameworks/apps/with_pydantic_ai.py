from pydantic_ai import Agent, RunContext

agent = Agent("openai-chat:gpt-4o-mini", name="poet", description="Writes verse")
manager = Agent("openai-chat:gpt-4o-mini")


@manager.tool
async def poet(context: RunContext, task: str) -> str:
    return (await agent.run(task, usage=context.usage)).output
