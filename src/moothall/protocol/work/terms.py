"""A stock check, described so that another owner's validator can run it.

Terms hold content only: no path, module or address can be named in them.
"""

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
    check: Literal["contains"]
    text: str


class RegexTerms(_Rule):
    check: Literal["regex"]
    pattern: str


class MaxWordsTerms(_Rule):
    check: Literal["max_words"]
    limit: int


class JsonSchemaTerms(_Rule):
    check: Literal["json_schema"]
    shape: Schema


class PythonTestsTerms(_Executed):
    check: Literal["python_tests"]
    source: str | None = None
    input: Reference | None = None


class CommandTerms(_Executed):
    check: Literal["command"]
    run: str | tuple[str, ...]
    saves: str


class JudgeTerms(Value):
    kind: ClassVar[EvidenceKind] = "judged"
    check: Literal["judge"]
    rubric: str = ""


class SafeTerms(Value):
    kind: ClassVar[EvidenceKind] = "judged"
    check: Literal["safe"]
    also: str = ""


RuleTerms = Annotated[
    ContainsTerms | RegexTerms | MaxWordsTerms | JsonSchemaTerms, Field(discriminator="check")
]
"""Those that run no code, which is all that one member may ask of another owner's machine."""

Terms = Annotated[
    (ContainsTerms | RegexTerms | MaxWordsTerms | JsonSchemaTerms)
    | (PythonTestsTerms | CommandTerms | JudgeTerms | SafeTerms),
    Field(discriminator="check"),
]
