"""Print tables, JSON and answers, and format times and costs."""

import json
import re
import sys
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moothall.protocol.work.spending import Usage


def sanitize(text: str) -> str:
    """Replace control characters, with which an agent's text could paint a verdict of its own."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text.replace("\r\n", "\n"))


def single_line(text: str) -> str:
    """Return the text sanitized, and with each run of white space as one space."""
    return " ".join(sanitize(text).split())


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), indent=2))


def print_answer(answer: str) -> None:
    """Print an answer: sanitized for a terminal, and exactly as it is for a pipe."""
    print(sanitize(answer) if sys.stdout.isatty() else answer)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print plain columns with one line for each row, which suits both people and `cut`."""
    table = [header, *([single_line(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in table) for column in range(len(header))]
    for row in table:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def format_time(milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(milliseconds / 1000):%Y-%m-%d %H:%M}"


def format_cost(usage: "Usage") -> str:
    """Return the tokens and the price, with how much of that was estimated or replayed."""
    text = f"{'about ' if usage.estimated else ''}{usage.tokens:,} tokens"
    if usage.unpriced:
        text += ", price unknown"
    elif usage.usd:
        text += f", ${usage.usd:.4f}"
    if usage.estimate and usage.estimate.tokens < usage.tokens:
        text += f" ({usage.estimate.tokens:,} tokens by estimate)"
    if usage.replayed:
        text += f" ({usage.replayed.calls} of {usage.calls} calls replayed)"
    return text
