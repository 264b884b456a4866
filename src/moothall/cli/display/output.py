"""Writing to the terminal."""

import json
import re
import sys
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moothall.protocol.work.spending import Usage


def sanitize(text: str) -> str:
    """Text that cannot move the cursor, and so cannot paint a verdict of its own."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text.replace("\r\n", "\n"))


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), indent=2))


def print_answer(answer: str) -> None:
    print(sanitize(answer) if sys.stdout.isatty() else answer)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Plain columns, one line a row, for people and for `cut` alike."""
    table = [header, *([" ".join(sanitize(cell).split()) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in table) for column in range(len(header))]
    for row in table:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def format_time(milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(milliseconds / 1000):%Y-%m-%d %H:%M}"


def format_cost(usage: "Usage") -> str:
    tokens = f"{'about ' if usage.estimated else ''}{usage.tokens:,} tokens"
    price = ", price unknown" if usage.unpriced else f", ${usage.usd:.4f}" * bool(usage.usd)
    replayed = usage.replayed and f" ({usage.replayed.calls} of {usage.calls} calls replayed)"
    guess = usage.estimate
    estimated = guess and guess.tokens < usage.tokens and f" ({guess.tokens:,} tokens by estimate)"
    return f"{tokens}{price}{estimated or ''}{replayed or ''}"
