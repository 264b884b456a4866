"""Code and files in a reply that is written in Markdown."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from moothall.protocol.content import is_file_name

_NAME = r"(?P<name>[\w./-]*\w\.[A-Za-z]\w{0,9}|Makefile|Dockerfile)"
_IN_FENCE = re.compile(rf"""(?:^|[\s:])(?:\w+=)?["']?{_NAME}["']?$""")
_ABOVE_FENCE = re.compile(rf"(?i:file(?:name)?:)?[\s*`]*{_NAME}[\s*`:]*")
_ACTIONS = (ast.Expr, ast.Assert, ast.For, ast.While, ast.With)
_PROSE = {"text", "txt", "output", "console", "plaintext"}


class _Block(NamedTuple):
    language: str
    name: str | None
    code: str


def named_files(text: str) -> dict[str, str]:
    """Code blocks with a file name after the opening fence, or alone on the line above it."""
    return {block.name: block.code for block in _blocks(text) if block.name}


def main_code(text: str) -> str:
    """The code that is not in a named file, without usage examples. Bare text counts as code."""
    blocks = list(_blocks(text))
    if not blocks:
        return text
    unnamed = [block for block in blocks if not block.name and block.language not in _PROSE]
    if any(_defines_something(block.code) for block in unnamed):
        return "\n".join(_without_examples([block.code for block in unnamed]))
    if any(block.name for block in blocks):
        return ""
    language = max(unnamed or blocks, key=lambda block: len(block.code)).language
    return "\n".join(block.code for block in blocks if block.language == language)


def fenced_code(text: str) -> str:
    """A script: all of the code blocks, or else the text itself."""
    codes = [block.code for block in _blocks(text) if block.language not in _PROSE]
    return "\n".join(codes).strip() or text


def is_code(text: str) -> bool:
    return "```" in text or _defines_something(text)


def _without_examples(codes: list[str]) -> Iterator[str]:
    """The first block that defines something, and the others that run nothing by themselves."""
    first = next(index for index, code in enumerate(codes) if _defines_something(code))
    for index, code in enumerate(codes):
        tree = parse_python(code)
        quiet = tree and not any(isinstance(node, _ACTIONS) for node in tree.body)
        if index == first or (quiet and (index < first or _defines_something(code))):
            yield code


def parse_python(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _blocks(text: str) -> Iterator[_Block]:
    if _defines_something(text):  # bare Python, whose fences are inside its strings
        return
    above = ""
    for token in MarkdownIt().parse(text):
        if token.type == "inline":
            above = token.content.rpartition("\n")[2]
        elif token.type == "fence":
            info = token.info.strip()
            label = _IN_FENCE.search(info[:300]) or _ABOVE_FENCE.fullmatch(above[:300])
            name = label["name"].removeprefix("./") if label else ""
            language = info.partition(" ")[0].lower()
            yield _Block(language, name if is_file_name(name) else None, token.content)
            above = ""


def _defines_something(source: str) -> bool:
    tree = parse_python(source)
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return tree is not None and any(isinstance(node, definitions) for node in tree.body)
