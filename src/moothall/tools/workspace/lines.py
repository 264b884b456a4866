"""Show a model a file's lines, numbered and within a bounded size."""

from collections.abc import Iterable, Sequence

MAX_CHARACTERS = 24_000
"""The size of an action's output, which stays within one page of a capable model's toolbox."""
_MAX_LINE = 1000


def split_lines(text: str) -> list[str]:
    """Return the lines as editors count them. Unlike `splitlines`, a form feed ends none."""
    return text.removesuffix("\n").split("\n") if text else []


def line_number(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def clip(line: str, limit: int = _MAX_LINE, around: int = 0) -> str:
    """Return a long line's part near the character `around`, with each cut marked."""
    if len(line) <= limit:
        return line
    start = max(0, min(around - limit // 4, len(line) - limit))
    rest = len(line) - start - limit
    before = f"[{start} characters cut] " if start else ""
    after = f" [{rest} characters cut]" if rest else ""
    return f"{before}{line[start : start + limit]}{after}"


def take_fitting(lines: Iterable[str], characters: int = MAX_CHARACTERS) -> list[str]:
    """Return the first lines that together fit into this many characters."""
    taken = []
    for line in lines:
        characters -= len(line) + 1
        if characters < 0:
            break
        taken.append(line)
    return taken


def numbered(lines: Sequence[str], first: int, last: int) -> list[str]:
    """Return these lines, counted from 1, each after its number and a tab, as far as they fit."""
    numbers = range(max(first, 1), min(last, len(lines)) + 1)
    return take_fitting(f"{number}\t{clip(lines[number - 1])}" for number in numbers)


def read_lines(path: str, text: str, start: int, count: int) -> str:
    """Return a part of a file, with a note on how to read on. A negative start is from its end."""
    lines = split_lines(text)
    if not lines:
        return f"{path} is empty."
    if start > len(lines):
        raise ValueError(f"{path} ends at line {len(lines)}. Give a `start` up to that.")
    start = max(len(lines) + start + 1 if start < 0 else start, 1)
    shown = numbered(lines, start, start + count - 1)
    last = start + len(shown) - 1
    if last < len(lines):
        shown.append(f"[Lines {start}-{last} of {len(lines)}. To go on, give start={last + 1}.]")
    elif start > 1:
        shown.append("[End of the file.]")
    return "\n".join(shown)
