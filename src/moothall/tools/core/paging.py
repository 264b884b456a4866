"""Show a model a tool's long outcome one page at a time, and track how much it has read."""

from dataclasses import dataclass


@dataclass
class _LongOutcome:
    tool: str
    text: str
    read_to: int
    """The model has seen every character before this one."""


class Pager:
    """The long outcomes of one conversation. `read_more` is an action for the model."""

    def __init__(self, page_size: int) -> None:
        self.page_size = page_size
        """The most characters of an outcome that the model sees at a time."""
        self._outcomes: list[_LongOutcome] = []

    @property
    def is_in_use(self) -> bool:
        return bool(self._outcomes)

    @property
    def partly_read(self) -> list[str]:
        """The tool behind each outcome that the model has not read to its end."""
        return [outcome.tool for outcome in self._outcomes if outcome.read_to < len(outcome.text)]

    def cut(self, tool: str, text: str, length: int, *, was_read: bool = False) -> str:
        """Return the text if it is short enough, and else its start and how to read on."""
        if len(text) <= length:
            return text
        self._outcomes.append(_LongOutcome(tool, text, len(text) if was_read else length))
        return (
            f"{text[:length]}\n[Cut here, of {len(text)} characters. For the rest, use "
            f"read_more(outcome={len(self._outcomes)}, start={length}).]"
        )

    def read_more(self, outcome: int, start: int) -> str:
        """Read on in an outcome that was cut, from the character `start`."""
        if not 0 < outcome <= len(self._outcomes):
            raise ValueError(f"There is no outcome {outcome} that was cut.")
        start = max(start, 0)
        return self._outcomes[outcome - 1].text[start : start + self.page_size]

    def note_read(self, page: str) -> None:
        """Count a page as read. It goes by the text, since the page may come from the log."""
        for outcome in self._outcomes:
            if outcome.read_to < len(outcome.text):
                start = outcome.text.rfind(page, 0, outcome.read_to + len(page))
                if start >= 0:
                    outcome.read_to = max(outcome.read_to, start + len(page))
