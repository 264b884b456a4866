"""Decide which code of a reply is run, and which is only shown.

An author's process and a check both go by `lay_out_code`. The first marks the blocks that will not
be run, and the second rejects a draft in which one lacks its mark. A mark never decides what is
run.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from moothall.parsing.code.bindings import has_definitions
from moothall.parsing.code.blocks import (
    NOT_RUN,
    ONLY_SAVED,
    REPLACED,
    CodeBlock,
    add_marks,
    find_code_blocks,
)
from moothall.parsing.code.fences import MAX_BLOCKS, has_too_many_fences
from moothall.parsing.code.files import (
    DATA_LANGUAGES,
    find_file_conflict,
    find_main_guard_conflict,
    language_of_file,
    source_contents,
    unused_files,
)
from moothall.parsing.code.program import (
    block_definitions,
    is_example_name,
    is_replaced,
    select_program_blocks,
)
from moothall.parsing.code.redefinitions import (
    describe_redefinition,
    find_redefinition_in_prose,
    scan_definitions,
)

DEFAULT_MAIN_FILE = "solution.py"

_ONE_VERSION = "Give one final version, whole, in one block."
_RANKS = ("source", "script", "untagged", "data", "command lines", "text")
_COMMAND_LINE = re.compile(
    r"\s*(?:$|#|[$>] |\./|(?:sudo|pip3?|uv|conda|poetry|npm|npx|yarn|apt|apt-get|brew|cargo|go|"
    r"python3?|pytest|node|java|javac|gcc|g\+\+|cc|make|cd|curl|chmod|sh|bash) )"
)


@dataclass(frozen=True)
class CodeLayout:
    """A reply's code, as a check runs it."""

    main: str
    """The code that names no file."""
    named: dict[str, str]
    """The last block for each file name."""
    unrun: dict[CodeBlock, str]
    """The blocks that are not run as they stand, each with its mark."""
    conflict: str | None = None
    """Why the reply's code is not one version, if it is not."""


def lay_out_code(
    text: str, files: Mapping[str, bytes] = {}, goal: str = "", main_file: str = DEFAULT_MAIN_FILE
) -> CodeLayout:
    """Sort a reply's code into the main file, named files and blocks that are not run.

    `files` come with the text. What the `goal` names is never taken for an example.
    """
    attached = {name: content.decode(errors="replace") for name, content in files.items()}
    is_the_main_file = is_same_code(text, attached.get(main_file, ""))
    blocks = [] if is_the_main_file else find_code_blocks(text)
    if len(blocks) > MAX_BLOCKS or (blocks and has_too_many_fences(text)):
        return CodeLayout(
            "", {}, {}, f"The draft has over {MAX_BLOCKS} blocks of code. Give fewer."
        )
    if not blocks:
        return _lay_out_bare_text(text, attached, goal, main_file)

    latest = {block.name: block for block in blocks if block.name}
    named = {name: block.code for name, block in latest.items()}
    everything = attached | named
    unnamed = [block for block in blocks if not block.name]
    chosen = _choose_main(unnamed, everything, bool(named), goal, main_file)
    main = _join_code(chosen)
    if main:
        everything = {main_file: main} | everything

    unrun: dict[CodeBlock, str] = {}
    idle = unused_files(everything, goal, main_file)
    tested = {name: code for name, code in everything.items() if name not in idle}
    for block in blocks:
        later = [other for other in chosen if other.number > block.number]
        if block.name and not is_same_code(block.code, named[block.name]):
            unrun[block] = REPLACED
        elif block.name in idle:
            unrun[block] = ONLY_SAVED
        elif not block.name and is_replaced(block, later):
            unrun[block] = REPLACED
        elif not block.name and block not in chosen and not _repeats_a_file(block, tested):
            unrun[block] = NOT_RUN

    run = [*chosen, *(block for name, block in latest.items() if name in tested)]
    conflicts = _find_conflicts(chosen, run, unrun, tested)
    conflict = next(conflicts, None) or find_file_conflict(everything, goal, main_file)
    conflict = conflict or find_main_guard_conflict(everything)
    name = find_redefinition_in_prose(text, blocks, "\n".join(source_contents(tested)))
    if name:
        conflict = f"A sentence gives another version of {name}. {_ONE_VERSION}"
    return CodeLayout(main, named, unrun, conflict)


def mark_unrun_blocks(text: str, files: Mapping[str, bytes], goal: str) -> str:
    """Return the text with a line above each block that a check will not run."""
    return add_marks(text, lay_out_code(text, files, goal).unrun)


def named_files(text: str) -> dict[str, str]:
    """Return the code blocks that have a file name after the fence, or on the line above it."""
    return {block.name: block.code for block in find_code_blocks(text) if block.name}


def main_code(text: str, goal: str = "") -> str:
    """Return the code that is in no named file, without examples. Bare text counts as code."""
    return lay_out_code(text, goal=goal).main


def fenced_code(text: str) -> str:
    """Return all of the code blocks as one script, or else the text itself."""
    blocks = [block for block in find_code_blocks(text) if block.language != "txt"]
    return _join_code(blocks).strip() or text


def is_code(text: str) -> bool:
    """Whether the text has a code block, or is itself Python that defines something."""
    return bool(find_code_blocks(text)) or has_definitions(text)


def is_same_code(one: str, other: str) -> bool:
    """Whether two texts differ only in their line ends and outer whitespace."""
    return one.replace("\r\n", "\n").strip() == other.replace("\r\n", "\n").strip()


def _lay_out_bare_text(
    text: str, files: Mapping[str, str], goal: str, main_file: str
) -> CodeLayout:
    """Lay out a text that is either the code itself, or prose about the files that come with it."""
    conflict = find_file_conflict(files, goal, main_file) or find_main_guard_conflict(
        {DEFAULT_MAIN_FILE: text, **files}
    )
    if not files or has_definitions(text):
        return CodeLayout(text, {}, {}, conflict)
    prose = CodeBlock(number=1, line=0, language="", name=None, code=text, is_marked=False)
    python = [code for name, code in files.items() if name.endswith(".py")]
    is_rewritten = any(describe_redefinition(prose, code) for code in python)
    if is_rewritten or find_redefinition_in_prose(text, [], "\n".join(python)):
        conflict = f"The text gives another version of the code in its files. {_ONE_VERSION}"
    return CodeLayout("", {}, {}, conflict)


def _choose_main(
    blocks: list[CodeBlock], files: Mapping[str, str], has_named: bool, goal: str, main_file: str
) -> list[CodeBlock]:
    """Return the unnamed blocks that make up the main file."""
    if main_file in files:
        python = select_program_blocks(blocks, goal)
        return python if is_same_code(_join_code(python), files[main_file]) else []
    wanted = language_of_file(main_file)
    own_language = [block for block in blocks if block.language == wanted]
    if wanted == "py" or not own_language:
        python = select_program_blocks(
            [block for block in blocks if not _repeats_a_file(block, files)], goal
        )
        if python:
            are_examples = source_contents(files) and not _adds_to(python, files)
            return [] if are_examples else python
    if has_named or source_contents(files) or not blocks:
        return []
    candidates = own_language if wanted != "py" and own_language else blocks
    best = min(candidates, key=lambda block: (_rank(block), -len(block.code)))
    if files and _rank(best) > _RANKS.index("data"):
        return []
    return [b for b in blocks if b.language == best.language and _rank(b) == _rank(best)]


def _rank(block: CodeBlock) -> int:
    """Return a lower number for a block that is more likely to be the program itself."""
    if all(map(_COMMAND_LINE.match, block.code.splitlines())) and block.language in ("sh", ""):
        return _RANKS.index("command lines")
    if block.language == "txt" or block.code.startswith(">>> "):
        return _RANKS.index("text")
    if block.language in DATA_LANGUAGES:
        return _RANKS.index("data")
    return _RANKS.index({"sh": "script", "": "untagged"}.get(block.language, "source"))


def _find_conflicts(
    chosen: list[CodeBlock],
    run: list[CodeBlock],
    unrun: Mapping[CodeBlock, str],
    tested: Mapping[str, str],
) -> Iterator[str]:
    """Yield a message for each block that changes tested code without being tested.

    A block may be replaced by a later one that is run. It may not replace one that is run.
    """
    found: list[tuple[CodeBlock, str | None]] = []
    for place, block in enumerate(chosen):
        if place and block.defined_names:
            found.append(
                (block, describe_redefinition(block, _join_code(chosen[:place]), is_run=True))
            )
    first_run = min((block.number for block in run), default=0)
    for block, mark in unrun.items():
        if mark == REPLACED or (
            block.name and language_of_file(block.name) == "py" and block.defined_names
        ):
            continue
        # What comes before all of the tested code is what that code set out from.
        if block.number > first_run:
            found += [
                (block, describe_redefinition(block, code)) for code in source_contents(tested)
            ]
    for block, what in found:
        if what:
            yield f"Code block {block.number} {what}, and would go untested. {_ONE_VERSION}"


def _adds_to(python: list[CodeBlock], files: Mapping[str, str]) -> bool:
    """Whether these blocks are a program of their own beside the files, and no example of them."""
    names = set[str]().union(*map(block_definitions, python)) - {"main"}
    if any(names & scan_definitions(code, is_python=True) for code in source_contents(files)):
        return False
    return not all(map(is_example_name, names))


def _repeats_a_file(block: CodeBlock, files: Mapping[str, str]) -> bool:
    return any(is_same_code(block.code, code) for code in source_contents(files))


def _join_code(blocks: list[CodeBlock]) -> str:
    return "\n".join(block.code for block in blocks)
