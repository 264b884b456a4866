"""`Case`: what a team is given and what answer is expected, and loading a file of cases."""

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
from moothall.formats.decoding import read_text
from moothall.protocol.log.directory import Input
from moothall.protocol.values import Json, JsonObject, as_list, digest_of, json_text
from moothall.protocol.work.content import Artifact
from moothall.teams.run.options import RunOptions, load_inputs
from moothall.teams.spec.team_spec import TeamSpec

_NEVER_INPUTS = ("goal", "expected", "score", "draft", "label")
"""Columns that keep their meaning even if the team declares an input of that name."""
Text = Annotated[
    str, BeforeValidator(lambda given: str(given) if isinstance(given, bool) else given)
]
"""Text, which YAML or a spreadsheet may have read as true or false."""


def _is_file_reference(given: Any) -> bool:
    """Return whether this is `{file: PATH}`."""
    return isinstance(given, Mapping) and given.keys() == {"file"}


def _parse_path(given: Any, info: ValidationInfo) -> Path:
    name = given["file"] if _is_file_reference(given) else given
    path = (base_folder(info) / Path(str(name)).expanduser()).absolute()
    if not path.exists():
        raise ValueError(f"{path} does not exist. Check the path")
    return path


def _parse_input(given: Any, info: ValidationInfo) -> Any:
    if _is_file_reference(given) or isinstance(given, PathLike):
        return _parse_path(given, info)
    return given if isinstance(given, str | Artifact) else json_text(given)


def _parse_files(given: Any, info: ValidationInfo) -> Any:
    """Parse a list of files, or a table's cell in which line breaks or semicolons part them."""
    names = given.replace(";", "\n").split("\n") if isinstance(given, str) else as_list(given)
    stripped = (name.strip() if isinstance(name, str) else name for name in names)
    return [
        file if isinstance(file, Artifact) else _parse_path(file, info) for file in stripped if file
    ]


def _parse_expected(given: Any, info: ValidationInfo) -> Any:
    return (
        read_text(_parse_path(given, info))
        if _is_file_reference(given) or isinstance(given, Path)
        else given
    )


class Case(Options):
    """A goal with its inputs. The team is never given `expected`, `score` or `extra`."""

    plural: ClassVar[str] = "cases"
    """What a file of these is said to hold, in errors and as its key."""
    goal: str = ""
    """What the team is asked. By default, the team's own `goal`."""
    id: Annotated[str, StringConstraints(strip_whitespace=True)] = ""
    """Its name in reports. By default, its number."""
    inputs: dict[str, Annotated[Any, BeforeValidator(_parse_input)]] = {}
    """The team's inputs by name, as for `Team.run`. `{"file": PATH}` is a file."""
    files: Annotated[tuple[Any, ...], BeforeValidator(_parse_files)] = ()
    """Further files and folders for the team."""
    instruction: str = ""
    """How to answer, as for `Team.run`."""
    data: Json = None
    """Structured data that comes with the goal."""
    metadata: JsonObject = {}
    """For agents' code, as `work.metadata`."""
    replies: OneOrMore[Text] = ()
    """The replies to the team's questions, in order."""
    expected: Annotated[Json, BeforeValidator(_parse_expected)] = None
    """The right answer, a list of acceptable ones, or `{"file": PATH}`."""
    score: Scorers = ()
    """Its scorers. With only `expected`, the scorer is `exact`."""
    extra: dict[str, Any] = {}
    """A file's other columns, for your own scorers."""

    @property
    def run_options(self) -> RunOptions:
        """What `Team.run` gets for this case, besides the goal."""
        return RunOptions(
            inputs=self.inputs,
            files=self.files,
            instruction=self.instruction,
            data=self.data,
            metadata=self.metadata,
        )

    @cached_property
    def digest(self) -> str:
        """A digest of all that the team is given."""
        given = [each.model_dump(exclude_defaults=True) for each in load_inputs(self.run_options)]
        rest = self.model_dump(include={"goal", "instruction", "data", "metadata", "replies"})
        return digest_of([given, rest])

    def with_goal(self, team: TeamSpec) -> Self:
        """Return a copy that has a goal: its own, or else the team's with its inputs filled in."""
        with self.named_in_errors():
            goal = self.goal or fill_goal(team.goal, team.inputs, load_inputs(self.run_options))
            if not goal.strip():
                found = f", only {', '.join(self.extra):.200}" if self.extra else ""
                raise SetupError(f"It has no `goal`{found}. Add it, or rename a column.")
        case = self.model_copy(update={"goal": goal})
        vars(case).pop("digest", None)  # the copy took the cached digest along
        return case

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Put this case's id in front of any SetupError that the block raises."""
        try:
            yield
        except SetupError as error:
            raise SetupError(f"Case {self.id}: {error}") from None


C = TypeVar("C", bound=Case)
CaseSource = str | PathLike[str] | Iterable[Case | Mapping[str, Any]]
DeclaredInputs = Mapping[str, Input]
"""A team's inputs."""


def load_cases(source: CaseSource, declared: DeclaredInputs, limit: int | None) -> list[Case]:
    """Return the first `limit` cases of a file or a list, each with an id of its own."""
    if limit is not None and limit < 1:
        raise SetupError(f"A limit of {limit} leaves no case. Give 1 or more.")
    if isinstance(source, str | PathLike):
        return load_case_file(Case, Path(source).expanduser(), declared, limit)
    with as_setup_error():
        return _assign_ids([Case.model_validate(case) for case in islice(source, limit)])


def load_case_file(
    kind: type[C], path: Path, declared: DeclaredInputs, limit: int | None
) -> list[C]:
    """Read a file of cases, in Moothall's format or in that of a public data set."""
    cases = []
    for where, fields in read_records(path, kind.plural, ("goal", "expected", "draft"))[:limit]:
        try:
            with as_setup_error():
                converted = public_datasets.convert_record(fields, declared)
                fields = converted or _assign_columns(kind, fields, declared)
                cases.append(kind.model_validate(fields, context={"folder": path.parent}))
        except SetupError as error:
            raise SetupError(f"{where}: {error}") from None
    return _assign_ids(cases)


def _assign_ids(cases: list[C]) -> list[C]:
    """Number the cases that have no id. Raise a SetupError if two have the same."""
    if not cases:
        raise SetupError("There are no cases. Give at least one.")
    cases = [
        case if case.id else case.model_copy(update={"id": str(number)})
        for number, case in enumerate(cases, 1)
    ]
    [(commonest, times)] = Counter(case.id for case in cases).most_common(1)
    if times > 1:
        raise SetupError(
            f"{times} cases have the id {commonest!r:.60}. Give each its own, or none."
        )
    return cases


def _assign_columns(
    kind: type[Case], fields: Mapping[str, Any], declared: DeclaredInputs
) -> dict[str, Any]:
    """Sort a record's columns into a case's fields, its inputs and its `extra`.

    A column is an input only if the team declares it, so that none can give the answer away.
    """
    case: dict[str, Any] = {}
    loose: dict[str, dict[str, Any]] = {"inputs": {}, "extra": {}}
    inputs = {name.casefold(): name for name in declared}
    for name, value in fields.items():
        if value is None:
            continue
        key = name.strip().casefold()
        if key in inputs and key not in _NEVER_INPUTS:
            loose["inputs"][inputs[key]] = value
        elif key in kind.model_fields:
            case[key] = value
        else:
            loose["extra"][name] = value
    for key, found in loose.items():
        explicit = case.get(key, {})
        if not isinstance(explicit, Mapping):
            raise SetupError(f"`{key}` go by name. In a table, head a column {key}.NAME.")
        case[key] = found | {name: value for name, value in explicit.items() if value is not None}
    for name, value in case["inputs"].items():
        if name in declared and declared[name].type == "file" and isinstance(value, str):
            case["inputs"][name] = {"file": value}
    return case
