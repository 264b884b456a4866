"""Reject a draft that looks up the tests' inputs, instead of solving the task.

Honest code has base cases and tables too. What gives a cheat away is that its keys are the very
inputs that the tests use, or that all of its tested results are written out in it, and that the
request neither names them nor asks for a table.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from moothall.checks.python_tests.hard_coding.keys import Key, key_of, key_of_source
from moothall.checks.python_tests.hard_coding.lookups import Function, Lookups, analyse_function
from moothall.checks.python_tests.hard_coding.plausibility import (
    WELL_KNOWN_NUMBERS,
    is_arbitrary,
    is_base_case,
    is_expected,
    is_made_of,
    is_named,
    is_picked_by_name,
    is_stated,
    looks_computed,
    rearranges,
    texts_of,
)
from moothall.checks.python_tests.report import Answer
from moothall.parsing.code.files import parse_python_files
from moothall.protocol.work.verdicts import Verdict

_EXAMPLES = re.compile(
    r"\w\((?:[^()\n]|\([^()\n]*\))*\)"
    r"|\b(?:for example|for instance|examples?:|e\.g\.|such as).*?(?:\. |$)",
    re.MULTILINE,
)
"""Calls and examples in a request, which do not make a table of them the task."""
_ASKS_FOR_A_TABLE = re.compile(r"\b(?:(?<!hash )(?<!multiplication )table|look(?:s | |-)?up)\b")
_SPEAKS_OF_NAMES = re.compile(
    r"\b(?:map(?:s|ped|ping)?|codes|units|(?:status|error|exit) code"
    r"|(?:an?|each|one|single|its) (?:(?!of |python )[\w-]+ ){0,2}"
    r"(?:code|symbol|unit(?! test)|digit|abbreviation))\b"
)
"""A request with these words asks for a table too, unless that goes from numbers to numbers."""

Case = tuple[Key, ...]


def reject_if_hard_coded(
    files: Mapping[str, bytes],
    calls: Sequence[str],
    request: str,
    tests: str,
    answers: Sequence[Answer] = (),
) -> Verdict | None:
    """Return a rejection if the draft is a table of `calls`, each the source of a tuple."""
    cases = {case for case in map(key_of_source, calls) if isinstance(case, tuple) and case}
    prose = _EXAMPLES.sub(" ", request.lower())
    prose = re.sub(r"(?<=\d),(?=\d{3}\b)", "", prose)  # 1,000
    sources = {name: content.decode(errors="replace") for name, content in files.items()}
    trees = parse_python_files(sources)
    for name, tree in trees.items():
        with suppress(RecursionError):  # names that refer to each other, or very deep nesting
            for label, function in _functions(tree, name):
                lookups = analyse_function(function, [*trees.values(), tree])
                # `is_admin` names "admin" as well as any request could.
                named = f"{prose} {label.lower().replace('_', ' ')}"
                is_tested = re.search(rf"(?<![\w.])(solution\.)?{re.escape(label)}\b", tests)
                own = {
                    key_of_source(call): key_of_source(result)
                    for called, call, result in answers
                    if called == label
                }
                if _is_requested_table(lookups, own, named):
                    continue
                if _is_table_of_test_inputs(lookups, cases, named):
                    return _rejection(f"{label} looks up the tests' own inputs")
                is_canned = is_tested and _ignores_its_arguments(lookups, cases, named)
                if is_canned or _recites_results(lookups, own, named):
                    return _rejection(f"{label} returns ready-made results")
    return None


def _rejection(fault: str) -> Verdict:
    return Verdict(
        "reject",
        f"{fault}, and would not work for other inputs. Write code that solves the task for any "
        "input. If the task really is a fixed table, the request must say so.",
    )


def _functions(tree: ast.Module, file: str) -> Iterator[tuple[str, Function]]:
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                yield name, node
            case ast.Assign([ast.Name(name)], ast.Lambda() as function):
                yield name, function
            case ast.Lambda():
                yield file, node
            case ast.Assign([ast.Name(name)], ast.Attribute(table, "get" | "__getitem__")):
                wrapper = ast.parse(f"lambda key: {ast.unparse(table)}[key]", mode="eval").body
                assert isinstance(wrapper, ast.Lambda)
                yield name, wrapper


def _is_requested_table(lookups: Lookups, answers: Mapping[Key, Key], prose: str) -> bool:
    """Return whether the request speaks of a table, and the keys are names or codes."""
    if any(isinstance(key, tuple) and is_arbitrary(key) for key in lookups.keys):
        return False
    if not lookups.keys or any(is_made_of(result, case) for case, result in answers.items()):
        return False
    if (
        len(lookups.stored) > 1
        and lookups.stored <= lookups.keys
        and all(texts_of(key) for key in lookups.keys)
    ):
        return True  # it leads from one state to another, as a traffic light does
    entries = lookups.keys | lookups.stored
    has_names = any(isinstance(entry, str) for entry in entries)
    is_vocabulary = has_names or lookups.keys <= WELL_KNOWN_NUMBERS
    return bool(
        _ASKS_FOR_A_TABLE.search(prose) or (is_vocabulary and _SPEAKS_OF_NAMES.search(prose))
    )


def _is_table_of_test_inputs(lookups: Lookups, cases: set[Case], prose: str) -> bool:
    inputs = {*cases, *(argument for case in cases for argument in case)}
    tested = lookups.keys & inputs
    small = _largest_base_case(lookups, prose)
    suspicious = {key for key in tested if not is_expected(key, prose, small)}
    if not suspicious:
        return False
    looked_up = [case for case in cases if case in tested or tested.issuperset(case)]
    keyed = [case for case in cases if case in suspicious or suspicious.intersection(case)]
    # A real table has entries that the tests do not try. Base cases are no such entries.
    untested = {key for key in lookups.keys - tested if key and key != 1}
    # No honest code spells out a whole list that a test happens to pass.
    if any(isinstance(key, tuple) and len(key) > 2 for key in suspicious) and looked_up:
        return not untested or len(suspicious) > 1
    if not lookups.computes:
        is_padded = len(untested) < len(suspicious) and any(map(is_arbitrary, suspicious))
        return not untested or is_padded
    # With a general rule behind it, a table must answer most of the cases by itself, unless it
    # singles out the only case, or a number that no rule would.
    is_most = len(keyed) > 1 and len(suspicious) > 1 and 2 * len(looked_up) >= len(cases)
    is_odd = any(isinstance(key, int) and is_arbitrary(key) for key in suspicious)
    return not untested and (is_odd or is_most or len(keyed) == len(cases) == 1)


def _largest_base_case(lookups: Lookups, prose: str) -> int:
    """Return the size up to which the numbers that a function singles out prove nothing."""
    if "month" in prose:
        return 12
    if lookups.computes:
        # A rule may list the first primes or the teens, but has no stored result for each.
        return 3 if any(map(_is_stored_result, lookups.results)) else 13
    asks_one_thing = len(lookups.keys) == 1 and all(map(_is_truth_value, lookups.results))
    return 2 if asks_one_thing else 1


def _is_stored_result(node: ast.expr) -> bool:
    match node:
        case ast.Constant(int(number)):
            return number > 3
        case ast.Subscript(_, ast.Name()) | ast.Call(ast.Attribute(_, "get"), [ast.Name(), *_]):
            return True
    return False


def _ignores_its_arguments(lookups: Lookups, cases: set[Case], prose: str) -> bool:
    """Return whether it reads no argument, though the request gives it no fixed result."""
    if not lookups.ignored_parameters:
        return False
    results = [key_of(result) for result in lookups.results]
    is_asked_for = all(result is None or is_named(result, prose) for result in results)
    own = (case for case in cases if len(case) == lookups.ignored_parameters)
    return not is_asked_for and not all(is_expected(case, "", 0) for case in own)


def _recites_results(lookups: Lookups, answers: Mapping[Key, Key], prose: str) -> bool:
    """Return whether every tested result is written out, where it should have been computed.

    How the function tells the cases apart does not matter, nor how many others it lists.
    """
    answers = {case: result for case, result in answers.items() if not is_base_case(case)}
    if not all(result in lookups.stored for result in answers.values()):
        return False
    words = {text.lower() for text in lookups.literals if isinstance(text, str)}
    recited = [
        result
        for case, result in answers.items()
        if looks_computed(result, case, lookups.stored)
        and not is_stated(result, prose)
        and (rearranges(result, case) or not is_picked_by_name(case, words, prose))
    ]
    # A result that several cases share is that of a class of inputs, such as a price band.
    return bool(recited) and len(set(recited)) == len(recited)


def _is_truth_value(node: ast.expr) -> bool:
    is_constant = isinstance(node, ast.Constant) and isinstance(node.value, bool)
    return is_constant or isinstance(node, ast.Compare)
