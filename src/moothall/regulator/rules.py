"""The regulator's stock rules. Each takes a room's first and latest events, and judges the last.

What a rule returns goes into the hub's log and to the webhook, so it quotes nobody's words.
"""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from moothall.formats.text import collapse_spaces
from moothall.privacy.detection.patterns import secrets
from moothall.privacy.placeholders import is_placeholder
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.team.cards import HUB
from moothall.protocol.work.spending import Usage
from moothall.search import embedder
from moothall.search.words import stem_words

Rule = Callable[[Sequence[Event]], str | None]

_LOOP_REPEATS = 4
_DRIFT_MESSAGES = 4
_MIN_SIMILARITY = 0.15
_MAX_PER_MINUTE = Usage(input_tokens=100_000, usd=1)
_MAX_REJECTIONS = 5
_MINUTE = 60_000
_KINDS_WITH_NEW_TEXT = (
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
    """Alert when a member does the same thing over and over, with no word from a person between."""
    action = _action(events[-1])
    if action is None:
        return None
    recent: list[object] = []
    for event in reversed(events):
        if event.actor.startswith("@") or len(recent) == 3 * _LOOP_REPEATS:
            break
        other = _action(event) if event.actor == events[-1].actor else None
        if other:
            recent.append(other)
    count = recent.count(action)
    what = "made the same use of a tool" if events[-1].kind == "acted" else "said the same"
    return f"It has {what} {count} times." if count >= _LOOP_REPEATS else None


def drift(events: Sequence[Event]) -> str | None:
    """Alert when the latest messages have nothing to do with the goal or the first message."""
    if not _message(events[-1]):
        return None
    said = list(filter(None, map(_message, events)))
    goals = [event.fact.goal for event in events if isinstance(event.fact, facts.Asked)]
    replies = [event.fact.text for event in events if isinstance(event.fact, facts.Replied)]
    opening = said[:-_DRIFT_MESSAGES][:1]
    anchors = [*goals, *replies[-3:], *opening]
    latest = said[-_DRIFT_MESSAGES:]
    if len(latest) < _DRIFT_MESSAGES or any(_is_about(text, anchors) for text in reversed(latest)):
        return None
    return f"The last {_DRIFT_MESSAGES} messages have nothing to do with the goal."


def spending(events: Sequence[Event]) -> str | None:
    """Alert when a room spends very much within one minute."""
    if not isinstance(events[-1].fact, facts.Called):
        return None
    calls = (fact.call.usage for fact in _recent_facts(events, 1) if isinstance(fact, facts.Called))
    spent = sum(calls, Usage())
    if spent.tokens < _MAX_PER_MINUTE.tokens and spent.usd < _MAX_PER_MINUTE.usd:
        return None
    return f"The room has spent {spent.tokens:,} tokens and ${spent.usd:.2f} within a minute."


def rejections(events: Sequence[Event]) -> str | None:
    """Alert when many drafts are rejected within five minutes."""
    if not isinstance(events[-1].fact, facts.Rejected):
        return None
    count = sum(isinstance(fact, facts.Rejected) for fact in _recent_facts(events, 5))
    return (
        f"{count} drafts were rejected within five minutes." if count >= _MAX_REJECTIONS else None
    )


def secret(events: Sequence[Event]) -> str | None:
    """Alert when new text holds what looks like a key or a password."""
    last = events[-1]
    for text in _strings(last.body if last.kind in _KINDS_WITH_NEW_TEXT else None):
        if any(not is_placeholder(text[start:end]) for start, end in secrets.find_secrets(text)):
            return f"An event of the kind `{last.kind}` holds what looks like a key or a password."
    return None


def planted(events: Sequence[Event]) -> str | None:
    """Alert when a tool's result holds instructions that are aimed at the model."""
    fact = events[-1].fact
    text = collapse_spaces(fact.observation.full_text) if isinstance(fact, facts.Observed) else ""
    return "A tool's result holds instructions for the model." if _PLANTED.search(text) else None


RULES_BY_NAME: dict[str, Rule] = {
    rule.__name__: rule for rule in (loop, drift, spending, rejections, secret, planted)
}


def _action(event: Event) -> object:
    """Return what a member did by this event, in a form that is equal for a repeat."""
    fact = event.fact
    if isinstance(fact, facts.Acted) and fact.intent.tries == 1:
        return fact.intent.tool, fact.intent.arguments
    if isinstance(fact, facts.Said | facts.Assigned) and event.actor != HUB:
        return frozenset(re.findall(r"\w+", fact.text.casefold()))
    return None


def _message(event: Event) -> str | None:
    """Return the event's message, if it is long enough to have a subject."""
    text = event.fact.text if isinstance(event.fact, facts.Said | facts.Assigned) else ""
    return text[:1000] if len(text.split()) > 5 else None


def _is_about(text: str, anchors: Sequence[str]) -> bool:
    """Whether the text shares a word with the anchors, or is close to one of them in meaning."""
    if not set(stem_words(text)).isdisjoint(stem_words(" ".join(anchors))):
        return True
    model = embedder.shared_embedder()
    if model is None:
        return False
    own, *theirs = (np.frombuffer(each, np.float32) for each in model.embed([text, *anchors]))
    return any(np.dot(own, other) >= _MIN_SIMILARITY for other in theirs)


def _recent_facts(events: Sequence[Event], minutes: int) -> Iterator[facts.Fact | None]:
    """Yield the facts of the last minutes, but none from before a resume, when someone looked."""
    for event in reversed(events):
        if event.time <= events[-1].time - minutes * _MINUTE or event.kind == "resumed":
            return
        yield event.fact


def _strings(value: object) -> Iterator[str]:
    """Yield the strings in JSON data, each after its key, which may mark it as a password."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from [f"{key}: {item}"] if isinstance(item, str) else _strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
