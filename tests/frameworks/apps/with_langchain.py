from typing import TypedDict

from langchain.agents import create_agent
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

model = ChatOpenAI(model="gpt-4o-mini")
agent = create_agent(model, name="poet", checkpointer=InMemorySaver())
chain = ChatPromptTemplate.from_template("Be brief. {topic}") | model | StrOutputParser()


class State(TypedDict):
    topic: str
    poem: str


async def write(state: State):
    return {"poem": (await model.ainvoke(state["topic"])).text}


graph = StateGraph(State).add_node(write).add_edge(START, "write").compile()


def rewrite(state: State):
    return {"topic": model.invoke(state["topic"]).text}


def persist(state: State):
    return {"poem": [model.invoke(state["topic"]).text for _ in range(30)][-1]}


rewriter = StateGraph(State).add_node(rewrite).add_edge(START, "rewrite").compile()
threaded = StateGraph(State).add_node(persist).add_edge(START, "persist").compile()
