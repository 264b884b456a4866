"""Events in words."""

import json
from typing import NamedTuple

from moothall.cli.output import cost
from moothall.protocol import facts, oversight
from moothall.protocol.cards import HUB
from moothall.protocol.events import Event
from moothall.reading.text import shorten

_COLOURS = {"pass": "green", "reject": "red", "inconclusive": "yellow"}
_SPEAKER = "bold cyan"


class Line(NamedTuple):
    title: str
    style: str = "dim"
    body: str = ""


def narrate(event: Event) -> Line | None:
    return _talk(event) or _gate(event) or _business(event) or _oversight(event)


def narrate_screened(event: Event) -> Line | None:
    """For a person who is to read no text until it has passed. A verdict may quote it."""
    match fact := event.fact:
        case facts.Drafted() | facts.Dropped() | facts.Thought() | facts.Acted() | facts.Observed():
            return None
        case facts.Judged():
            return Line(f"{fact.check}: {fact.outcome}", _COLOURS[fact.outcome])
        case facts.Passed(is_message=False):
            return Line(fact.author, _SPEAKER, fact.content.text)
    return narrate(event)


def _talk(event: Event) -> Line | None:
    by = event.actor
    match fact := event.fact:
        case facts.Asked():
            return Line("goal", "bold", fact.goal)
        case facts.Said():
            instead = f" (not {fact.instead_of})" if fact.instead_of else ""
            title = f"{by} to {fact.to or fact.step}{instead}"
            return Line(title, _SPEAKER, f"{fact.instruction}\n{fact.text}")
        case facts.Assigned() if by == HUB:
            return Line(f"{fact.to} starts on {fact.task}")
        case facts.Assigned():
            after = f", after {', '.join(fact.after)}" if fact.after else ""
            title = f"{by} gives {fact.to or 'the best bidder'} the task {fact.task}{after}"
            return Line(title, _SPEAKER, fact.text)
        case facts.Closed():
            style = "yellow" if fact.status == "failed" else "dim"
            return Line(f"task {fact.task}: {fact.status}", style, fact.reason)
        case facts.Moved(signal="error" | "stall"):
            return Line(f"{fact.signal}: on to the step {fact.step}", "yellow", fact.reason)
        case facts.Polled() if fact.poll.about == "invitation":
            return Line(f"{by} invites {', '.join(fact.voters)}", _SPEAKER)
        case facts.Decided():
            return Line(fact.summary, "cyan")
        case facts.Replied():
            return Line("reply", "bold", fact.text)
    return None


def _gate(event: Event) -> Line | None:
    match fact := event.fact:
        case facts.Drafted() if fact.adopts is not None:
            whose = f"the result of {fact.adopts}" if fact.adopts else "the last result"
            return Line(f"draft {fact.draft} is {whose}", "cyan")
        case facts.Drafted():
            names = ", ".join(artifact.name for artifact in fact.content.artifacts)
            title = " · ".join(filter(None, (fact.author, f"draft {fact.draft}", names)))
            return Line(title, _SPEAKER, fact.content.text)
        case facts.Judged():
            how = f"{fact.kind} in {fact.sandbox}" if fact.sandbox else fact.kind
            how = "by a person" if fact.kind == "approved" else how
            how = f"{how}, same model" if fact.same_model else how
            detail = "\n".join(filter(None, (fact.reason, fact.evidence, fact.suggestion)))
            return Line(f"{fact.check}: {fact.outcome} ({how})", _COLOURS[fact.outcome], detail)
        case facts.Rejected():
            why = f": it repeats draft {fact.repeats}" if fact.repeats else ""
            return Line(f"draft {fact.draft} rejected{why}", "red", fact.feedback * fact.unmet)
    return None


def _business(event: Event) -> Line | None:
    match fact := event.fact:
        case facts.Opened():
            checks = ", ".join(check.name for check in fact.charter.checks) or "none"
            return Line(f"room {event.room} · team {fact.charter.team} · checks: {checks}")
        case facts.Resumed():
            return Line(f"room {event.room} resumed")
        case facts.Called(call=call) if call.cut_off:
            return Line(f"{event.actor}'s call to {call.model} was cut off · {cost(call.usage)}")
        case facts.Called():
            return Line(f"{event.actor} called {fact.call.model} · {cost(fact.call.usage)}")
        case facts.Thought():
            return Line(f"{event.actor} thinks", "blue", shorten(fact.text, 1200))
        case facts.Acted():
            arguments = json.dumps(fact.intent.arguments, ensure_ascii=False)
            return Line(f"{event.actor} uses {fact.intent.tool}", "blue", shorten(arguments, 600))
        case facts.Observed(observation=seen):
            title = " · ".join(
                ["it failed" if seen.failed else "it gave", *(f.name for f in seen.artifacts)]
            )
            return Line(title, "yellow" if seen.failed else "dim", shorten(seen.in_full, 600))
        case facts.Scouted():
            found = ", ".join(f"{one.handle} {one.fit:.2f}" for one in fact.found) or "nobody"
            return Line(f"{event.actor} searched for: {fact.query:.80}", "cyan", f"found {found}")
        case facts.Spawned():
            return Line(f"{event.actor} opened the child room {fact.room}")
        # The ending will say why work lacked a setup or a budget, or was declined.
        case facts.Dropped() if fact.cause not in ("setup", "tokens", "usd", "declined"):
            return Line(f"{(event.audience or ('',))[0]}: {fact.reason}", "yellow")
    return None


def _oversight(event: Event) -> Line | None:
    by = event.actor.removeprefix("@")
    match fact := event.fact:
        case facts.Questioned() if fact.approvers:
            title = f"question {fact.question} needs the approval of {fact.approvers}"
            return Line(title, "bold magenta", fact.text)
        case oversight.Ruled():
            return Line(f"{by} {'approves' if fact.approves else 'refuses'}", "magenta", fact.text)
        case oversight.Paused():
            return Line(f"{by} has paused the room", "bold yellow", fact.reason)
        case oversight.Guided():
            return Line(f"guidance from {by}{f' to {fact.to}' * bool(fact.to)}", "bold", fact.text)
        case oversight.Dismissed():
            return Line(f"{by} removes {fact.member}", "yellow")
        case oversight.Replaced():
            return Line(f"{by} replaces {fact.member} with {fact.successor.agent}", "yellow")
        case oversight.Quarantined():
            return Line(f"{fact.handle} is {'out of' if fact.lifted else 'in'} quarantine")
        case oversight.Alerted():
            return Line(f"{fact.rule} in room {fact.room}: {fact.response}", "red", fact.text)
    return None
