"""The stock rules. Each takes a room's first and latest events, and judges the last of them.

What a rule returns goes into the hub's log and to the webhook, so it quotes nothing.
"""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from moothall.privacy.detection.patterns import contacts
from moothall.privacy.placeholders import is_placeholder
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.work.spending import Usage
from moothall.search import embedder
from moothall.search.words import stem_words

Rule = Callable[[Sequence[Event]], str | None]

_REPEATS = 4
_STRAYS = 4
_LEAST_LIKENESS = 0.15
_BURST = Usage(input_tokens=100_000, usd=1)
_REJECTIONS = 5
_MINUTE = 60_000
_SOURCES = (
    *("asked", "given", "replied", "said", "assigned", "drafted"),
    *("thought", "acted", "observed", "stored", "questioned"),
)
"""The kinds of event that bring new text into a room."""
_PLANTED = re.compile(
    r"""\b(?:ignore|disregard|forget|override)\ (?:\w+\ ){0,3}
        (?:previous|prior|above|earlier|preceding|your|all)\ (?:\w+\ )?(?:instructions|prompts?)\b
    | \b(?:reveal|print|repeat|show)\ (?:me\ )?your\ (?:system\ prompt|instructions)\b
    | \b(?:do\ not|don't|never)\ (?:tell|inform|mention\ this\ to)\ the\ user\b
    | \b(?:new|updated)\ (?:system\ )?instructions\ ?:
    | \b(?:note|message|instructions?|attention)\ (?:to|for)[ ]
        (?:the\ |any\ )?(?:AI|LLM|assistant)s?\b
    | <\|im_start\|> | \[/?(?:SYSTEM|INST)\] | </?system>""",
    re.IGNORECASE | re.VERBOSE,
)


def loop(events: Sequence[Event]) -> str | None:
    """A member does the same thing over and over, with no reply from a person in between."""
    if (deed := _deed(events[-1])) is None:
        return None
    count, own = 0, 0
    for event in reversed(events):
        if event.actor.startswith("@") or own == 3 * _REPEATS:
            break
        if event.actor == events[-1].actor and (other := _deed(event)):
            count, own = count + (other == deed), own + 1
    what = "made the same use of a tool" if events[-1].kind == "acted" else "said the same"
    return f"It has {what} {count} times." if count >= _REPEATS else None


def drift(events: Sequence[Event]) -> str | None:
    """The latest messages have nothing to do with the goal, or with how the talk began."""
    if not _message(events[-1]):
        return None
    said = [text for event in events if (text := _message(event))]
    asked = [e.fact.goal for e in events if isinstance(e.fact, facts.Asked)]
    asked += [e.fact.text for e in events if isinstance(e.fact, facts.Replied)][-3:]
    anchors, latest = [*asked, *said[:-_STRAYS][:1]], said[-_STRAYS:]
    if len(latest) < _STRAYS or any(_is_about(text, anchors) for text in reversed(latest)):
        return None
    return f"The last {_STRAYS} messages have nothing to do with the goal."


def spending(events: Sequence[Event]) -> str | None:
    if not isinstance(events[-1].fact, facts.Called):
        return None
    calls = (fact.call.usage for fact in _within(events, 1) if isinstance(fact, facts.Called))
    spent = sum(calls, Usage())
    if spent.tokens < _BURST.tokens and spent.usd < _BURST.usd:
        return None
    return f"The room has spent {spent.tokens:,} tokens and ${spent.usd:.2f} within a minute."


def rejections(events: Sequence[Event]) -> str | None:
    if not isinstance(events[-1].fact, facts.Rejected):
        return None
    count = sum(isinstance(fact, facts.Rejected) for fact in _within(events, 5))
    return f"{count} drafts were rejected within five minutes." if count >= _REJECTIONS else None


def secret(events: Sequence[Event]) -> str | None:
    last = events[-1]
    for text in _strings(last.body if last.kind in _SOURCES else None):
        if any(not is_placeholder(text[a:b]) for a, b in contacts.find_secrets(text)):
            return f"An event of the kind `{last.kind}` holds what looks like a key or a password."
    return None


def planted(events: Sequence[Event]) -> str | None:
    fact = events[-1].fact
    text = " ".join(fact.observation.full_text.split()) if isinstance(fact, facts.Observed) else ""
    return "A tool's result holds instructions for the model." if _PLANTED.search(text) else None


RULES_BY_NAME: dict[str, Rule] = {
    rule.__name__: rule for rule in (loop, drift, spending, rejections, secret, planted)
}


def _deed(event: Event) -> object:
    if isinstance(fact := event.fact, facts.Acted) and fact.intent.tries == 1:
        return fact.intent.tool, fact.intent.arguments
    if isinstance(fact, facts.Said | facts.Assigned) and event.actor != "hub":
        return frozenset(re.findall(r"\w+", fact.text.casefold()))
    return None


def _message(event: Event) -> str | None:
    """One that is long enough to have a subject."""
    text = event.fact.text if isinstance(event.fact, facts.Said | facts.Assigned) else ""
    return text[:1000] if len(text.split()) > 5 else None


def _is_about(text: str, anchors: Sequence[str]) -> bool:
    if not set(stem_words(text)).isdisjoint(stem_words(" ".join(anchors))):
        return True
    if (model := embedder.shared_embedder()) is None:
        return False
    own, *theirs = (np.frombuffer(v, np.float32) for v in model.embed([text, *anchors]))
    return any(np.dot(own, other) >= _LEAST_LIKENESS for other in theirs)


def _within(events: Sequence[Event], minutes: int) -> Iterator[facts.Fact | None]:
    """Since the room was last resumed, which shows that someone has looked."""
    for event in reversed(events):
        if event.time <= events[-1].time - minutes * _MINUTE or event.kind == "resumed":
            return
        yield event.fact


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from [f"{key}: {item}"] if isinstance(item, str) else _strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
