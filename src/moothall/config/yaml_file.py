"""YAML files, validated into typed values, with errors that name the file and the line."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from moothall.config.problems import Problem, first_problem
from moothall.errors import SetupError
from moothall.formats.text import read_text, strip_fence

M = TypeVar("M", bound=BaseModel)

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 100_000
"""Counted with every alias written out."""
_TYPED = (":int", ":float", ":timestamp", ":value")
_ODD_SPACE = re.compile(r"^[ -]*(\w+:)?\xa0", re.MULTILINE)
"""Text from a web page has these where YAML needs a plain space."""
_PLAIN = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{0,8}[1-9])?")


class YamlFile:
    def __init__(self, path: Path, *, of_records: bool = False) -> None:
        """A file `of_records` may be a list, and 007 or 1.10 in it stays as it is written."""
        self.path = path
        is_huge = path.is_file() and path.stat().st_size > 4 * (MAX_CHARACTERS + 1)
        self.text = "" if is_huge else strip_fence(read_text(path))
        if is_huge or len(self.text) > MAX_CHARACTERS:
            raise SetupError(f"{path} is over {MAX_CHARACTERS} characters. Move text into files.")
        try:
            self._root: Node | None = (yaml := YAML(typ="safe", pure=True)).compose(self.text)
            for scalar in self._scalars():
                self._join_surrogates(scalar)
                if (
                    of_records
                    and str(scalar.tag).endswith(_TYPED)
                    and not _PLAIN.fullmatch(scalar.value)
                ):
                    scalar.tag = "tag:yaml.org,2002:str"
            self.data = self._root and yaml.constructor.construct_document(self._root)
        except SetupError:
            raise
        except MarkedYAMLError as error:
            if odd := _ODD_SPACE.search(self.text):
                where = f"{path}:{self.text.count(chr(10), 0, odd.end()) + 1}"
                raise SetupError(
                    f"{where}: A space here is a non-breaking one. Retype it."
                ) from None
            raise SetupError(
                f"{path}:{error.problem_mark.line + 1}: {_explain_syntax_error(error)}"
            ) from None
        except (YAMLError, ValueError, TypeError, RecursionError) as error:
            raise SetupError(f"{path}: {str(error).splitlines()[0]}. Mend the YAML.") from None
        if not (of_records or isinstance(self.data, Mapping)):
            raise SetupError(f"{path}:1: Expected settings, written as `key: value` lines.")

    def validate_as(self, model: type[M], **context: object) -> M:
        try:
            return model.model_validate(self.data, context={"folder": self.path.parent, **context})
        except ValidationError as error:
            raise self.error(first_problem(error)) from None

    def error(self, problem: Problem) -> SetupError:
        return SetupError(f"{self.path}:{self.line_of(problem.where)}: {problem.message}")

    def line_of(self, where: Sequence[str | int]) -> int:
        node, line = self._root, 0
        for step in where:
            if isinstance(node, MappingNode):
                for key, value in node.value:
                    if key.value == str(step):
                        node, line = value, key.start_mark.line
            elif isinstance(node, SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = node.start_mark.line
        return line + 1

    def _join_surrogates(self, scalar: ScalarNode) -> None:
        """JSON, which is YAML too, writes an emoji as two escapes."""
        try:
            scalar.value = scalar.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            where = f"{self.path}:{scalar.start_mark.line + 1}"
            raise SetupError(f"{where}: A \\u escape is half of a character. Mend it.") from None

    def _scalars(self) -> Iterator[ScalarNode]:
        waiting: list[Any] = [self._root]
        for _ in range(MAX_VALUES):
            if not waiting:
                return
            if isinstance(node := waiting.pop(), MappingNode):
                waiting += (part for pair in node.value for part in pair)
            elif isinstance(node, SequenceNode):
                waiting += node.value
            elif node:
                yield node
            if len(waiting) > MAX_VALUES:
                break
        raise SetupError(f"{self.path} expands to over {MAX_VALUES} values. Use fewer aliases.")


def _explain_syntax_error(error: MarkedYAMLError) -> str:
    problem = " ".join(str(error.problem).split())
    if "'\\t'" in problem:
        return "YAML does not allow a tab here. Indent with spaces."
    if "duplicate key" in problem:
        return f"{problem.partition(' with value')[0].capitalize()}. Keep one of the two."
    return f"This is not valid YAML: {problem}. Check the indentation, and quote text with a colon."
