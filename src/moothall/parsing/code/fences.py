"""Put right the slips that models make with code fences, so that a Markdown parser finds the code.

The parser says where each block starts, in whatever list or quotation. This module then writes the
block out again between sound fences. Indented blocks and `<pre>` elements become fenced ones too.
"""

import html
import re
import textwrap
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from moothall.parsing.code.bindings import parse_python

MAX_BLOCKS = 100
"""The text is parsed again after each repair, so the work grows with the square of this."""
_MOST_REPAIRS = 3 * MAX_BLOCKS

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
_STRING_OR_COMMENT = re.compile(
    r"""(?P<quotes>"{3}|'{3})(?:\\.|[^\\])*?(?P=quotes)"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\#[^\n]*""",
    re.DOTALL,
)
_SENTENCE = re.compile(r"[*#\s]*[A-Z][a-z'’]*(?:[,:!.]|[,:]? +[\w`])")


@cache
def _parser() -> MarkdownIt:
    # With HTML on, a fence inside an element such as <details> would go unseen.
    return MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).disable(
        ["inline", "reference"]
    )


def parse_markdown(lines: list[str]) -> list[Token]:
    return _parser().parse("\n".join(lines) + "\n")


def container_prefix(line: str) -> str:
    """The indentation, list markers and quotation marks with which the line starts."""
    found = _CONTAINER.match(line)
    return found[0] if found else ""


def continuation_prefix(container: str) -> str:
    """What the following lines of that list item or quotation start with."""
    return re.sub(r"[^>\t]", " ", container)


def has_too_many_fences(text: str) -> bool:
    """If so, none is put right."""
    fences = re.findall(r"`{3,}|~{3,}|<pre\b|<code\b[^>\n]{0,99}>[^\n<]*$", text, re.I | re.M)
    indented = [token for token in _parser().parse(text) if token.type == "code_block"]
    return len(fences) > 4 * MAX_BLOCKS or len(indented) > 2 * MAX_BLOCKS


def repair_fences(text: str) -> list[str]:
    """The text's lines, with every block of code between fences that Markdown accepts."""
    lines = re.split(r"\r\n|\r|\n", text)
    if has_too_many_fences(text):
        return lines
    sound_until = 0
    for _ in range(_MOST_REPAIRS):
        for token in parse_markdown(lines):
            if token.map is None or token.map[0] < sound_until:
                continue
            repaired = _repaired(token, lines)
            if repaired != lines:
                lines = repaired
                break
            if token.type == "fence":
                sound_until = token.map[1]
        else:
            break
    return lines


def _repaired(token: Token, lines: list[str]) -> list[str]:
    assert token.map is not None
    start, end = token.map
    if token.type == "fence":
        return _closed_properly(token, lines, start)
    if token.type == "code_block":
        first = token.content.partition("\n")[0]
        container = re.sub(r"(?: {1,4}|\t)$", "", lines[start].removesuffix(first))
        code = token.content.rstrip("\n").split("\n")
        if first.lstrip().startswith(("```", "~~~")):  # a fenced block that is indented too far
            return [*lines[:start], *_inside(container, _dedented(code)), *lines[end:]]
        return [*lines[:start], *_inside(container, _fenced(code)), *lines[end:]]
    if token.type == "inline":
        for number in range(start, end):
            if repaired := _code_out_of_prose(lines, number):
                return repaired
    return lines


def _code_out_of_prose(lines: list[str], number: int) -> list[str] | None:
    """The lines, with a block that starts in this line of prose set apart. None if none starts."""
    container = container_prefix(lines[number])
    line = lines[number].removeprefix(container)

    def replaced(new: list[str], end: int = number + 1, within: str = container) -> list[str]:
        return [*lines[:number], *_inside(within, new), *lines[end:]]

    if line.startswith(("```", "~~~")) and not line.strip().endswith("```", 4):
        shallow = re.sub(r"(?: {4}|\t)$", "", container)
        return replaced([line], within=shallow) if shallow != container else None
    if found := _BLOCK_ON_ONE_LINE.fullmatch(line):
        before = found["before"].strip()
        after = found["after"].strip()
        if _CODE_AS_INFO.match(found["code"]) or not (before or after):
            code = re.sub(r"^(?:python3?|py|bash|sh) +", "", found["code"].strip())
            return replaced([*filter(None, [before, *_fenced([code]), after])])
    found = _FENCE_AFTER_PROSE.fullmatch(line)
    if found and found["prose"] and (found["tag"] or _next_fence_closes(lines[number + 1 :])):
        return replaced([found["prose"].rstrip(), found["fence"]])
    if re.search(r"<pre\b|<code\b[^>]{0,99}>[^<]*$", line, re.IGNORECASE):
        rest = "\n".join([line, *_outside(container, lines[number + 1 :])])
        element = _HTML_CODE.search(rest)
        if element and element.start() < len(line):
            after = rest[element.end() :].partition("\n")[0]
            new = [rest[: element.start()], *_html_as_fenced(element[0]), after]
            return replaced(new, number + element[0].count("\n") + 1)
    if _BARE_DEFINITION.match(line):
        body = _indented_run(
            _outside(continuation_prefix(container), lines[number + 1 :], ragged=True)
        )
        return replaced(_fenced([line, *body], "python"), number + len(body) + 1)
    return None


class _Ending(NamedTuple):
    line: int
    """Counted from the line after the opening fence."""
    code: str = ""
    """What stands before the closing fence, on its line."""
    prose: str = ""
    """What stands after it."""
    has_fence: bool = True


def _closed_properly(token: Token, lines: list[str], start: int) -> list[str]:
    """The lines, with the block that opens at `start` closed where its writer meant it to end."""
    assert token.map is not None
    container = lines[start].partition(token.markup)[0]
    following = lines[start + 1 :]
    if ">" in container:  # the block cannot outlast its quotation
        following = list(takewhile(lambda line: line.lstrip().startswith(">"), following))
    ending = _ending(_outside(container, following, ragged=True), token.markup)
    raw = following[: ending.line]
    if ending.code.strip():
        raw.append(following[ending.line].rpartition(ending.code)[0] + ending.code)
    code = _outside(container, raw)
    end = start + 1 + ending.line + (1 if ending.has_fence else 0)

    info = token.info.strip()
    if misplaced := _CODE_AS_INFO.fullmatch(info):
        info = "python"
        code.insert(0, misplaced["code"])
    elif ending == _Ending(token.map[1] - start - 2) and _is_closed(token):
        return lines
    block = _fenced(code, info.replace("`", ""))
    if ending.prose:
        block.append(ending.prose)
    return [*lines[:start], *_inside(container, block), *lines[end:]]


def _is_closed(fence: Token) -> bool:
    assert fence.map is not None
    return fence.map[1] - fence.map[0] == fence.content.count("\n") + 2


def _ending(lines: list[str], opening: str) -> _Ending:
    """Where the code ends, given the lines that follow its opening fence."""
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
            if _closings_to_spare(later) <= depth + 1:
                return _unclosed(lines[:number])  # it is the next block that opens
            depth += 1
        elif code.strip():
            # A line of code may end in backticks, if a real closing fence is still to come.
            is_last = not after.strip() and not depth
            if is_last and (_closings_to_spare(later) % 2 == 0 or not _next_is_bare(later)):
                return _Ending(number, code=code)
        elif depth:
            depth -= 1
        elif len(code.expandtabs(4)) < 4 or not _closings_to_spare(later) % 2:
            return _Ending(number, prose=after.strip())
    return _unclosed(lines)


def _closings_to_spare(fences: list[re.Match[str]]) -> int:
    """How many more bare fences there are than fences that name a language."""
    alone = [found for found in fences if not found["code"].strip()]
    bare = sum(not found["after"].strip() for found in alone)
    return max(bare - (len(alone) - bare), 0)


def _next_is_bare(fences: list[re.Match[str]]) -> bool:
    return bool(fences) and not (fences[0]["code"] + fences[0]["after"]).strip()


def _next_fence_closes(lines: list[str]) -> bool:
    """Whether the fences in these lines leave one over, which closes a block that is open."""
    fences = [line for line in lines if "```" in line]
    return len(fences) % 2 == 1 and fences[0].rstrip().endswith("```")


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


def _unclosed(lines: list[str]) -> _Ending:
    """With no closing fence, Python code ends where sentences begin."""
    if parse_python("\n".join(lines)) is None:
        for number, line in enumerate(lines):
            is_prose = _SENTENCE.match(line) and not line[0].isspace() and not parse_python(line)
            if is_prose and number and parse_python("\n".join(lines[:number])):
                return _Ending(number, has_fence=False)
    return _Ending(_without_blank_end(lines), has_fence=False)


def _without_blank_end(lines: list[str]) -> int:
    return max((number + 1 for number, line in enumerate(lines) if line.strip()), default=0)


def _indented_run(lines: list[str]) -> list[str]:
    run = list(takewhile(lambda line: not line[:1].strip(), lines))
    return run[: _without_blank_end(run)]


def _html_as_fenced(element: str) -> list[str]:
    language = re.search(r"""class=["'][^"']*?lang(?:uage)?-([\w+#]+)""", element)
    with_breaks = re.sub(r"(?i)<br\s*/?>", "\n", element)
    code = html.unescape(re.sub(r"(?i)</?(?:pre|code|span)\b[^>]*>", "", with_breaks))
    return _fenced(code.strip("\n").split("\n"), language[1] if language else "")


def _fenced(code: list[str], info: str = "") -> list[str]:
    """The code between fences that are longer than any inside it."""
    longest = max(map(len, re.findall(r"`+", "\n".join(code))), default=0)
    fence = "`" * max(longest + 1, 3)
    return [fence + info, *code, fence]


def _dedented(lines: list[str]) -> list[str]:
    return textwrap.dedent("\n".join(lines)).split("\n")


def _inside(container: str, lines: list[str]) -> list[str]:
    """The lines, put into that list item or quotation."""
    first, *others = lines
    return [container + first, *(continuation_prefix(container) + line for line in others)]


def _outside(container: str, lines: list[str], *, ragged: bool = False) -> list[str]:
    """The lines, taken out of that list item or quotation.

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
