from crewai import Agent, Crew, Task

agent = Agent(role="poet", goal="Writes verse", backstory="Old", llm="openai/gpt-4o-mini")
crew = Crew(
    name="poet",
    agents=[agent],
    tasks=[Task(description="Write on: {topic}", expected_output="A line", agent=agent)],
)
fixed = Crew(
    agents=[agent], tasks=[Task(description="Write.", expected_output="A line", agent=agent)]
)
