"""Rank the places in a repository to which a goal and the failing tests point."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from moothall.agents.strategies.repair.functions import Function, find_functions
from moothall.tools.workspace.tree import Tree
from moothall.workspace.protection import Protection

MAX_SHOWN_CHARACTERS = 3000
_MAX_FILES = 5
_MAX_SUSPECTS = 3
_SOURCE_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|php|java|kt|cs|[ch]|cc|[ch]pp|sh|lua)$")
_DEFINED_NAME = re.compile(r"\b(?:def|class|function|func|fn)\s+(\w+)")
_LOCATION = re.compile(r"""([\w./-]+\.\w+)(?:(?::|", line )(\d{1,9}))?""")
_NAME = re.compile(r"[A-Za-z_]\w{2,}")
_WORD = re.compile(r"[A-Za-z][a-z]{3,}")

# What each kind of clue counts for.
_IN_GOAL = 8
_IN_FAILURES = 4
_IN_FAILING_TEST = 2
_SHARED_WORD = 1


@dataclass(frozen=True)
class Suspect:
    """A Python function, or a short file in another language, that may hold the fault."""

    path: str
    file_text: str
    function: Function | None

    def __str__(self) -> str:
        return f"{self.function.name} in {self.path}" if self.function else self.path

    @property
    def shown(self) -> str:
        """The whole file if it is short, since its comments may say what is meant."""
        if self.function and len(self.file_text) > MAX_SHOWN_CHARACTERS:
            return self.function.source
        return self.file_text.strip("\n")


def find_suspects(tree: Tree, goal: str, failures: str) -> list[Suspect]:
    """Return the likeliest places, best first, without those that are far less likely."""
    paths = tree.copy.paths()
    is_test = Protection(tree.copy.repository).covers
    mentioned = {path.removeprefix("./") for path, _ in _LOCATION.findall(failures)}
    failing_tests = dict(tree.texts(path for path in paths if path in mentioned and is_test(path)))
    clues = _Clues(goal, failures, failing_tests)
    sources = [path for path in paths if _SOURCE_FILE.search(path) and not is_test(path)]
    defined = {path: set(_DEFINED_NAME.findall(text)) for path, text in tree.texts(sources)}
    # A name that many files define points to none of them.
    definitions = Counter(name for names in defined.values() for name in names)
    file_scores = {
        path: clues.for_path(path)
        + max((clues.names[n] / definitions[n] for n in names), default=0)
        for path, names in defined.items()
    }
    best_files = sorted(file_scores, key=lambda path: -file_scores[path])[:_MAX_FILES]

    scored: list[tuple[float, Suspect]] = []
    for path, text in tree.texts(best_files):
        functions = find_functions(text) if path.endswith(".py") else []
        for function in functions:
            score = file_scores[path] + clues.for_function(path, function)
            scored.append((score, Suspect(path, text, function)))
        if not functions:
            scored.append((file_scores[path], Suspect(path, text, None)))
    scored = [each for each in scored if len(each[1].shown) <= MAX_SHOWN_CHARACTERS]
    scored.sort(key=lambda each: -each[0])
    return [suspect for score, suspect in scored[:_MAX_SUSPECTS] if score > scored[0][0] / 2]


class _Clues:
    """The names, paths and lines that the goal and the failures mention, each with a weight."""

    def __init__(self, goal: str, failures: str, failing_tests: Mapping[str, str]) -> None:
        weighted_texts = (
            (_IN_GOAL, goal),
            (_IN_FAILURES, failures),
            (_IN_FAILING_TEST, "\n".join(failing_tests.values())),
        )
        self.names: Counter[str] = Counter()
        self._paths: Counter[str] = Counter()
        self._lines: dict[str, set[int]] = {}
        self._goal_words = _stems(goal)
        for weight, text in weighted_texts:
            self.names.update(dict.fromkeys(_NAME.findall(text), weight))
            locations = [(path.removeprefix("./"), n) for path, n in _LOCATION.findall(text)]
            self._paths.update({path: weight for path, _ in locations})
            for path, number in locations:
                self._lines.setdefault(path, set()).add(int(number or 0))

    def for_path(self, path: str) -> float:
        file = PurePosixPath(path)
        by_path = max(self._paths[path], self._paths[file.name])
        by_word = _SHARED_WORD * len(self._goal_words & _stems(file.stem))
        return by_path + self.names[file.stem] / 2 + by_word

    def for_function(self, path: str, function: Function) -> float:
        lines = self._lines.get(path, ())
        is_in_traceback = any(function.first <= number <= function.last for number in lines)
        by_word = _SHARED_WORD * len(self._goal_words & _stems(function.source))
        return self.names[function.node.name] + _IN_GOAL * is_in_traceback + by_word


def _stems(text: str) -> set[str]:
    """Return the beginnings of the words, so that "parsed" meets `parse_date`."""
    return {word.lower()[:4] for word in _WORD.findall(text)}
