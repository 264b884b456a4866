"""A room's conversation in the terminal: live where that is one, and plain lines where not."""

import sys
import textwrap
from collections.abc import Callable
from types import TracebackType
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from moothall.cli.display.event_lines import EventLine, describe_event, describe_screened_event
from moothall.cli.display.output import format_cost, sanitize
from moothall.protocol.link.notices import Delta
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.team.charter import Charter
from moothall.protocol.views.results import Question, Result


class Transcript:
    def __init__(self, *, stderr: bool) -> None:
        self._console = Console(stderr=stderr, highlight=False)
        self._live = Live(console=self._console, transient=True, redirect_stdout=False)
        self._spinner = Spinner("dots")
        self._writing: dict[str, str] = {}
        self._typed: str | None = None
        self._last_read = ""
        self._asked: Question | None = None
        self._live_words: Callable[[Event], EventLine | None] = describe_event
        self.room: str | None = None
        self.last_cause: facts.DropCause | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._live.stop()

    def set_charter(self, charter: Charter) -> None:
        """In a room that checks its messages, nothing is shown live before it has passed."""
        self._live_words = describe_screened_event if charter.checks_messages else describe_event

    def show_live(self, item: Event | Delta) -> None:
        """Show an event as it happens."""
        if isinstance(item, Delta):
            self._writing[item.actor] = self._writing.get(item.actor, "") + item.text
        else:
            self._writing.pop(item.actor, None)
            match fact := item.fact:
                case facts.Opened() | facts.Resumed() if fact.charter:
                    self.set_charter(fact.charter)
                case facts.Offered():
                    self._spinner.text = Text(f"{fact.to} is at work")
                case facts.Closed():
                    self._writing.clear()
            self.show_event(item, self._live_words)
        if self._console.is_interactive:
            text = sanitize(next(iter(self._writing.values()), ""))
            tail = text.splitlines()[-max(self._console.height - 4, 1) :]
            lines = (Text(f"    {line}", "dim", no_wrap=True) for line in tail)
            self._live.update(Group(self._spinner, *lines))
            self._live.start()

    def show_event(
        self, event: Event, words: Callable[[Event], EventLine | None] = describe_event
    ) -> None:
        self.room = event.room
        if isinstance(event.fact, facts.Dropped):
            self.last_cause = event.fact.cause
        if line := words(event):
            # What the person has just typed or read is not worth showing again.
            echo = isinstance(event.fact, facts.Replied | facts.Said | facts.Passed)
            if not (echo and self._typed and line.body.strip() in (self._typed, self._last_read)):
                self._say(*line)
            if isinstance(event.fact, facts.Said | facts.Passed | facts.Drafted):
                self._last_read = line.body.strip()

    async def prompt(self, question: Question) -> str | None:
        """The person's reply; or None at the end of their input, which leaves the room waiting."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        self._live.stop()
        self._ask(question)
        session = PromptSession[str]("> ", output=create_output(sys.stderr))
        try:
            while not (reply := (await session.prompt_async(handle_sigint=False)).strip()):
                pass
        except EOFError:
            return None
        self._typed = reply
        return reply

    def show_result(self, result: Result) -> None:
        self._live.stop()
        calls = f"{result.usage.calls} model call{'s' * (result.usage.calls != 1)}"
        spent = f"{calls} · {format_cost(result.usage)}"
        if len(result.usage_by) > 1:
            shares = (
                f"{purpose} {format_cost(usage)}" for purpose, usage in result.usage_by.items()
            )
            self.note(" · ".join(shares))
        if result.status == "waiting":
            for question in () if result.awaits_others else result.questions[:1]:
                self._ask(question)
            self._say(f"waiting · {spent}", "bold yellow", result.reason)
        elif result.answer is None:
            self._say(f"{result.status} · {spent}", "bold red", result.reason)
        elif result.receipt:
            assurance = ", ".join(result.assurance)
            if result.same_model:
                assurance += " (same model as the author)"
            self._say(f"delivered · assurance: {assurance} · {spent}", "bold green")
            self.note(f"receipt signed by {result.receipt.key}")
        else:
            self._say(f"delivered unchecked · {spent}", "bold yellow")
        for note in result.unseen if result.answer is not None else ():
            self._say(f"not seen by {note}", "yellow")

    def note(self, line: str) -> None:
        self._say(line, "dim")

    def _ask(self, question: Question) -> None:
        if question == self._asked:
            return
        self._asked, text = question, question.text.removeprefix(self._last_read)
        self._say(f"{question.member} · question {question.number}", "bold magenta", text)

    def _say(self, title: str, style: str, body: str = "") -> None:
        # What agents wrote is always indented, so it cannot be taken for a line of ours.
        self._console.print(Text(" ".join(sanitize(title).split()), style), soft_wrap=True)
        text = sanitize(body).strip("\n")
        if text and self._console.is_terminal:
            self._console.print(Padding(Text(text), (0, 0, 0, 4), expand=False))
        elif text:
            self._console.print(Text(textwrap.indent(text, "    ")), soft_wrap=True)
