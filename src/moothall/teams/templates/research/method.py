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
    return Completion(" ".join(f"{each} [{cited(each, question, sources)}]" for each in sentences))


def texts(sources):
    return [source.text[:1200] for source in dict.fromkeys(sources)]


def cited(sentence, question, sources):
    """The passage that has most of its words, and a second if the sentence draws on that too."""
    wanted = words(sentence)
    first = nearest(wanted, question, sources)
    rest = {word for word in wanted - words(first.text) if len(word) > 3}
    second = nearest(rest, question, sources)
    return f"{first.name}; {second.name}" if rest & words(second.text) else first.name


def nearest(wanted, question, sources):
    """The passage that has most of these words. Those that the question lacks count far more."""

    def shared(source):
        return sum(1 if word in question.lower() else 20 for word in wanted & words(source.text))

    return max(sources, key=shared)


def words(text):
    return set(re.findall(r"\w+", text.lower()))
