"""Cases: what a team is given, and what its answer is held to."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BeforeValidator, StringConstraints, ValidationInfo

from moothall.config.inputs import fill_goal
from moothall.config.options import OneOrMore, Options
from moothall.config.paths import base_folder
from moothall.config.problems import as_setup_error
from moothall.config.records import read_records
from moothall.errors import SetupError
from moothall.evals.cases import public_datasets
from moothall.evals.scoring.scorers import Scorers
from moothall.formats.text import read_text
from moothall.protocol.log.directory import Input
from moothall.protocol.values import Json, JsonObject, as_list, digest_of
from moothall.protocol.work.content import Artifact
from moothall.teams.run.options import RunOptions, load_inputs
from moothall.teams.spec.team_spec import TeamSpec

_NEVER_INPUTS = ("goal", "expected", "score", "draft", "label")
Text = Annotated[
    str, BeforeValidator(lambda given: str(given) if isinstance(given, bool) else given)
]


def _is_file(given: Any) -> bool:
    return isinstance(given, Mapping) and given.keys() == {"file"}


def _path(given: Any, info: ValidationInfo) -> Path:
    name = given["file"] if _is_file(given) else given
    if not (path := (base_folder(info) / Path(str(name)).expanduser()).absolute()).exists():
        raise ValueError(f"{path} does not exist. Check the path")
    return path


def _input(given: Any, info: ValidationInfo) -> Any:
    if _is_file(given) or isinstance(given, PathLike):
        return _path(given, info)
    return given if isinstance(given, str | Artifact) else json.dumps(given, ensure_ascii=False)


def _files(given: Any, info: ValidationInfo) -> Any:
    """In a cell, they are parted by line breaks or semicolons."""
    names = given.replace(";", "\n").split("\n") if isinstance(given, str) else as_list(given)
    kept = (name.strip() if isinstance(name, str) else name for name in names)
    return [file if isinstance(file, Artifact) else _path(file, info) for file in kept if file]


def _expected(given: Any, info: ValidationInfo) -> Any:
    return read_text(_path(given, info)) if _is_file(given) or isinstance(given, Path) else given


class Case(Options):
    """A goal with its inputs. The team is never given `expected`, `score` or `extra`."""

    plural: ClassVar[str] = "cases"
    goal: str = ""
    id: Annotated[str, StringConstraints(strip_whitespace=True)] = ""
    inputs: dict[str, Annotated[Any, BeforeValidator(_input)]] = {}
    files: Annotated[tuple[Any, ...], BeforeValidator(_files)] = ()
    instruction: str = ""
    data: Json = None
    metadata: JsonObject = {}
    replies: OneOrMore[Text] = ()
    """To the team's questions, in order."""
    expected: Annotated[Json, BeforeValidator(_expected)] = None
    score: Scorers = ()
    extra: dict[str, Any] = {}
    """A file's other columns, for your own scorers."""

    @property
    def run_options(self) -> RunOptions:
        return RunOptions(
            inputs=self.inputs,
            files=self.files,
            instruction=self.instruction,
            data=self.data,
            metadata=self.metadata,
        )

    @cached_property
    def digest(self) -> str:
        """Of all that the team is given."""
        given = [each.model_dump(exclude_defaults=True) for each in load_inputs(self.run_options)]
        rest = self.model_dump(include={"goal", "instruction", "data", "metadata", "replies"})
        return digest_of([given, rest])

    def with_goal(self, team: TeamSpec) -> Self:
        """Its own, or else the team's."""
        with self.named_in_errors():
            goal = self.goal or fill_goal(team.goal, team.inputs, load_inputs(self.run_options))
            if not goal.strip():
                found = f", only {', '.join(self.extra):.200}" if self.extra else ""
                raise SetupError(f"It has no `goal`{found}. Add it, or rename a column.")
        vars(case := self.model_copy(update={"goal": goal})).pop("digest", None)
        return case

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except SetupError as error:
            raise SetupError(f"Case {self.id}: {error}") from None


C = TypeVar("C", bound=Case)
CaseSource = str | PathLike[str] | Iterable[Case | Mapping[str, Any]]
DeclaredInputs = Mapping[str, Input]
"""A team's inputs."""


def load_cases(source: CaseSource, declared: DeclaredInputs, limit: int | None) -> list[Case]:
    if limit is not None and limit < 1:
        raise SetupError(f"A limit of {limit} leaves no case. Give 1 or more.")
    if isinstance(source, str | PathLike):
        return load_case_file(Case, Path(source).expanduser(), declared, limit)
    with as_setup_error():
        return _numbered([Case.model_validate(case) for case in islice(source, limit)])


def load_case_file(
    kind: type[C], path: Path, declared: DeclaredInputs, limit: int | None
) -> list[C]:
    cases = []
    for where, fields in read_records(path, kind.plural, ("goal", "expected", "draft"))[:limit]:
        try:
            with as_setup_error():
                fields = public_datasets.convert_record(fields, declared) or _sorted(
                    kind, fields, declared
                )
                cases.append(kind.model_validate(fields, context={"folder": path.parent}))
        except SetupError as error:
            raise SetupError(f"{where}: {error}") from None
    return _numbered(cases)


def _numbered(cases: list[C]) -> list[C]:
    if not cases:
        raise SetupError("There are no cases. Give at least one.")
    cases = [c if c.id else c.model_copy(update={"id": str(n)}) for n, c in enumerate(cases, 1)]
    [(commonest, times)] = Counter(case.id for case in cases).most_common(1)
    if times > 1:
        raise SetupError(
            f"{times} cases have the id {commonest!r:.60}. Give each its own, or none."
        )
    return cases


def _sorted(
    kind: type[Case], fields: Mapping[str, Any], declared: DeclaredInputs
) -> dict[str, Any]:
    """A column is an input only if the team declares it, so none can give the answer away."""
    case: dict[str, Any] = {}
    loose: dict[str, dict[str, Any]] = {"inputs": {}, "extra": {}}
    inputs = {name.casefold(): name for name in declared}
    for name, value in fields.items():
        if value is None:
            continue
        if (key := name.strip().casefold()) in inputs and key not in _NEVER_INPUTS:
            loose["inputs"][inputs[key]] = value
        elif key in kind.model_fields:
            case[key] = value
        else:
            loose["extra"][name] = value
    for key, found in loose.items():
        if not isinstance(own := case.get(key, {}), Mapping):
            raise SetupError(f"`{key}` go by name. In a table, head a column {key}.NAME.")
        case[key] = found | {name: value for name, value in own.items() if value is not None}
    for name, value in case["inputs"].items():
        if name in declared and declared[name].type == "file" and isinstance(value, str):
            case["inputs"][name] = {"file": value}
    return case
