"""A capable model searches and talks as it sees fit. Small ones go round twice: each quotes what it
has on the question, and then what it has on what is new in the first member's guess."""

import re

from moothall import Conclude, Mind, Say

ADVICE = (
    "Search your documents. Tell the others what you have found and what is missing, with the "
    "[name] of each passage. Once the answer is known, conclude with it and cite those names."
)
FINDING = {
    "type": "object",
    "properties": {"fact": {"type": "string", "maxLength": 250}, "answer": {"type": "string"}},
    "required": ["fact", "answer"],
}
QUOTE = 300
"""Characters, unless its first two sentences are longer."""


async def consult(mind: Mind):
    work = mind.work
    if not (mind.is_small and mind.tools and work.kind == "turn"):
        return ADVICE
    said = [message.text for message in work.history if message.kind == "say"]
    quoted = dict(re.findall(r"(?m)^\[(.+?)\] (.*)", "\n".join(said)))
    members = list(work.members)
    lap, place = divmod(len(said), len(members))
    if lap > 1 or "say" not in work.moves:
        return conclusion(await guess(mind), quoted)
    if lap and not place:
        fact = (await guess(mind))["fact"]
        news = [word for word in fact.split() if not words(word) <= words(work.goal)]
        await work.state.set("lead", " ".join(news) or work.goal)

    query = await work.state.get("lead") if lap else work.goal
    found = (await mind.use(next(iter(mind.tools)), {"query": query})).sources
    new = [source for source in found if source.name not in quoted]
    new = new[: max(len(found) // 2, 1)] if lap else new
    quotes = "\n".join(f"[{source.name}] {quote(source.text, work.goal)}" for source in new)
    return Say(quotes or "I have nothing more.", members[(place + 1) % len(members)])


def quote(passage, question):
    """Its first sentence, and those that have most of the question's words."""
    first, *others = sentences = re.split(r"(?<=[a-z0-9)]{2}[.!?]) ", " ".join(passage.split()))
    kept = [first]
    for sentence in sorted(others, key=lambda each: -len(words(each) & words(question))):
        if len(" ".join([*kept, sentence])) <= QUOTE or len(kept) == 1:
            kept.append(sentence)
    return " ".join(sentence for sentence in sentences if sentence in kept)


def words(text):
    return set(re.findall(r"\w+", text.lower()))


async def guess(mind):
    request = (
        "State in `fact` what the passages say that bears on the question. Then give the `answer` "
        f"in a few words.\nQuestion: {mind.work.goal}"
    )
    return await mind.decide(request, FINDING)


def conclusion(finding, quoted):
    """It cites the passage that has most of the finding's words, and above all the answer's."""
    answer = re.sub(r"[\[\]]", "", finding["answer"]).strip(" .")

    def shared(name):
        return [len(words(quoted[name]) & words(finding[key])) for key in ("answer", "fact")]

    return Conclude(f"{answer} [{max(quoted, key=shared)}]" if quoted else "Nothing was found.")
