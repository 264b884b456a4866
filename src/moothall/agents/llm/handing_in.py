"""Tell an author how to hand in what is asked for, and read the files out of its reply."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from moothall.models.prompt import ReplyForm
from moothall.parsing.code.layout import (
    DEFAULT_MAIN_FILE,
    main_code,
    named_files,
)
from moothall.protocol.work.workspace import is_patch
from moothall.runtime.work import Work, members_files
from moothall.workspace.working_copy import WorkingCopy

_WHOLE_FILES = (
    "whole, as a fenced code block with nothing but its path on the line above, like this:\n\n"
    "folder/name.py\n```python\n...\n```\n"
)
_LONGER_FENCE = "If a file holds a fence itself, put a longer one around it."
_EDIT_THE_COPY = (
    "You work in your own copy of the asker's project. What you change in it with your tools is "
    "your draft, and is handed in as a patch when you reply without calling a tool. That reply is "
    "only a short account of what you changed and why. Paste no code or diff into it, even if you "
    "usually answer with code. Leave no scratch files. If the request is only a question, change "
    "nothing and answer it."
)
OTHERS_EDIT = (
    "The asker has given the room a project. Members read and change it in their tasks, and their "
    "changes go with the answer. You do not see its files."
)
_TESTS_MAY_CHANGE = "The asker allows changes to the tests."
_TESTS_STAY = (
    "Do not change or remove existing tests, nor whatever configures them: such a draft is "
    "rejected. You may add tests, also to existing files."
)


def form_instruction(work: Work, form: ReplyForm, saves: str | None) -> str:
    """Return how to write a reply so that it becomes the files that the agent is set to write."""
    return " ".join(_form_sentences(work, form, saves))


def workspace_instruction(work: Work, *, edits: bool) -> str:
    """Return how to hand in a change. `edits` says whether the author can edit its copy itself."""
    brief = work.context.brief
    if brief.workspace is None:
        return ""
    tests = _TESTS_MAY_CHANGE if brief.workspace.tests_may_change else _TESTS_STAY
    if not edits:
        files = f"Give each file that you change or add {_WHOLE_FILES}"
        return f"You change a project. {tests} {files}\n{_LONGER_FENCE}"
    sentences = [_EDIT_THE_COPY, tests]
    handed_on = (*brief.prompt.artifacts, *(f for task in brief.board for f in task.artifacts))
    if any(map(is_patch, handed_on)):
        sentences.append("The copy starts with your team's changes so far. `git diff` shows them.")
    if work.kind == "turn":
        sentences.append("On a turn, your edits are kept only if you conclude with them.")
    return " ".join(sentences)


def read_files(work: Work, reply: str, form: ReplyForm) -> tuple[str, dict[str, str]]:
    """Return the answer's text, and the files that the reply spells out."""
    copy = work.context.copy
    written = named_files(reply)
    if copy:
        return reply, written if form == "files" else _without_quotations(copy, written)
    if form == "python":
        if code := main_code(reply, work.goal).strip():
            written.setdefault(DEFAULT_MAIN_FILE, f"{code}\n")
        if set(written) == {DEFAULT_MAIN_FILE}:
            reply = written[DEFAULT_MAIN_FILE].strip()
    return reply, written


def _without_quotations(copy: WorkingCopy, written: Mapping[str, str]) -> dict[str, str]:
    """Return a reply's files, but for those that only quote from a file in the project.

    A model that explains code names the file above the excerpt, just as it would to replace it.
    """
    paths = copy.paths() if written else ()

    def is_quoted(name: str, code: str) -> bool:
        for path in (path for path in paths if f"/{path}".endswith(f"/{name}")):
            with suppress(OSError, ValueError):
                if _is_excerpt(code, copy.resolve(path).read_text("utf-8")):
                    return True
        return False

    return {name: code for name, code in written.items() if not is_quoted(name, code)}


def _is_excerpt(code: str, text: str) -> bool:
    """An excerpt may be indented otherwise. In a whole file, that is a change."""
    lines = _squeezed(code)
    all_lines = _squeezed(text)
    if lines == all_lines:
        return code.strip() == text.strip()
    return bool(lines) and lines in all_lines


def _squeezed(code: str) -> str:
    return "\n".join(line.strip() for line in code.strip().splitlines())


def _form_sentences(work: Work, form: ReplyForm, saves: str | None) -> Iterator[str]:
    answer = "the `text` of a conclusion" if work.kind == "turn" else "your reply"
    if form == "python":
        names = " and as ".join(filter(None, (DEFAULT_MAIN_FILE, saves)))
        yield f"In {answer}, give the whole program as one fenced block of Python."
        yield f"It is delivered as {names}, and any words around it are dropped."
    elif form == "files":
        yield f"In {answer}, give each file that you write {_WHOLE_FILES}\n{_LONGER_FENCE}"
        if members_files(work):
            yield "Files that you were handed are kept, so give only those that you change or add."
        if saves:
            yield f"All of {answer} is also saved as {saves}."
    elif saves:
        yield f"All of {answer} is saved as the file {saves}."
        yield "So give only that file's content, with no remark and no fence around it."
    elif form == "sentences":
        yield f"Keep {answer} to a few sentences."
