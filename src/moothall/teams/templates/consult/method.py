"""The members' strategy: lead a small model through a search, and leave a capable one alone.

A capable model searches and talks as it sees fit. A small one can neither split a question nor
ignore a stray passage, so the members follow names. In one lap each quotes what it has on the names
in the question, and in the next on the names in those quotes. Then the first member answers.
A name is a run of words with Western European capitals; other text gets a plain search.
"""

import re
from itertools import takewhile

from moothall import Conclude, Mind, Say

ADVICE = (
    "Search your documents. Tell the others what you have found and what is missing, with the "
    "[name] of each passage. Once the answer is known, conclude with it and cite those names."
)
READING = "Answer from the passages. State the facts that lead to the answer, one step at a time."
EXAMPLES = {
    "Alder Span: Alder Span is a bridge, designed by Otto Lind.\n"
    "Otto Lind: Otto Lind was an engineer, who died in Leeds.\n\n"
    "Question: Where did the designer of Alder Span die?": (
        "The designer of Alder Span is Otto Lind. Otto Lind died in Leeds.\nAnswer: Leeds"
    ),
    "Fen Mill: Fen Mill is a mill that Ida Marsh built.\n"
    "The Old Wheel: The Old Wheel is the work of Tom Orrin.\n"
    "Tom Orrin: Tom Orrin (1762 - 1830) was a builder.\n"
    "Ida Marsh: Ida Marsh (born 1804) was a millwright.\n\n"
    "Question: Which mill has the older builder, Fen Mill or The Old Wheel?": (
        "The builder of Fen Mill was born in 1804. The builder of The Old Wheel was born in 1762. "
        "The older was born in 1762, so the mill is The Old Wheel.\nAnswer: The Old Wheel"
    ),
    "Ember: Ember is a 1904 novel.\nSalt Road: Salt Road is an 1862 novel.\n\n"
    "Question: Which novel came out later, Ember or Salt Road?": (
        "Ember came out in 1904. Salt Road came out in 1862. "
        "The later year is 1904, so the novel is Ember.\nAnswer: Ember"
    ),
    "Tarn Hill: Tarn Hill is a hill in Kent.\nEske: Eske is a moor in Devon.\n\n"
    "Question: Are Tarn Hill and Eske in the same county?": (
        "Tarn Hill is in Kent. Eske is in Devon. These differ.\nAnswer: no"
    ),
}
NAME = re.compile(r"[A-ZÀ-Þ][\w'’-]*\.?(?:(?: (?:of|the|de|van|von))* [A-ZÀ-Þ][\w'’-]*)*")
MAX_NAMES = 24
MAX_QUOTES = 3
QUOTE_CHARACTERS = 400
"""The length of a quote, unless its first two sentences are longer."""


async def consult(mind: Mind):
    work = mind.work
    if not (mind.is_small and mind.tools and work.kind == "turn"):
        return ADVICE
    since_goal = takewhile(lambda message: message.kind != "goal", reversed(work.history))
    said = [message.text for message in since_goal if message.kind == "say"][::-1]
    members = list(work.members)
    lap, place = divmod(len(said), len(members))
    quoted = quotes_in(said)
    if lap > 1 or "say" not in work.moves:
        if not quoted:
            return Conclude("Nothing was found.")
        request = "\n".join([*quoted, "", f"Question: {work.goal}"])
        return conclusion(await mind.imitate(READING, EXAMPLES, request), quoted)

    leads = " ".join(quotes_in(said[: len(members)]))
    if lap == 0:
        found = await follow_names(mind, work.goal, known="")
    elif leads:
        found = await follow_names(mind, leads, known=work.goal)
    else:  # no document is about a name in the question
        found = await search(mind, work.goal)
    quotes = {quote(source.text, work.goal): source.name for source in found}
    new = [f"[{name}] {text}" for text, name in quotes.items() if text not in quoted]
    next_member = members[(place + 1) % len(members)]
    return Say("\n".join(new[:MAX_QUOTES]) or "I have nothing more.", next_member)


def quotes_in(messages):
    """Return the name of each quote's passage, by its text, since two files may share a name."""
    return {text: name for name, text in re.findall(r"(?m)^\[(.+?)\] (.*)", "\n".join(messages))}


async def search(mind, query):
    tool = next(iter(mind.tools))
    outcome = await mind.use(tool, {"query": query})
    return outcome.sources


async def follow_names(mind, text, known):
    """For each new name in the text, return the first passage under the best-fitting heading."""
    names = dict.fromkeys(name for name in NAME.findall(text) if not words(name) <= words(known))
    found = []
    for name in list(names)[:MAX_NAMES]:
        about = [source for source in await search(mind, name) if is_about(source, name, text)]
        about.sort(key=lambda source: (-len(words(heading(source)) & words(text)), source.name))
        found += about[:1]
    return list(dict.fromkeys(found))


def is_about(source, name, text):
    """Return whether the passage's heading begins with a word of the name, and is in the text."""
    subject = normalise(heading(source).partition("(")[0])
    if not subject:
        return False
    return subject.split()[0] in words(name) and f" {subject} " in f" {normalise(text)} "


def heading(source):
    """Return the passage's innermost heading, or else the first name in it."""
    opening = re.match(r"[^:]{1,100}(?=: )", source.text) or NAME.search(source.text)
    return opening[0].rpartition(" / ")[2] if opening else ""


def normalise(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def words(text):
    return set(normalise(text).split())


def quote(passage, question):
    """Return the passage's first sentence, and those that have most of the question's words."""
    first, *others = sentences = re.split(r"(?<=[a-z0-9)]{2}[.!?]) ", " ".join(passage.split()))
    kept = [first]
    for sentence in sorted(others, key=lambda each: -len(words(each) & words(question))):
        if len(" ".join([*kept, sentence])) <= QUOTE_CHARACTERS or len(kept) == 1:
            kept.append(sentence)
    return " ".join(sentence for sentence in sentences if sentence in kept)


def conclusion(reading, quoted):
    """Conclude with the answer, citing the passage that best matches it, and then the reasoning."""
    answer = re.sub(r"[\[\]]", "", reading.rpartition("Answer:")[2]).strip(" .\n")

    def shared(passage):
        return [len(words(passage) & words(text)) for text in (answer, reading)]

    return Conclude(f"{answer} [{quoted[max(quoted, key=shared)]}]")
