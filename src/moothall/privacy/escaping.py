"""Put originals back into code, tables and markup without breaking them.

A placeholder needs no quoting anywhere, so nobody has quoted it. "Smith, John" or "O'Brien" does.
A value that has its quoting already, as one that was found in pasted JSON does, is left as it is.
"""

import html
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from moothall.parsing.code.bindings import has_definitions
from moothall.parsing.code.blocks import find_code_blocks, normalize_language
from moothall.parsing.code.fences import parse_markdown
from moothall.privacy.placeholders import Original, find_codes, restore

Originals = Mapping[str, Original]

_SPECIAL = re.compile(r"""["'\\\n\r\t,;<>&]""")
_LITERAL = re.compile(
    r'''(?s:""".*?""")|''' r"""(?s:'''.*?''')|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
)
_SQL_LITERAL = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*\"""")
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_WITH_BACKSLASHES = frozenset(
    {"py", "js", "ts", "json", "jsonl", "toml", "java", "c", "cpp", "cs", "go", "rs", "rb", "kt"}
)


def restore_escaped(text: str, originals: Originals, language: str = "") -> str:
    """`language` is a file's suffix or a fence's tag. Without one, the text is a reply."""
    if not any(_SPECIAL.search(originals[c].value) for c in find_codes(text) & originals.keys()):
        return str(restore(text, originals))
    match language := normalize_language(language) or _language_of_reply(text):
        case "csv" | "tsv":
            return _in_table(text, originals)
        case "html" | "htm" | "xml" | "svg":
            return _escaped(text, originals, lambda value: html.escape(html.unescape(value)))
        case "sql":
            return _in_literals(text, originals, _SQL_LITERAL, _doubling)
        case "md":
            return _in_markdown(text, originals)
        case _ if language in _WITH_BACKSLASHES:
            return _in_literals(text, originals, _LITERAL, _with_backslashes)
    return str(restore(text, originals))


def unescape(found: str, language: str) -> str:
    """What was meant by a value that was found in a file of this kind."""
    if language.lower() in ("csv", "tsv"):
        return found.replace('""', '"')
    if language.lower() in ("json", "jsonl") and "\\" in found:
        with suppress(ValueError):
            return str(json.loads(f'"{found}"')).encode().decode()  # half a surrogate pair fails
    return found


def _language_of_reply(text: str) -> str:
    try:
        json.loads(text)
    except ValueError:
        return "py" if has_definitions(text) and not find_code_blocks(text) else "md"
    return "json"


def _in_markdown(text: str, originals: Originals) -> str:
    lines = text.split("\n")
    blocks = [token for token in parse_markdown(lines) if token.type == "fence" and token.map]
    for block in reversed(blocks):
        start, end = block.map or (0, 0)
        language = next(iter(block.info.split()), "py").rpartition(".")[2]
        if code := lines[start + 1 : end]:
            lines[start + 1 : end] = [restore_escaped("\n".join(code), originals, language)]
    return str(restore("\n".join(lines), originals))


def _in_table(text: str, originals: Originals) -> str:
    delimiter = max(",;\t", key=text.partition("\n")[0].count)

    def cell(match: re.Match[str]) -> str:
        if not find_codes(match[0]):
            return match[0]
        quoted = _escaped(match[0], originals, lambda value: _doubling(value, '"'))
        if match[0].startswith('"'):
            return quoted
        plain = str(restore(match[0], originals))
        return f'"{quoted}"' if re.search(f'[{delimiter}\r\n]|^"', plain) else plain

    return re.sub(f'"(?:[^"]|"")*"|[^{delimiter}\r\n]+', cell, text)


def _in_literals(
    text: str, originals: Originals, literal: re.Pattern[str], escape: Callable[[str, str], str]
) -> str:
    def filled(match: re.Match[str]) -> str:
        return _escaped(match[0], originals, lambda value: escape(value, match[0][0]))

    return str(restore(literal.sub(filled, text), originals))


def _escaped(text: str, originals: Originals, escape: Callable[[str], str]) -> str:
    used = {code: originals[code] for code in find_codes(text) & originals.keys()}
    return str(restore(text, {c: Original(o.label, escape(o.value)) for c, o in used.items()}))


def _doubling(value: str, quote: str) -> str:
    has_lone_quote = quote in value.replace(quote * 2, "")
    return value.replace(quote, quote * 2) if has_lone_quote else value


def _with_backslashes(value: str, quote: str) -> str:
    if re.fullmatch(rf"""(?:[^{quote}\\\n\r\t]|\\["'\\/nrt]|\\u[0-9a-fA-F]{{4}})*""", value):
        return value
    return value.translate(str.maketrans(_ESCAPES | {quote: f"\\{quote}"}))
