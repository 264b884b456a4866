"""A capable model searches as it sees fit. A small one is led through two searches, and each of its
sentences is attributed for it."""

import re

from moothall import Completion, Mind

CITE = "Search until you have found the answer. Put the [name] of its passage after each claim."
NAME = re.compile(r"(?<=[a-z,(] )[A-ZÀ-Þ][\w'-]+(?: [A-ZÀ-Þ][\w'-]+)*")
MOST_NAMES = 30


async def research(mind: Mind):
    if not (mind.is_small and mind.tools):
        return CITE
    question, search = mind.work.prompt, next(iter(mind.tools))
    first = await mind.use(search, {"query": question})
    if not (sources := list(first.sources)):
        return Completion("Nothing was found.")
    named = (name for source in sources[:2] for name in NAME.findall(source.text))
    if new := [name for name in dict.fromkeys(named) if name.lower() not in question.lower()]:
        shape = {"type": "object", "properties": {"name": {"enum": new[:MOST_NAMES]}}}
        request = f"{question}\nWhich name in the passages do you need to know more about?"
        choice = await mind.decide(request, {**shape, "required": ["name"]}, texts(sources))
        sources += (await mind.use(search, {"query": choice["name"]})).sources[:2]
    answer = await mind.think(f"Question: {question}", texts(sources), brief=True)
    sentences = re.split(r"(?<=[a-z0-9][.!?]) ", re.sub(r"[\[\]]", "", answer))
    return Completion(
        " ".join(f"{each} [{nearest(each, question, sources)}]" for each in sentences)
    )


def texts(sources):
    return [source.text[:1200] for source in dict.fromkeys(sources)]


def nearest(sentence, question, sources):
    """The passage that has most of its words. Those that the question lacks count for far more."""
    words = set(re.findall(r"\w+", sentence.lower()))

    def shared(source):
        common = words.intersection(re.findall(r"\w+", source.text.lower()))
        return sum(1 if word in question.lower() else 20 for word in common)

    return max(sources, key=shared).name
