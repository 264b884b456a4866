"""Find where a block of code ends, when its closing fence is misplaced or missing."""

import re
import textwrap
from itertools import islice
from typing import NamedTuple

from moothall.parsing.code.bindings import parse_python

_STRING_OR_COMMENT = re.compile(
    r"""(?P<quotes>"{3}|'{3})(?:\\.|[^\\])*?(?P=quotes)"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\#[^\n]*""",
    re.DOTALL,
)
_SENTENCE = re.compile(r"[*#\s]*[A-Z][a-z'’]*(?:[,:!.]|[,:]? +[\w`])")


class BlockEnd(NamedTuple):
    """Where a block of code ends."""

    line: int
    """Counted from the line after the opening fence."""
    code: str = ""
    """What stands before the closing fence, on its line."""
    prose: str = ""
    """What stands after the closing fence, on its line."""
    has_fence: bool = True


def find_block_end(lines: list[str], opening: str) -> BlockEnd:
    """Find where the code ends, given the lines that follow its opening fence."""
    fence = re.escape(opening[0]) + f"{{{len(opening)},}}"
    if not any(re.search(fence, line) for line in lines):
        fence = "(?:`{3,}|~{3,})"  # it is closed with the wrong kind, if at all
    has_fence = re.compile(rf"(?P<code>.*?){fence}(?P<after>.*)")
    marked = [(number, has_fence.match(line)) for number, line in enumerate(lines)]
    fences = [(number, found) for number, found in marked if found]
    depth = 0
    for place, (number, found) in enumerate(fences):
        code = found["code"]
        after = found["after"]
        if _is_inside_a_string(lines, number, len(code)):
            continue
        later = [other for _, other in fences[place + 1 :]]
        if re.match(r"[\w+#.-]+(?: \S+)?\s*$", after) and not code.strip():
            if _spare_closings(later) <= depth + 1:
                return _end_without_fence(lines[:number])  # it is the next block that opens
            depth += 1
        elif code.strip():
            # A line of code may end in backticks, if a real closing fence is still to come.
            is_last = not after.strip() and not depth
            if is_last and (_spare_closings(later) % 2 == 0 or not _next_is_bare(later)):
                return BlockEnd(number, code=code)
        elif depth:
            depth -= 1
        elif len(code.expandtabs(4)) < 4 or not _spare_closings(later) % 2:
            return BlockEnd(number, prose=after.strip())
    return _end_without_fence(lines)


def _spare_closings(fences: list[re.Match[str]]) -> int:
    """Count how many more bare fences there are than fences that name a language."""
    alone = [found for found in fences if not found["code"].strip()]
    bare = sum(not found["after"].strip() for found in alone)
    return max(bare - (len(alone) - bare), 0)


def _next_is_bare(fences: list[re.Match[str]]) -> bool:
    return bool(fences) and not (fences[0]["code"] + fences[0]["after"]).strip()


def _is_inside_a_string(lines: list[str], number: int, column: int) -> bool:
    """Whether that place lies in a triple-quoted string of Python code."""
    before = "\n".join([*lines[:number], lines[number][:column]])
    if '"""' not in before and "'''" not in before:
        return False
    text = "\n".join(lines)
    for found in _STRING_OR_COMMENT.finditer(text):
        if found.end() > len(before):
            if not found["quotes"] or found.start() > len(before):
                return False
            # Quotes that a broken block leaves open must not pair with those of a later block.
            return "\n```py" not in found[0] or _parses_up_to_a_fence(text, found.end())
    return False


def _parses_up_to_a_fence(text: str, position: int) -> bool:
    ends = (found.start() for found in re.finditer(r"```|~~~|\Z", text))
    nearest = islice((end for end in ends if end >= position), 20)
    return any(parse_python(textwrap.dedent(text[:end])) for end in nearest)


def _end_without_fence(lines: list[str]) -> BlockEnd:
    """Find the end of a block with no closing fence. Python code ends where sentences begin."""
    if parse_python("\n".join(lines)) is None:
        for number, line in enumerate(lines):
            is_prose = _SENTENCE.match(line) and not line[0].isspace() and not parse_python(line)
            if is_prose and number and parse_python("\n".join(lines[:number])):
                return BlockEnd(number, has_fence=False)
    return BlockEnd(length_without_blank_end(lines), has_fence=False)


def length_without_blank_end(lines: list[str]) -> int:
    return max((number + 1 for number, line in enumerate(lines) if line.strip()), default=0)
