"""Find the code blocks in a Markdown reply, and mark those that the checks do not run."""

import ast
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from moothall.parsing.code.bindings import defined_names, is_function_fragment, parse_python
from moothall.parsing.code.fences import (
    container_prefix,
    continuation_prefix,
    parse_markdown,
    repair_fences,
)
from moothall.protocol.work.content import is_file_name

NOT_RUN = "Not run by the checks:"
REPLACED = "Not run by the checks as it stands, since a later block replaces it or part of it:"
ONLY_SAVED = "Not run by the checks, unless they call this file:"
_MARKS = (NOT_RUN, REPLACED, ONLY_SAVED)

_NAME = r"(?P<name>[\w./-]*\w\.[A-Za-z]\w{0,9}|Makefile|Dockerfile)"
_IN_FENCE = re.compile(rf"""(?:^|[\s:])(?:\w+=)?["']?{_NAME}["']?$""")
_ABOVE_FENCE = re.compile(rf"(?i:file(?:name)?:)?[\s*`]*{_NAME}[\s*`:]*")
_LANGUAGES = {
    "py": ("python", "python3", "py3"),
    "sh": ("bash", "shell", "zsh"),
    "js": ("javascript", "node", "mjs"),
    "ts": ("typescript",),
    "cpp": ("c++", "cc", "cxx"),
    "cs": ("csharp", "c#"),
    "rs": ("rust",),
    "go": ("golang",),
    "rb": ("ruby",),
    "kt": ("kotlin",),
    "yaml": ("yml",),
    "md": ("markdown",),
    "diff": ("patch",),
    "txt": ("text", "plaintext", "plain", "output", "console", "pycon", "log", "stdout", "none"),
}
_SUFFIXES = {tag: suffix for suffix, tags in _LANGUAGES.items() for tag in tags}


@dataclass(frozen=True)
class CodeBlock:
    """One block of code, with what its fence and the line above it say."""

    number: int
    """From 1, in the order of the text."""
    line: int
    """The line of its opening fence, once the text's fences are repaired."""
    language: str
    """The usual suffix of a file, such as `py`. Empty if the fence names no language."""
    name: str | None
    """A file name after the opening fence, or alone on the line above it."""
    code: str
    is_marked: bool
    """Whether the line above it says that it was not run."""

    @cached_property
    def tree(self) -> ast.Module | None:
        """The syntax tree, or None if the code is not valid Python."""
        return parse_python(self.code)

    @property
    def defined_names(self) -> set[str]:
        """The Python functions and classes at its top level."""
        return defined_names(self.tree) if self.tree else set()


def normalize_language(tag: str) -> str:
    """Return one name for a language, whichever of its tags or suffixes is given."""
    return _SUFFIXES.get(tag.lower(), tag.lower())


def find_code_blocks(text: str) -> list[CodeBlock]:
    """Return every block of code. A text that is itself bare code has none."""
    if parse_python(text) is not None or not _is_markdown(text):
        return []
    blocks: list[CodeBlock] = []
    above: list[str] = []
    for token in parse_markdown(repair_fences(text)):
        if token.type == "inline":
            above += [line.strip() for line in token.content.split("\n")]
        elif token.type == "fence" and token.map:
            is_marked = bool(above) and above[-1].strip("*_") in _MARKS
            heading = above[:-1] if is_marked else above
            info = token.info.strip()
            name = _file_name(info, heading[-1] if heading else "")
            language = normalize_language(re.split(r"[\s:{,]", info)[0])
            code = _unindent(token.content)
            blocks.append(CodeBlock(len(blocks) + 1, token.map[0], language, name, code, is_marked))
            above = []
    return blocks


def extract_prose(text: str) -> str:
    """Return the text that is outside the code blocks."""
    tokens = parse_markdown(repair_fences(text))
    return "\n\n".join(token.content for token in tokens if token.type == "inline")


def add_marks(text: str, marks: Mapping[CodeBlock, str]) -> str:
    """Put a mark on the line above each of these blocks, repairing the text's fences as well."""
    unmarked = [block for block in marks if not block.is_marked]
    if not unmarked:
        return text
    lines = repair_fences(text)
    for block in sorted(unmarked, key=lambda block: block.line, reverse=True):
        container = container_prefix(lines[block.line])
        margin = continuation_prefix(container)
        fence = lines[block.line].removeprefix(container)
        new = [container + marks[block], margin + fence]
        if block.line and container == margin and lines[block.line - 1].strip("> \t"):
            new.insert(0, margin.rstrip())  # or it would run on from the paragraph above
        lines[block.line : block.line + 1] = new
    return "\n".join(lines)


def _is_markdown(text: str) -> bool:
    """Whether the text may have code blocks.

    Without fences, indentation may be that of bare code, and `<pre>` part of a web page.
    """
    if re.search(r"```|^[ \t>]*~~~", text, re.MULTILINE):
        return True
    if re.search(r"<(?:pre|code)\b", text, re.IGNORECASE):
        return not re.search(r"(?i)<(?:!doctype|html|body|div|title)\b|[;{]\n}\s*\Z", text)
    has_code_at_margin = re.search(r"^(?:def|class|import|from|if|for) |^\w+ = |[;{}]$", text, re.M)
    return not has_code_at_margin and bool(
        re.search(r"^(?: {4}|\t)[ \t]*(?:def|class) ", text, re.M)
    )


def _file_name(info: str, line_above: str) -> str | None:
    label = _IN_FENCE.search(info[:300]) or _ABOVE_FENCE.fullmatch(line_above[:300])
    name = label["name"].removeprefix("./") if label else ""
    return name if is_file_name(name) else None


def _unindent(code: str) -> str:
    """Move Python that is indented as a whole to the margin. Other code is left alone."""
    if not code.lstrip("\n")[:1].isspace():
        return code
    dedented = textwrap.dedent(code)
    tree = parse_python(dedented)
    is_python = tree and (defined_names(tree) or is_function_fragment(tree))
    return dedented if is_python else code
