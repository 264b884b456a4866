"""Put originals back into code, tables and markup, escaped so that they break nothing.

A placeholder needs no escaping anywhere, so nobody has escaped it. "Smith, John" or "O'Brien" does.
A value that is escaped already, as one that was found in pasted JSON is, is left as it is.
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
    """Return the text with its originals.

    `language` is a file's suffix or a fence's tag. Without one, the text is a model's reply.
    """
    if not any(_SPECIAL.search(originals[c].value) for c in find_codes(text) & originals.keys()):
        return str(restore(text, originals))
    language = normalize_language(language) or _language_of_reply(text)
    match language:
        case "csv" | "tsv":
            return _restore_table(text, originals)
        case "html" | "htm" | "xml" | "svg":
            return _restore_with(text, originals, lambda value: html.escape(html.unescape(value)))
        case "sql":
            return _restore_literals(text, originals, _SQL_LITERAL, _double_quotes)
        case "md":
            return _restore_markdown(text, originals)
        case _ if language in _WITH_BACKSLASHES:
            return _restore_literals(text, originals, _LITERAL, _add_backslashes)
    return str(restore(text, originals))


def unescape(found: str, language: str) -> str:
    """Return the value that is meant by text that was found in a file of this language."""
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


def _restore_markdown(text: str, originals: Originals) -> str:
    lines = text.split("\n")
    blocks = [token for token in parse_markdown(lines) if token.type == "fence" and token.map]
    for block in reversed(blocks):
        start, end = block.map or (0, 0)
        language = next(iter(block.info.split()), "py").rpartition(".")[2]
        code = lines[start + 1 : end]
        if code:
            lines[start + 1 : end] = [restore_escaped("\n".join(code), originals, language)]
    return str(restore("\n".join(lines), originals))


def _restore_table(text: str, originals: Originals) -> str:
    delimiter = max(",;\t", key=text.partition("\n")[0].count)

    def cell(match: re.Match[str]) -> str:
        if not find_codes(match[0]):
            return match[0]
        quoted = _restore_with(match[0], originals, lambda value: _double_quotes(value, '"'))
        if match[0].startswith('"'):
            return quoted
        plain = str(restore(match[0], originals))
        return f'"{quoted}"' if re.search(f'[{delimiter}\r\n]|^"', plain) else plain

    return re.sub(f'"(?:[^"]|"")*"|[^{delimiter}\r\n]+', cell, text)


def _restore_literals(
    text: str, originals: Originals, literal: re.Pattern[str], escape: Callable[[str, str], str]
) -> str:
    def filled(match: re.Match[str]) -> str:
        return _restore_with(match[0], originals, lambda value: escape(value, match[0][0]))

    return str(restore(literal.sub(filled, text), originals))


def _restore_with(text: str, originals: Originals, escape: Callable[[str], str]) -> str:
    used = {code: originals[code] for code in find_codes(text) & originals.keys()}
    return str(restore(text, {c: Original(o.label, escape(o.value)) for c, o in used.items()}))


def _double_quotes(value: str, quote: str) -> str:
    has_lone_quote = quote in value.replace(quote * 2, "")
    return value.replace(quote, quote * 2) if has_lone_quote else value


def _add_backslashes(value: str, quote: str) -> str:
    if re.fullmatch(rf"""(?:[^{quote}\\\n\r\t]|\\["'\\/nrt]|\\u[0-9a-fA-F]{{4}})*""", value):
        return value
    return value.translate(str.maketrans(_ESCAPES | {quote: f"\\{quote}"}))
