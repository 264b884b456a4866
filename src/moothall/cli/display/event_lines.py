"""Describe each kind of event as a line for the terminal."""

from typing import NamedTuple

from moothall.cli.display.output import format_cost
from moothall.formats.text import shorten
from moothall.protocol.limits import MB
from moothall.protocol.log import facts, oversight
from moothall.protocol.log.events import Event
from moothall.protocol.team.cards import HUB
from moothall.protocol.values import json_text

_COLOURS = {"pass": "green", "reject": "red", "inconclusive": "yellow"}
_SPEAKER = "bold cyan"


class EventLine(NamedTuple):
    """An event as the terminal shows it."""

    title: str
    style: str = "dim"
    """The title's Rich style."""
    body: str = ""
    """Shown indented under the title."""


def describe_event(event: Event) -> EventLine | None:
    """Return the event's line, or None if the event is not worth showing."""
    return (
        _describe_talk(event)
        or _describe_gate(event)
        or _describe_activity(event)
        or _describe_oversight(event)
    )


def describe_screened_event(event: Event) -> EventLine | None:
    """Like `describe_event`, but show no text that has not passed, nor a verdict that quotes it."""
    match fact := event.fact:
        case facts.Drafted() | facts.Dropped() | facts.Thought() | facts.Acted() | facts.Observed():
            return None
        case facts.Judged():
            return EventLine(f"{fact.check}: {fact.outcome}", _COLOURS[fact.outcome])
        case facts.Passed(is_message=False):
            return EventLine(fact.author, _SPEAKER, fact.content.text)
    return describe_event(event)


def _describe_talk(event: Event) -> EventLine | None:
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


def _describe_gate(event: Event) -> EventLine | None:
    match fact := event.fact:
        case facts.Drafted() if fact.adopts is not None:
            whose = f"the result of the task {fact.adopts}" if fact.adopts else "the last result"
            return EventLine(f"{whose} is put forward, as draft {fact.draft}", "cyan")
        case facts.Drafted():
            names = ", ".join(artifact.name for artifact in fact.content.artifacts)
            title = " · ".join(filter(None, (fact.author, f"draft {fact.draft}", names)))
            return EventLine(title, _SPEAKER, fact.content.text)
        case facts.Judged():
            outcome = "abstains" if fact.abstained else fact.outcome
            title = f"{fact.check}: {outcome} ({_describe_method(fact)})"
            detail = "\n".join(filter(None, (fact.reason, fact.evidence, fact.suggestion)))
            return EventLine(title, _COLOURS[fact.outcome], detail)
        case facts.Rejected():
            why = f": it repeats draft {fact.repeats}" if fact.repeats else ""
            # Other feedback repeats the verdicts, which have been shown.
            feedback = fact.feedback if fact.unmet else ""
            return EventLine(f"draft {fact.draft} rejected{why}", "red", feedback)
    return None


def _describe_method(verdict: facts.Judged) -> str:
    method: str = verdict.kind
    if verdict.kind == "approved":
        method = "by a person"
    elif verdict.sandbox:
        method += f" in {verdict.sandbox}"
    if verdict.score is not None:
        method += f", score {verdict.score:.2g}"
    return f"{method}, same model" if verdict.same_model else method


def _describe_activity(event: Event) -> EventLine | None:
    by = event.actor
    match fact := event.fact:
        case facts.Opened():
            checks = ", ".join(check.name for check in fact.charter.checks) or "none"
            return EventLine(f"room {event.room} · team {fact.charter.team} · checks: {checks}")
        case facts.Snapshotted(snapshot=snapshot):
            size = sum(part.size for part in snapshot.parts) / MB
            return EventLine(f"workspace {snapshot.tree:.12} · {size:.1f} MB")
        case facts.Branched():
            return EventLine(f"branched from room {fact.room} after its event {fact.at}")
        case facts.Resumed():
            return EventLine(f"room {event.room} resumed")
        case facts.Called(call=call) if call.cut_off:
            return EventLine(f"{by}'s call to {call.model} was cut off · {format_cost(call.usage)}")
        case facts.Called(call=call):
            return EventLine(f"{by} called {call.model} · {format_cost(call.usage)}")
        case facts.Thought():
            return EventLine(f"{by} thinks", "blue", shorten(fact.text, 1200))
        case facts.Acted():
            arguments = json_text(fact.intent.arguments)
            return EventLine(f"{by} uses {fact.intent.tool}", "blue", shorten(arguments, 600))
        case facts.Observed(observation=observation):
            outcome = f"{by}'s tool {'failed' if observation.failed else 'gave'}"
            title = " · ".join([outcome, *(file.name for file in observation.artifacts)])
            style = "yellow" if observation.failed else "dim"
            return EventLine(title, style, shorten(observation.full_text, 600))
        case facts.Scouted():
            found = ", ".join(f"{one.handle} {one.fit:.2f}" for one in fact.found) or "nobody"
            return EventLine(f"{by} searched for: {fact.query:.80}", "cyan", f"found {found}")
        case facts.Spawned():
            return EventLine(f"{by} opened the child room {fact.room}")
        # The ending will say why work lacked a setup or a budget, or was declined.
        case facts.Dropped() if fact.cause not in ("setup", "tokens", "usd", "declined"):
            member = event.audience[0] if event.audience else ""
            return EventLine(f"{member}: {fact.reason}", "yellow")
    return None


def _describe_oversight(event: Event) -> EventLine | None:
    by = event.actor.removeprefix("@")
    match fact := event.fact:
        case facts.Questioned() if fact.approvers:
            title = f"question {fact.question} needs the approval of {fact.approvers}"
            return EventLine(title, "bold magenta", fact.text)
        case oversight.Ruled():
            decision = "approves" if fact.approves else "refuses"
            return EventLine(f"{by} {decision}", "magenta", fact.text)
        case oversight.Paused():
            return EventLine(f"{by} has paused the room", "bold yellow", fact.reason)
        case oversight.Guided():
            to = f" to {fact.to}" if fact.to else ""
            return EventLine(f"guidance from {by}{to}", "bold", fact.text)
        case oversight.Dismissed():
            return EventLine(f"{by} removes {fact.member}", "yellow")
        case oversight.Replaced():
            return EventLine(f"{by} replaces {fact.member} with {fact.successor.agent}", "yellow")
        case oversight.Quarantined():
            return EventLine(f"{fact.handle} is {'out of' if fact.lifted else 'in'} quarantine")
        case oversight.Alerted():
            return EventLine(f"{fact.rule} in room {fact.room}: {fact.response}", "red", fact.text)
    return None
