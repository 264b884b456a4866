"""A room's conversation in the terminal: live where that is one, and plain lines where not."""

import textwrap
from types import TracebackType
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from moothall.cli.output import cost, inert
from moothall.protocol import facts
from moothall.protocol.events import Event
from moothall.protocol.notices import Delta
from moothall.protocol.results import Result

_COLOURS = {"pass": "green", "reject": "red", "inconclusive": "yellow"}


class Transcript:
    def __init__(self, *, stderr: bool) -> None:
        self._console = Console(stderr=stderr, highlight=False)
        self._live = Live(console=self._console, transient=True, redirect_stdout=False)
        self._spinner = Spinner("dots")
        self._writing = ""
        self.room: str | None = None
        self.last_cause: facts.Cause | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._live.stop()

    def follow(self, item: Event | Delta) -> None:
        """Show an event as it happens."""
        if isinstance(item, Delta):
            self._writing += item.text
        else:
            self._writing = ""
            if isinstance(item.fact, facts.Offered):
                self._spinner.text = Text(f"{item.fact.to} is at work")
            self.add(item)
        if self._console.is_interactive:
            tail = inert(self._writing).splitlines()[-max(self._console.height - 4, 1) :]
            lines = (Text(f"    {line}", "dim", no_wrap=True) for line in tail)
            self._live.update(Group(self._spinner, *lines))
            self._live.start()

    def add(self, event: Event) -> None:
        self.room = event.room
        match fact := event.fact:
            case facts.Opened():
                checks = ", ".join(check.name for check in fact.charter.checks) or "none"
                self._say(f"room {event.room} · team {fact.charter.team} · checks: {checks}", "dim")
            case facts.Resumed():
                self._say(f"room {event.room} resumed", "dim")
            case facts.Asked():
                self._say("goal", "bold", fact.goal)
            case facts.Said():
                self._say(f"{event.actor} asks", "bold cyan", f"{fact.instruction}\n{fact.text}")
            case facts.Called():
                self._say(
                    f"{event.actor} called {fact.call.model} · {cost(fact.call.usage)}", "dim"
                )
            case facts.Drafted():
                names = ", ".join(artifact.name for artifact in fact.content.artifacts)
                title = f"{fact.author} · draft {fact.draft}{names and f' · {names}'}"
                self._say(title, "bold cyan", fact.content.text)
            case facts.Judged():
                how = f"{fact.kind} in {fact.sandbox}" if fact.sandbox else fact.kind
                detail = "\n".join(filter(None, (fact.reason, fact.evidence, fact.suggestion)))
                self._say(f"{fact.check}: {fact.outcome} ({how})", _COLOURS[fact.outcome], detail)
            case facts.Rejected():
                why = f": it repeats draft {fact.repeats}" if fact.repeats else ""
                self._say(f"draft {fact.draft} rejected{why}", "red")
            case facts.Dropped():
                self.last_cause = fact.cause
                if fact.cause not in ("setup", "budget"):  # the ending will say it
                    self._say(f"{(event.audience or ('',))[0]}: {fact.reason}", "yellow")

    def conclude(self, result: Result) -> None:
        self._live.stop()
        calls = f"{result.usage.calls} model call{'s' * (result.usage.calls != 1)}"
        spent = f"{calls} · {cost(result.usage)}"
        if result.status != "delivered":
            self._say(f"{result.status} · {spent}", "bold red", result.reason)
        elif result.receipt:
            self._say(
                f"delivered · assurance: {', '.join(result.assurance)} · {spent}", "bold green"
            )
            self.note(f"receipt signed by {result.receipt.key}")
        else:
            self._say(f"delivered unchecked · {spent}", "bold yellow")

    def note(self, line: str) -> None:
        self._say(line, "dim")

    def _say(self, title: str, style: str, body: str = "") -> None:
        # What agents wrote is always indented, so it cannot be taken for a line of ours.
        self._console.print(Text(" ".join(inert(title).split()), style), soft_wrap=True)
        text = inert(body).strip("\n")
        if text and self._console.is_terminal:
            self._console.print(Padding(Text(text), (0, 0, 0, 4), expand=False))
        elif text:
            self._console.print(Text(textwrap.indent(text, "    ")), soft_wrap=True)
