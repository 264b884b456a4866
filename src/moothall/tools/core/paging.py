"""Show a model a tool's long outcome one page at a time, and track how much it has read."""

from dataclasses import dataclass

PAGE_CHARACTERS = 8000
"""The most characters of an outcome that a model sees at a time."""


@dataclass
class _LongOutcome:
    tool: str
    text: str
    read_to: int
    """The model has seen every character before this one."""


class Pager:
    """The long outcomes of one piece of work. `read_more` is an action for the model."""

    def __init__(self, max_page_characters: int) -> None:
        self.page_size = min(max_page_characters, PAGE_CHARACTERS)
        self._outcomes: list[_LongOutcome] = []

    @property
    def partly_read(self) -> list[str]:
        """The tool behind each outcome that the model has not read to its end."""
        return [outcome.tool for outcome in self._outcomes if outcome.read_to < len(outcome.text)]

    def first_page(self, tool: str, text: str) -> str:
        """Keep a long outcome, and return its start with a note on how to read on."""
        self._outcomes.append(_LongOutcome(tool, text, read_to=self.page_size))
        return (
            f"{text[: self.page_size]}\n[Cut here, of {len(text)} characters. For the rest, use "
            f"read_more(outcome={len(self._outcomes)}, start={self.page_size}).]"
        )

    def read_more(self, outcome: int, start: int) -> str:
        """Read on in an outcome that was cut, from the character `start`."""
        if not 0 < outcome <= len(self._outcomes):
            raise ValueError(f"There is no outcome {outcome} that was cut.")
        long_outcome = self._outcomes[outcome - 1]
        start = max(start, 0)
        end = start + self.page_size
        if start <= long_outcome.read_to:
            long_outcome.read_to = max(long_outcome.read_to, end)
        return long_outcome.text[start:end]
