"""A small model is led through two searches. Any other uses its tools as it sees fit."""

import re

from moothall import Mind

NAME = re.compile(r"(?<=[a-z,(] )[A-ZÀ-Þ][\w'-]+(?: [A-ZÀ-Þ][\w'-]+)*")
MOST_NAMES = 30


async def research(mind: Mind):
    if not (mind.is_small and mind.tools):
        return None
    question, search = mind.work.prompt, next(iter(mind.tools))
    first = await mind.use(search, {"query": question})
    if not (sources := list(first.sources)):
        return first
    named = (name for source in sources[:2] for name in NAME.findall(source.text))
    new = [name for name in dict.fromkeys(named) if name.lower() not in question.lower()]
    if new:
        shape = {"type": "object", "properties": {"name": {"enum": new[:MOST_NAMES]}}}
        request = f"{question}\nWhich name in the passages do you need to know more about?"
        choice = await mind.decide(request, {**shape, "required": ["name"]}, shown(sources))
        sources += (await mind.use(search, {"query": choice["name"]})).sources[:2]
    return [*shown(sources), f"Answer from the passages: {question}"]


def shown(sources):
    return [f"[{source.name}]\n{source.text:.1200}" for source in dict.fromkeys(sources)]
