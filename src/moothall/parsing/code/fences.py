"""Repair the slips that models make with code fences, so that a Markdown parser finds the code.

The parser says where each block starts, in whatever list or quotation. This module then writes the
block out again between sound fences. Indented blocks and `<pre>` elements become fenced ones too.
"""

import html
import re
import textwrap
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING

from moothall.parsing.code.block_ends import BlockEnd, find_block_end, length_without_blank_end

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_BLOCKS = 100
"""The text is parsed again after each repair, so the work grows with the square of this."""
_MAX_REPAIRS = 3 * MAX_BLOCKS

_CONTAINER = re.compile(r"(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t]))*[ \t]*")
_FENCE_AFTER_PROSE = re.compile(
    r"(?P<prose>(?:(?!```).)*?)(?P<fence>`{3,}(?P<tag>[\w+#.-]+(?: [\w./-]+\.\w+)?)?)\s*"
)
_BLOCK_ON_ONE_LINE = re.compile(r"(?P<before>[^`]*)```(?P<code>[^`]+)```(?P<after>[^`]*)")
_CODE_AS_INFO = re.compile(r"(?:(?P<tag>python3?|py) +)?(?P<code>(?:def|class|import|from) .*)")
_HTML_CODE = re.compile(
    r"(?<!`)<pre\b[^>]*>.*?</pre>|(?<!`)<code\b[^>]*>[^\n<]*\n.*?</code>", re.DOTALL | re.IGNORECASE
)
_BARE_DEFINITION = re.compile(r"(?:async )?def \w+\(.*\).*:|class \w+(?:\(.*\))?:\s*$")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import

    # With HTML on, a fence inside an element such as <details> would go unseen.
    return MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).disable(
        ["inline", "reference"]
    )


def parse_markdown(lines: list[str]) -> list["Token"]:
    """Return the block-level tokens of these lines."""
    return _parser().parse("\n".join(lines) + "\n")


def container_prefix(line: str) -> str:
    """Return the indentation, list markers and quotation marks with which the line starts."""
    found = _CONTAINER.match(line)
    return found[0] if found else ""


def continuation_prefix(container: str) -> str:
    """Return what the following lines of that list item or quotation start with."""
    return re.sub(r"[^>\t]", " ", container)


def has_too_many_fences(text: str) -> bool:
    """Whether repairing the text's fences would take too long, in which case none is repaired."""
    fences = re.findall(r"`{3,}|~{3,}|<pre\b|<code\b[^>\n]{0,99}>[^\n<]*$", text, re.I | re.M)
    indented = [token for token in _parser().parse(text) if token.type == "code_block"]
    return len(fences) > 4 * MAX_BLOCKS or len(indented) > 2 * MAX_BLOCKS


def repair_fences(text: str) -> list[str]:
    """Return the text's lines, with every block of code between fences that Markdown accepts."""
    lines = re.split(r"\r\n|\r|\n", text)
    if has_too_many_fences(text):
        return lines
    sound_until = 0
    for _ in range(_MAX_REPAIRS):
        for token in parse_markdown(lines):
            if token.map is None or token.map[0] < sound_until:
                continue
            repaired = _repair(token, lines)
            if repaired != lines:
                lines = repaired
                break
            if token.type == "fence":
                sound_until = token.map[1]
        else:
            break
    return lines


def _repair(token: "Token", lines: list[str]) -> list[str]:
    assert token.map is not None
    start, end = token.map
    if token.type == "fence":
        return _close_block(token, lines, start)
    if token.type == "code_block":
        first = token.content.partition("\n")[0]
        container = re.sub(r"(?: {1,4}|\t)$", "", lines[start].removesuffix(first))
        code = token.content.rstrip("\n").split("\n")
        if first.lstrip().startswith(("```", "~~~")):  # a fenced block that is indented too far
            return [*lines[:start], *_add_prefix(container, _dedent(code)), *lines[end:]]
        return [*lines[:start], *_add_prefix(container, _add_fences(code)), *lines[end:]]
    if token.type == "inline":
        for number in range(start, end):
            if repaired := _separate_from_prose(lines, number):
                return repaired
    return lines


def _separate_from_prose(lines: list[str], number: int) -> list[str] | None:
    """Set apart a block that starts in this line of prose. Return None if none starts there."""
    container = container_prefix(lines[number])
    line = lines[number].removeprefix(container)

    def replaced(new: list[str], end: int = number + 1, within: str = container) -> list[str]:
        return [*lines[:number], *_add_prefix(within, new), *lines[end:]]

    if line.startswith(("```", "~~~")) and not line.strip().endswith("```", 4):
        shallow = re.sub(r"(?: {4}|\t)$", "", container)
        return replaced([line], within=shallow) if shallow != container else None
    if found := _BLOCK_ON_ONE_LINE.fullmatch(line):
        before = found["before"].strip()
        after = found["after"].strip()
        if _CODE_AS_INFO.match(found["code"]) or not (before or after):
            code = re.sub(r"^(?:python3?|py|bash|sh) +", "", found["code"].strip())
            return replaced([*filter(None, [before, *_add_fences([code]), after])])
    found = _FENCE_AFTER_PROSE.fullmatch(line)
    if found and found["prose"] and (found["tag"] or _next_fence_closes(lines[number + 1 :])):
        return replaced([found["prose"].rstrip(), found["fence"]])
    if re.search(r"<pre\b|<code\b[^>]{0,99}>[^<]*$", line, re.IGNORECASE):
        rest = "\n".join([line, *_remove_prefix(container, lines[number + 1 :])])
        element = _HTML_CODE.search(rest)
        if element and element.start() < len(line):
            after = rest[element.end() :].partition("\n")[0]
            new = [rest[: element.start()], *_html_as_fenced(element[0]), after]
            return replaced(new, number + element[0].count("\n") + 1)
    if _BARE_DEFINITION.match(line):
        body = _indented_run(
            _remove_prefix(continuation_prefix(container), lines[number + 1 :], ragged=True)
        )
        return replaced(_add_fences([line, *body], "python"), number + len(body) + 1)
    return None


def _close_block(token: "Token", lines: list[str], start: int) -> list[str]:
    """Close the block that opens at `start` where its writer meant it to end."""
    assert token.map is not None
    container = lines[start].partition(token.markup)[0]
    following = lines[start + 1 :]
    if ">" in container:  # the block cannot outlast its quotation
        following = list(takewhile(lambda line: line.lstrip().startswith(">"), following))
    ending = find_block_end(_remove_prefix(container, following, ragged=True), token.markup)
    raw = following[: ending.line]
    if ending.code.strip():
        raw.append(following[ending.line].rpartition(ending.code)[0] + ending.code)
    code = _remove_prefix(container, raw)
    end = start + 1 + ending.line + (1 if ending.has_fence else 0)

    info = token.info.strip()
    if misplaced := _CODE_AS_INFO.fullmatch(info):
        info = "python"
        code.insert(0, misplaced["code"])
    elif ending == BlockEnd(token.map[1] - start - 2) and _is_sound(token):
        return lines
    block = _add_fences(code, info.replace("`", ""))
    if ending.prose:
        block.append(ending.prose)
    return [*lines[:start], *_add_prefix(container, block), *lines[end:]]


def _is_sound(fence: "Token") -> bool:
    """Whether the block is closed, and holds nothing that could be taken for its closing fence.

    A fence in the code is judged by those that follow, which later repairs may change. Longer
    fences around the block settle that for good.
    """
    assert fence.map is not None
    is_closed = fence.map[1] - fence.map[0] == fence.content.count("\n") + 2
    return is_closed and fence.markup not in fence.content


def _next_fence_closes(lines: list[str]) -> bool:
    """Whether the fences in these lines leave one over, which closes a block that is open."""
    fences = [line for line in lines if "```" in line]
    return len(fences) % 2 == 1 and fences[0].rstrip().endswith("```")


def _indented_run(lines: list[str]) -> list[str]:
    run = list(takewhile(lambda line: not line[:1].strip(), lines))
    return run[: length_without_blank_end(run)]


def _html_as_fenced(element: str) -> list[str]:
    language = re.search(r"""class=["'][^"']*?lang(?:uage)?-([\w+#]+)""", element)
    with_breaks = re.sub(r"(?i)<br\s*/?>", "\n", element)
    code = html.unescape(re.sub(r"(?i)</?(?:pre|code|span)\b[^>]*>", "", with_breaks))
    return _add_fences(code.strip("\n").split("\n"), language[1] if language else "")


def _add_fences(code: list[str], info: str = "") -> list[str]:
    """Put the code between fences that are longer than any inside it."""
    longest = max(map(len, re.findall(r"`+", "\n".join(code))), default=0)
    fence = "`" * max(longest + 1, 3)
    return [fence + info, *code, fence]


def _dedent(lines: list[str]) -> list[str]:
    return textwrap.dedent("\n".join(lines)).split("\n")


def _add_prefix(container: str, lines: list[str]) -> list[str]:
    """Put the lines into that list item or quotation."""
    first, *others = lines
    return [container + first, *(continuation_prefix(container) + line for line in others)]


def _remove_prefix(container: str, lines: list[str], *, ragged: bool = False) -> list[str]:
    """Take the lines out of that list item or quotation.

    If some are not indented to match it, their writer ignored it, and all are left as they are.
    With `ragged`, each line is taken by itself.
    """
    prefix = continuation_prefix(container)
    bare = prefix.rstrip()
    if not ragged and not all(
        line.startswith(prefix) or line.rstrip() == bare for line in lines if line
    ):
        return lines
    return ["" if line.rstrip() == bare else line.removeprefix(prefix) for line in lines]
