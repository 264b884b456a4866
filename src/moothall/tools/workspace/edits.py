"""Find the text that an edit replaces, explain a miss, and report what a change has done."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

from moothall.tools.workspace.lines import clip, line_number, numbered, split_lines

_CONTEXT_LINES = 3
_MAX_SHOWN_LINES = 40
_MAX_LISTED_MATCHES = 10
_COMPARED_LINES = 5
"""How many of a missing text's lines are looked for, to find where it was meant to be."""
_PASTED_NUMBER = re.compile(r"^ *\d+[\t:|→-]", re.MULTILINE)


def find_places(path: str, text: str, old: str, new: str, *, everywhere: bool) -> list[int]:
    """Return where `old` is to be replaced, or raise a ValueError that says what to mend."""
    if not old:
        raise ValueError(
            "`old` is empty. To insert, give a line next to the place, and repeat it in `new`. "
            "To make a file, use write."
        )
    if old == new:
        raise ValueError("`old` and `new` are the same, so nothing would change. Correct `new`.")
    # A single edit is ambiguous even between matches that overlap.
    pattern = re.escape(old) if everywhere else f"(?={re.escape(old)})"
    starts = [match.start() for match in re.finditer(pattern, text)]
    if not starts:
        raise ValueError(f"`old` is not in {path}. {_explain_miss(text, old, new)}")
    if len(starts) > 1 and not everywhere:
        lines = split_lines(text)
        numbers = dict.fromkeys(line_number(text, at) for at in starts[:_MAX_LISTED_MATCHES])
        listed = "\n".join(f"{number}\t{clip(lines[number - 1], 200)}" for number in numbers)
        raise ValueError(
            f"`old` is in {path} {len(starts)} times. Add lines around it until it is unique, or "
            f"set `everywhere` to replace them all. Matches begin in these lines:\n{listed}"
        )
    return starts


def describe_edit(path: str, edited: str, starts: Sequence[int], new: str) -> str:
    """Return the lines around the first replacement, as they are after the edit."""
    first = line_number(edited, starts[0])
    last = first + new.removesuffix("\n").count("\n")
    heading = f"Edited {path}:"
    if len(starts) > 1:
        heading = f"Edited {path} in {len(starts)} places. The first:"
    return f"{heading}\n{_excerpt(split_lines(edited), first, last)}"


def new_syntax_error(path: str, before: str, after: str) -> str:
    """Return a warning if the change has made a Python file invalid, and else ""."""
    error = _syntax_error(after) if path.endswith((".py", ".pyi")) else None
    # A file that was invalid before may be for a newer Python than this one.
    if error is None or _syntax_error(before):
        return ""
    number = error.lineno or 1
    return "\n".join(
        [
            f"Warning: this has brought in a syntax error at line {number}: {error.msg}.",
            *numbered(split_lines(after), number, number),
        ]
    )


def _syntax_error(source: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as those for odd escapes
            ast.parse(source)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):  # which say nothing about the syntax
        pass
    return None


def _explain_miss(text: str, old: str, new: str) -> str:
    lines = split_lines(text)
    unnumbered = _PASTED_NUMBER.sub("", old)
    if unnumbered != old and _find_ignoring_whitespace(text, unnumbered):
        return "It has line numbers, which are not part of the file. Leave them out of both texts."
    if span := _find_ignoring_whitespace(text, old):
        first, last = (line_number(text, position) for position in span)
        has_tabs = "\t" in text[span[0] : span[1]] or lines[first - 1].startswith("\t")
        tabs = " The file has tabs here." if has_tabs and "\t" not in old else ""
        return (
            f"These lines differ from it only in whitespace.{tabs} Copy them exactly, from after "
            f"the tab that follows each number:\n{_excerpt(lines, first, last, context=0)}"
        )
    wanted = split_lines(old.strip("\n"))
    closest = _closest_line(lines, wanted)
    if closest is None:
        return "No lines there are like it. Read the file, or grep for the text."
    excerpt = _excerpt(lines, closest, closest + len(wanted) - 1, context=1)
    if new.strip() and new in "\n".join(lines[closest - 1 :][: new.count("\n") + 2]):
        return f"But `new` is, so the edit may have been made already:\n{excerpt}"
    return f"The closest lines are below. Copy from them exactly:\n{excerpt}"


def _find_ignoring_whitespace(text: str, wanted: str) -> tuple[int, int] | None:
    """Return the positions of the first and last character of a match in all but whitespace."""
    squeezed = "".join(wanted.split())
    start = "".join(text.split()).find(squeezed)
    if start < 0 or not squeezed:
        return None
    return _position_of(text, start), _position_of(text, start + len(squeezed) - 1)


def _position_of(text: str, index: int) -> int:
    """Return where the character stands that has this index once whitespace is taken out."""
    for word in re.finditer(r"\S+", text):
        if index < len(word[0]):
            return word.start() + index
        index -= len(word[0])
    return len(text)


def _closest_line(lines: Sequence[str], wanted: Sequence[str]) -> int | None:
    """Return the number of the line at which the file is most like the wanted lines.

    Each of the longest wanted lines votes for the places at which a line like it stands.
    """
    numbers_by_line: dict[str, list[int]] = {}
    for number, line in enumerate(lines, 1):
        numbers_by_line.setdefault(line.strip()[:200], []).append(number)
    offsets = {line.strip()[:200]: offset for offset, line in enumerate(wanted) if line.strip()}
    votes: Counter[int] = Counter()
    for line in sorted(offsets, key=len, reverse=True)[:_COMPARED_LINES]:
        is_there = line in numbers_by_line
        for similar in [line] if is_there else get_close_matches(line, numbers_by_line):
            percent = round(100 * SequenceMatcher(None, line, similar).ratio())
            for number in numbers_by_line[similar]:
                votes[max(number - offsets[line], 1)] += percent
    return votes.most_common(1)[0][0] if votes else None


def _excerpt(lines: Sequence[str], first: int, last: int, context: int = _CONTEXT_LINES) -> str:
    first -= context
    last += context
    if last - first < _MAX_SHOWN_LINES:
        return "\n".join(numbered(lines, first, last))
    half = _MAX_SHOWN_LINES // 2
    head = numbered(lines, first, first + half)
    return "\n".join([*head, "…", *numbered(lines, last - half, last)])
