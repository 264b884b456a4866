"""`Transcript`: show a room's conversation, live in a terminal and as plain lines in a pipe."""

import sys
import textwrap
from collections.abc import Callable
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from moothall.cli.display.event_lines import EventLine, describe_event, describe_screened_event
from moothall.cli.display.output import format_cost, sanitize, single_line
from moothall.cli.display.receipts import describe_test_runs
from moothall.protocol.link.notices import Delta
from moothall.protocol.log import facts
from moothall.protocol.log.events import Event
from moothall.protocol.team.charter import Charter
from moothall.protocol.views.results import Question, Result


class Transcript:
    """Prints a room's events, its questions and its result, and reads the user's replies."""

    def __init__(self, *, stderr: bool) -> None:
        self._console = Console(stderr=stderr, highlight=False)
        self._live = Live(console=self._console, transient=True, redirect_stdout=False)
        self._spinner = Spinner("dots")
        self._streamed: dict[str, str] = {}
        """By member, the text of the draft that is being written."""
        self._last_typed: str | None = None
        self._last_shown = ""
        self._shown_question: Question | None = None
        self._describe_live: Callable[[Event], EventLine | None] = describe_event
        self.room: str | None = None
        self.last_cause: facts.DropCause | None = None
        """Why work was last handed back undone."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def set_charter(self, charter: Charter) -> None:
        """Learn whether the room checks its messages. If so, show none before it has passed."""
        self._describe_live = describe_screened_event if charter.checks_messages else describe_event

    def show_live(self, item: Event | Delta) -> None:
        """Show an event as it happens, and in a terminal the end of the draft being written."""
        if isinstance(item, Delta):
            self._streamed[item.actor] = self._streamed.get(item.actor, "") + item.text
        else:
            self._streamed.pop(item.actor, None)
            match fact := item.fact:
                case facts.Opened() | facts.Resumed() if fact.charter:
                    self.set_charter(fact.charter)
                case facts.Offered():
                    self._spinner.text = Text(f"{fact.to} is at work")
                case facts.Closed():
                    self._streamed.clear()
            self.show_event(item, self._describe_live)
        if self._console.is_interactive:
            text = sanitize(next(iter(self._streamed.values()), ""))
            tail = text.splitlines()[-max(self._console.height - 4, 1) :]
            lines = (Text(f"    {line}", "dim", no_wrap=True) for line in tail)
            self._live.update(Group(self._spinner, *lines))
            self._live.start()

    def show_event(
        self, event: Event, describe: Callable[[Event], EventLine | None] = describe_event
    ) -> None:
        self.room = event.room
        if isinstance(event.fact, facts.Dropped):
            self.last_cause = event.fact.cause
        line = describe(event)
        if line is None:
            return
        body = line.body.strip()
        # What the person has just typed or read is not worth showing again.
        is_repeat = self._last_typed and body in (self._last_typed, self._last_shown)
        if not (is_repeat and isinstance(event.fact, facts.Replied | facts.Said | facts.Passed)):
            self._print(*line)
        if isinstance(event.fact, facts.Said | facts.Passed | facts.Drafted):
            self._last_shown = body

    async def prompt(self, question: Question) -> str | None:
        """Read the person's reply. Return None at the end of their input, to leave it waiting."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        self._live.stop()
        self._show_question(question)
        session = PromptSession[str]("> ", output=create_output(sys.stderr))
        reply = ""
        try:
            while not reply:
                reply = (await session.prompt_async(handle_sigint=False)).strip()
        except EOFError:
            return None
        self._last_typed = reply
        return reply

    def show_result(self, result: Result) -> None:
        """Show how the room stands, what it cost, and what its answer can be trusted for."""
        self._live.stop()
        calls = "1 model call" if result.usage.calls == 1 else f"{result.usage.calls} model calls"
        spent = f"{calls} · {format_cost(result.usage)}"
        if len(result.usage_by) > 1:
            shares = (
                f"{purpose} {format_cost(usage)}" for purpose, usage in result.usage_by.items()
            )
            self.note(" · ".join(shares))
        if result.status == "waiting":
            if result.questions and not result.awaits_others:
                self._show_question(result.questions[0])
            self._print(f"waiting · {spent}", "bold yellow", result.reason)
        elif result.answer is None:
            self._print(f"{result.status} · {spent}", "bold red", result.reason)
        elif result.receipt:
            assurance = ", ".join(result.assurance)
            if result.same_model:
                assurance += " (same model as the author)"
            self._print(f"delivered · assurance: {assurance} · {spent}", "bold green")
            if result.certificate:
                self._print(f"certified: {result.certificate}", "green")
            for line in describe_test_runs(result.receipt):
                self._print(line, "green")
            self.note(f"receipt signed by {result.receipt.key}")
        else:
            self._print(f"delivered unchecked · {spent}", "bold yellow")
        if result.answer is not None:
            for note in result.unseen:
                self._print(f"not seen by {note}", "yellow")

    def note(self, line: str) -> None:
        """Show a remark that is no part of the room's log."""
        self._print(line, "dim")

    def _show_question(self, question: Question) -> None:
        if question == self._shown_question:
            return
        self._shown_question = question
        text = question.text.removeprefix(self._last_shown)
        self._print(f"{question.member} · question {question.number}", "bold magenta", text)

    def _print(self, title: str, style: str, body: str = "") -> None:
        # What agents wrote is always indented, so it cannot be taken for a line of ours.
        self._console.print(Text(single_line(title), style), soft_wrap=True)
        text = sanitize(body).strip("\n")
        if text and self._console.is_terminal:
            self._console.print(Padding(Text(text), (0, 0, 0, 4), expand=False))
        elif text:
            self._console.print(Text(textwrap.indent(text, "    ")), soft_wrap=True)
