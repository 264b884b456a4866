"""Events in words."""

import json
from typing import NamedTuple

from moothall.cli.display.output import format_cost
from moothall.formats.text import shorten
from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Event
from moothall.protocol.team.cards import HUB

_COLOURS = {"pass": "green", "reject": "red", "inconclusive": "yellow"}
_SPEAKER = "bold cyan"


class EventLine(NamedTuple):
    title: str
    style: str = "dim"
    body: str = ""


def describe_event(event: Event) -> EventLine | None:
    return _talk(event) or _gate(event) or _business(event) or _oversight(event)


def describe_screened_event(event: Event) -> EventLine | None:
    """For a person who is to read no text until it has passed. A verdict may quote it."""
    match fact := event.fact:
        case facts.Drafted() | facts.Dropped() | facts.Thought() | facts.Acted() | facts.Observed():
            return None
        case facts.Judged():
            return EventLine(f"{fact.check}: {fact.outcome}", _COLOURS[fact.outcome])
        case facts.Passed(is_message=False):
            return EventLine(fact.author, _SPEAKER, fact.content.text)
    return describe_event(event)


def _talk(event: Event) -> EventLine | None:
    by = event.actor
    match fact := event.fact:
        case facts.Asked():
            return EventLine("goal", "bold", fact.goal)
        case facts.Said():
            instead = f" (not {fact.instead_of})" if fact.instead_of else ""
            title = f"{by} to {fact.to or fact.step}{instead}"
            return EventLine(title, _SPEAKER, f"{fact.instruction}\n{fact.text}")
        case facts.Assigned() if by == HUB:
            return EventLine(f"{fact.to} starts on {fact.task}")
        case facts.Assigned():
            after = f", after {', '.join(fact.after)}" if fact.after else ""
            title = f"{by} gives {fact.to or 'the best bidder'} the task {fact.task}{after}"
            return EventLine(title, _SPEAKER, fact.text)
        case facts.Closed():
            style = "yellow" if fact.status == "failed" else "dim"
            return EventLine(f"task {fact.task}: {fact.status}", style, fact.reason)
        case facts.Moved(signal="error" | "stall"):
            return EventLine(f"{fact.signal}: on to the step {fact.step}", "yellow", fact.reason)
        case facts.Polled() if fact.poll.about == "invitation":
            return EventLine(f"{by} invites {', '.join(fact.voters)}", _SPEAKER)
        case facts.Decided():
            return EventLine(fact.summary, "cyan")
        case facts.Replied():
            return EventLine("reply", "bold", fact.text)
    return None


def _gate(event: Event) -> EventLine | None:
    match fact := event.fact:
        case facts.Drafted() if fact.adopts is not None:
            whose = f"the result of {fact.adopts}" if fact.adopts else "the last result"
            return EventLine(f"draft {fact.draft} is {whose}", "cyan")
        case facts.Drafted():
            names = ", ".join(artifact.name for artifact in fact.content.artifacts)
            title = " · ".join(filter(None, (fact.author, f"draft {fact.draft}", names)))
            return EventLine(title, _SPEAKER, fact.content.text)
        case facts.Judged():
            how = f"{fact.kind} in {fact.sandbox}" if fact.sandbox else fact.kind
            how = "by a person" if fact.kind == "approved" else how
            how = f"{how}, same model" if fact.same_model else how
            detail = "\n".join(filter(None, (fact.reason, fact.evidence, fact.suggestion)))
            return EventLine(
                f"{fact.check}: {fact.outcome} ({how})", _COLOURS[fact.outcome], detail
            )
        case facts.Rejected():
            why = f": it repeats draft {fact.repeats}" if fact.repeats else ""
            return EventLine(f"draft {fact.draft} rejected{why}", "red", fact.feedback * fact.unmet)
    return None


def _business(event: Event) -> EventLine | None:
    match fact := event.fact:
        case facts.Opened():
            checks = ", ".join(check.name for check in fact.charter.checks) or "none"
            return EventLine(f"room {event.room} · team {fact.charter.team} · checks: {checks}")
        case facts.Resumed():
            return EventLine(f"room {event.room} resumed")
        case facts.Called(call=call) if call.cut_off:
            return EventLine(
                f"{event.actor}'s call to {call.model} was cut off · {format_cost(call.usage)}"
            )
        case facts.Called():
            return EventLine(
                f"{event.actor} called {fact.call.model} · {format_cost(fact.call.usage)}"
            )
        case facts.Thought():
            return EventLine(f"{event.actor} thinks", "blue", shorten(fact.text, 1200))
        case facts.Acted():
            arguments = json.dumps(fact.intent.arguments, ensure_ascii=False)
            return EventLine(
                f"{event.actor} uses {fact.intent.tool}", "blue", shorten(arguments, 600)
            )
        case facts.Observed(observation=seen):
            title = " · ".join(
                ["it failed" if seen.failed else "it gave", *(f.name for f in seen.artifacts)]
            )
            return EventLine(
                title, "yellow" if seen.failed else "dim", shorten(seen.full_text, 600)
            )
        case facts.Scouted():
            found = ", ".join(f"{one.handle} {one.fit:.2f}" for one in fact.found) or "nobody"
            return EventLine(
                f"{event.actor} searched for: {fact.query:.80}", "cyan", f"found {found}"
            )
        case facts.Spawned():
            return EventLine(f"{event.actor} opened the child room {fact.room}")
        # The ending will say why work lacked a setup or a budget, or was declined.
        case facts.Dropped() if fact.cause not in ("setup", "tokens", "usd", "declined"):
            return EventLine(f"{(event.audience or ('',))[0]}: {fact.reason}", "yellow")
    return None


def _oversight(event: Event) -> EventLine | None:
    by = event.actor.removeprefix("@")
    match fact := event.fact:
        case facts.Questioned() if fact.approvers:
            title = f"question {fact.question} needs the approval of {fact.approvers}"
            return EventLine(title, "bold magenta", fact.text)
        case oversight.Ruled():
            return EventLine(
                f"{by} {'approves' if fact.approves else 'refuses'}", "magenta", fact.text
            )
        case oversight.Paused():
            return EventLine(f"{by} has paused the room", "bold yellow", fact.reason)
        case oversight.Guided():
            return EventLine(
                f"guidance from {by}{f' to {fact.to}' * bool(fact.to)}", "bold", fact.text
            )
        case oversight.Dismissed():
            return EventLine(f"{by} removes {fact.member}", "yellow")
        case oversight.Replaced():
            return EventLine(f"{by} replaces {fact.member} with {fact.successor.agent}", "yellow")
        case oversight.Quarantined():
            return EventLine(f"{fact.handle} is {'out of' if fact.lifted else 'in'} quarantine")
        case oversight.Alerted():
            return EventLine(f"{fact.rule} in room {fact.room}: {fact.response}", "red", fact.text)
    return None
