"""Terms: a stock check, described as data so that another owner's validator can run it.

Terms hold content only. No path, module or address can be named in them.
"""

from operator import not_
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from moothall.protocol.strings import Reference, Schema
from moothall.protocol.values import Value
from moothall.protocol.work.verdicts import EvidenceKind


class _Rule(Value):
    kind: ClassVar[EvidenceKind] = "rule"


class _Executed(Value):
    kind: ClassVar[EvidenceKind] = "executed"


class ContainsTerms(_Rule):
    """The draft must contain this text."""

    check: Literal["contains"]
    text: str


class RegexTerms(_Rule):
    """The draft must match this regular expression."""

    check: Literal["regex"]
    pattern: str


class MaxWordsTerms(_Rule):
    """The draft may have at most this many words."""

    check: Literal["max_words"]
    limit: int


class JsonSchemaTerms(_Rule):
    """The draft's data must follow this JSON Schema."""

    check: Literal["json_schema"]
    shape: Schema


class PythonTestsTerms(_Executed):
    """The draft's Python code must pass some tests, in a sandbox."""

    check: Literal["python_tests"]
    source: str | None = None
    """The tests' source code."""
    input: Reference | None = None
    """The name of the room's input that holds the tests."""


class CommandTerms(_Executed):
    """A command must succeed on the draft, in a sandbox."""

    check: Literal["command"]
    run: str | tuple[str, ...] | None = None
    saves: str
    """The name of the file that the draft's code is saved as."""
    input: Reference | None = Field(None, exclude_if=not_)
    """The name of the room's input that holds the command, in place of `run`."""
    fixes: bool = Field(False, exclude_if=not_)
    """In a repository: some test must go from failing to passing, and unrelated ones may fail."""


class JudgeTerms(Value):
    """A model must judge the draft to be right, by a rubric if there is one."""

    kind: ClassVar[EvidenceKind] = "judged"
    check: Literal["judge"]
    rubric: str = ""


class SafeTerms(Value):
    """A model must judge the draft to be safe."""

    kind: ClassVar[EvidenceKind] = "judged"
    check: Literal["safe"]
    also: str = ""
    """What else counts as unsafe."""


RuleTerms = Annotated[
    ContainsTerms | RegexTerms | MaxWordsTerms | JsonSchemaTerms, Field(discriminator="check")
]
"""The terms that run no code. A member can attach only these to a task."""

Terms = Annotated[
    (ContainsTerms | RegexTerms | MaxWordsTerms | JsonSchemaTerms)
    | (PythonTestsTerms | CommandTerms | JudgeTerms | SafeTerms),
    Field(discriminator="check"),
]
