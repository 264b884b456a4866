"""The researcher's strategy: lead a small model through two searches, and add its citations.

A capable model searches and cites as it sees fit.
"""

import re

from moothall import Completion, Mind

CITE = "Search until you have found the answer. Put the [name] of its passage after each claim."
NAME = re.compile(r"(?<=[a-z,(] )[A-ZÀ-Þ][\w'-]+(?: [A-ZÀ-Þ][\w'-]+)*")
MAX_NAMES = 30


async def research(mind: Mind):
    if not (mind.is_small and mind.tools):
        return CITE
    question = mind.work.prompt
    search = next(iter(mind.tools))
    first = await mind.use(search, {"query": question})
    sources = list(first.sources)
    if not sources:
        return Completion("Nothing was found.")

    names = dict.fromkeys(name for source in sources[:2] for name in NAME.findall(source.text))
    new_names = [name for name in names if name.lower() not in question.lower()]
    if new_names:
        properties = {"name": {"enum": new_names[:MAX_NAMES]}}
        schema = {"type": "object", "properties": properties, "required": ["name"]}
        request = f"{question}\nWhich name in the passages do you need to know more about?"
        choice = await mind.decide(request, schema, excerpts(sources))
        second = await mind.use(search, {"query": choice["name"]})
        sources += second.sources[:2]

    answer = await mind.think(f"Question: {question}", excerpts(sources), brief=True)
    sentences = re.split(r"(?<=[a-z0-9][.!?]) ", re.sub(r"[\[\]]", "", answer))
    return Completion(
        " ".join(f"{each} [{citation(each, question, sources)}]" for each in sentences)
    )


def excerpts(sources):
    return [source.text[:1200] for source in dict.fromkeys(sources)]


def citation(sentence, question, sources):
    """Name the passage that has most of the sentence's words, and a second if it draws on two."""
    wanted = words(sentence)
    first = nearest(wanted, question, sources)
    rest = {word for word in wanted - words(first.text) if len(word) > 3}
    second = nearest(rest, question, sources)
    return f"{first.name}; {second.name}" if rest & words(second.text) else first.name


def nearest(wanted, question, sources):
    """Return the passage with most of these words. Words that the question lacks count far more."""

    def shared(source):
        return sum(1 if word in question.lower() else 20 for word in wanted & words(source.text))

    return max(sources, key=shared)


def words(text):
    return set(re.findall(r"\w+", text.lower()))
