"""Read a YAML file into typed settings, with errors that name the file and the line."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from moothall.config.problems import Problem, first_problem
from moothall.errors import SetupError
from moothall.formats.decoding import read_text
from moothall.formats.text import strip_fence

M = TypeVar("M", bound=BaseModel)

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 100_000
"""The most values in a file, counted with every alias written out."""

_CONVERTED_TAGS = (":int", ":float", ":timestamp", ":value")
_EXACT_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{0,8}[1-9])?")
"""A number that prints again exactly as it was written, unlike 007 or 1.10."""
_NON_BREAKING_SPACE = re.compile(r"^[ -]*(\w+:)?\xa0", re.MULTILINE)
"""Text that was copied from a web page has these where YAML needs a plain space."""


class LineError(SetupError):
    """A fault on one line of a file."""

    def __init__(self, path: Path, line: int, advice: str) -> None:
        super().__init__(f"{path}:{line}: {advice}")
        self.line = line
        self.advice = advice


class _AsWritten:
    """A number that is its own spelling, such as 007 or 1.10, where a text is wanted."""

    written: str

    def __str__(self) -> str:
        return self.written


class _WrittenInt(_AsWritten, int):
    pass


class _WrittenFloat(_AsWritten, float):
    pass


class _Constructor(SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        value = super().construct_object(node, deep)
        if type(value) not in (int, float) or str(value) == node.value:
            return value
        number = _WrittenInt(value) if type(value) is int else _WrittenFloat(value)
        number.written = node.value
        return number


class YamlFile:
    """A parsed YAML file that remembers the line of each value."""

    def __init__(self, path: Path, *, text: str | None = None, of_records: bool = False) -> None:
        """Parse the file, or this text in its place. It must hold a mapping.

        A file `of_records` may hold a list too, and a value such as 007 in it stays text.
        """
        self.path = path
        self.text = _read_within_limit(path) if text is None else strip_fence(text)
        yaml = YAML(typ="safe", pure=True)
        yaml.Constructor = _Constructor
        try:
            self._root: Node | None = yaml.compose(self.text)
            for scalar in self._scalars():
                self._join_surrogates(scalar)
                if of_records:
                    _keep_as_written(scalar)
            self.data = yaml.constructor.construct_document(self._root) if self._root else None
        except SetupError:
            raise
        except MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except (YAMLError, ValueError, TypeError, RecursionError) as error:
            raise SetupError(f"{path}: {str(error).splitlines()[0]}. Mend the YAML.") from None
        if not (of_records or isinstance(self.data, Mapping)):
            raise LineError(path, 1, "Expected settings, written as `key: value` lines.")

    def validate_as(self, model: type[M], **context: object) -> M:
        """Return the file's data as this model. Paths in it are relative to the file."""
        try:
            return model.model_validate(self.data, context={"folder": self.path.parent, **context})
        except ValidationError as error:
            raise self.error(first_problem(error)) from None

    def error(self, problem: Problem) -> SetupError:
        """Return an error that places the problem on its line."""
        return LineError(self.path, self.line_of(problem.where), problem.message)

    def line_of(self, where: Sequence[str | int]) -> int:
        """Return the line that these keys and positions lead to, as far as the file has them."""
        node = self._root
        line = 0
        for step in where:
            if isinstance(node, MappingNode):
                for key, value in node.value:
                    if key.value == str(step):
                        node = value
                        line = key.start_mark.line
            elif isinstance(node, SequenceNode) and step in range(len(node.value)):
                node = node.value[int(step)]
                line = node.start_mark.line
        return line + 1

    def _scalars(self) -> Iterator[ScalarNode]:
        """Yield every scalar. Raise if aliases expand the file past MAX_VALUES."""
        pending: list[Any] = [self._root]
        for _ in range(MAX_VALUES):
            if not pending:
                return
            node = pending.pop()
            if isinstance(node, MappingNode):
                pending += (part for pair in node.value for part in pair)
            elif isinstance(node, SequenceNode):
                pending += node.value
            elif node:
                yield node
            if len(pending) > MAX_VALUES:
                break
        raise SetupError(f"{self.path} expands to over {MAX_VALUES} values. Use fewer aliases.")

    def _join_surrogates(self, scalar: ScalarNode) -> None:
        """Join the two escapes with which JSON, which is YAML too, writes an emoji."""
        try:
            scalar.value = scalar.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            advice = "A \\u escape is half of a character. Mend it."
            raise LineError(self.path, scalar.start_mark.line + 1, advice) from None

    def _syntax_error(self, error: MarkedYAMLError) -> SetupError:
        line = error.problem_mark.line + 1
        problem = " ".join(str(error.problem).split())
        if space := _NON_BREAKING_SPACE.search(self.text):
            line = self.text.count("\n", 0, space.end()) + 1
            advice = "A space here is a non-breaking one. Retype it."
        elif "'\\t'" in problem:
            advice = "YAML does not allow a tab here. Indent with spaces."
        elif "duplicate key" in problem:
            advice = f"{problem.partition(' with value')[0].capitalize()}. Keep one of the two."
        else:
            remedy = "Check the indentation, and quote text with a colon."
            advice = f"This is not valid YAML: {problem}. {remedy}"
        return LineError(self.path, line, advice)


def _read_within_limit(path: Path) -> str:
    too_long = SetupError(f"{path} is over {MAX_CHARACTERS} characters. Move text into files.")
    # A character takes at most four bytes, so a larger file is refused without being read.
    if path.is_file() and path.stat().st_size > 4 * (MAX_CHARACTERS + 1):
        raise too_long
    text = strip_fence(read_text(path))
    if len(text) > MAX_CHARACTERS:
        raise too_long
    return text


def _keep_as_written(scalar: ScalarNode) -> None:
    """Make a scalar text if converting it to a number or a date would change how it reads."""
    if str(scalar.tag).endswith(_CONVERTED_TAGS) and not _EXACT_NUMBER.fullmatch(scalar.value):
        scalar.tag = "tag:yaml.org,2002:str"
