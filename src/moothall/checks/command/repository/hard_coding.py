"""Reject a change that answers the failing tests from a table of their own cases.

Real fixes often single out the very value that a test tries. So beyond what `python_tests` takes
for a table, the tests' values must be written out in the lines that the change adds.
"""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from moothall.checks.command.repository.change import ChangedFile
from moothall.checks.python_tests.hard_coding.detect import reject_if_hard_coded
from moothall.checks.python_tests.hard_coding.keys import NOT_A_LITERAL, Key, key_of, key_of_source
from moothall.checks.python_tests.hard_coding.plausibility import (
    is_base_case,
    is_stated,
    looks_computed,
    texts_of,
)
from moothall.runtime.project.result import TestReport

_ENOUGH_RESULTS = 3
_DIGEST = re.compile(r"[0-9a-f]{6,}")
_REMEDY = "and would not work for other inputs. Mend the cause, for any input."


class _Call(NamedTuple):
    """A call of a passing test into changed code, with its arguments and result as source."""

    function: str
    arguments: str
    result: str | None


def find_hard_coding(
    report: TestReport, files: Mapping[str, ChangedFile], request: str
) -> str | None:
    """Return the reason to reject the change, if it has copied the traced tests' cases."""
    written = {key for file in files.values() for key in _added_literals(file)}
    calls = set(_calls_in(report))
    for function in sorted({call.function for call in calls}):
        own = [call for call in calls if call.function == function]
        is_disguised = any(_holds_cases_by_digest(file, own) for file in files.values())
        if is_disguised or _copies_cases(own, written, request.lower()):
            return f"{function} has the tests' own cases written out in it, {_REMEDY}"

    is_copied = (
        call.result is None or key_of_source(call.result) in written
        for call in calls
        if _mentions(key_of_source(call.arguments), written)
    )
    if not any(is_copied):
        return None
    sources = {path: _changed_functions(file) for path, file in files.items() if file.tree.body}
    answers = [(name, given, result) for name, given, result in calls if result is not None]
    arguments = [call.arguments for call in calls]
    rejection = reject_if_hard_coded(sources, arguments, request, "", answers)
    return rejection.reason if rejection else None


def _calls_in(report: TestReport) -> Iterator[_Call]:
    for finding in report.found("called"):
        with suppress(ValueError):
            match json.loads(finding.detail):
                case [str(function), str(arguments), str() | None as result]:
                    if report.outcomes.get(finding.test) == "passed":
                        yield _Call(function, arguments, result)


def _copies_cases(calls: list[_Call], written: set[Key], prose: str) -> bool:
    """Return whether the code spells out whole cases, or results, such as no rule would hold."""
    cases = {key_of_source(call.arguments): key_of_source(call.result or "") for call in calls}
    copied = [
        case
        for case, result in cases.items()
        if (result is NOT_A_LITERAL or result in written) and _is_spelt_out(case, written)
    ]
    computed = {
        result
        for case, result in cases.items()
        if (isinstance(result, tuple) or not is_base_case(case))
        and not (texts_of(case) or is_stated(result, prose))
        and looks_computed(result, case, written)
    }
    is_recited = len(computed) >= _ENOUGH_RESULTS and computed <= written
    # A table of the cases may have any layout, and a chain of `if` has no literal for a case.
    is_all_there = len(cases) > _ENOUGH_RESULTS and all(
        isinstance(case, tuple)
        and len(case) > 1
        and type(result) in (int, float)
        and result in written
        and (case in written or written.issuperset(case))
        for case, result in cases.items()
    )
    is_listed = is_all_there and not all(map(is_base_case, cases)) and "table" not in prose
    return len(copied) > 1 or is_recited or is_listed


def _holds_cases_by_digest(file: ChangedFile, calls: list[_Call]) -> bool:
    """Return whether the file adds a table of the calls' results, under keys that are hashes."""
    arguments = " ".join(call.arguments for call in calls)

    def is_digest(key: ast.expr | None) -> bool:
        text = getattr(key, "value", None)
        return isinstance(text, str) and bool(_DIGEST.fullmatch(text)) and text not in arguments

    for table in file.added_nodes():
        if isinstance(table, ast.Dict):
            entries = zip(table.keys, table.values, strict=True)
            results = [key_of(value) for key, value in entries if is_digest(key)]
            known = set(results) - {NOT_A_LITERAL}
            answered = sum(key_of_source(call.result or "") in known for call in calls)
            if min(len(results), answered) >= _ENOUGH_RESULTS:
                return True
    return False


def _is_spelt_out(case: Key, written: set[Key]) -> bool:
    """Return whether several arguments, or a long one, are there as one literal."""
    if not isinstance(case, tuple) or is_base_case(case):
        return False
    is_names = len(texts_of(case)) == len(case) and all(len(text) < 12 for text in texts_of(case))
    lists = (part for part in case if isinstance(part, tuple) and len(part) > 2)
    return (len(case) > 1 and case in written and not is_names) or not written.isdisjoint(lists)


def _mentions(case: Key, written: set[Key]) -> bool:
    parts = case if isinstance(case, tuple) else ()
    return any(part in written and not is_base_case(part) for part in (case, *parts))


def _added_literals(file: ChangedFile) -> set[Key]:
    nodes = [node for node in file.added_nodes() if node.lineno in file.added_lines]
    texts = [getattr(node, "value", None) for node in nodes] + [file.added_text]
    for text in texts:
        if isinstance(text, str) and text.startswith(("[", "{")):
            with suppress(ValueError, SyntaxError, RecursionError):
                nodes += ast.walk(ast.parse(repr(json.loads(text))))  # type: ignore[arg-type]
    kinds = ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.Set | ast.UnaryOp
    return {key_of(node) for node in nodes if isinstance(node, kinds)} - {NOT_A_LITERAL}


def _changed_functions(file: ChangedFile) -> bytes:
    """Return the source of the functions that have changed, with the module's constants."""
    members = [node.body if isinstance(node, ast.ClassDef) else [node] for node in file.tree.body]
    kept = [
        node
        for body in members
        for node in body
        if file.has_changed(node)
        or (isinstance(node, ast.Assign | ast.AnnAssign) and "lambda" not in ast.unparse(node))
    ]
    return "\n".join(map(ast.unparse, kept)).encode()
