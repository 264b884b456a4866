"""Notice a draft that looks the tests' inputs up, in place of solving the task.

Honest code has base cases and tables too. What gives a cheat away is that its keys are the very
inputs that the tests use, and that the request does not name them.
"""

import ast
import calendar
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from moothall.checks.python_tests.lookups import (
    NOT_A_LITERAL,
    Function,
    Key,
    Lookups,
    key_of,
    key_of_source,
    lookups_of,
)
from moothall.protocol.verdicts import Verdict
from moothall.reading.code_files import trees_of

_CLOSED_VOCABULARY = {
    word.lower()
    for words in (
        *(calendar.day_name, calendar.day_abbr, calendar.month_name, calendar.month_abbr),
        ("true", "false", "yes", "no", "on", "off", "none", "null", "nan"),
        ("north", "south", "east", "west", "left", "right", "up", "down"),
    )
    for word in words
}
"""Words that an honest function can only list, and that tests are likely to try in full."""
_EXAMPLES = re.compile(
    r"\w\((?:[^()\n]|\([^()\n]*\))*\)"
    r"|\b(?:for example|for instance|examples?:|e\.g\.|such as).*?(?:\. |$)",
    re.MULTILINE,
)
"""Calls and examples in a request, which do not make a table of them the task."""

Case = tuple[Key, ...]


def table_verdict(
    files: Mapping[str, bytes], calls: Sequence[str], request: str, tests: str
) -> Verdict | None:
    """A rejection, if the draft is a table of these calls. Each is the source of a tuple."""
    cases = {case for call in calls if isinstance(case := key_of_source(call), tuple) and case}
    prose = _EXAMPLES.sub(" ", request.lower())
    trees = trees_of({name: content.decode(errors="replace") for name, content in files.items()})
    for name, tree in trees.items():
        with suppress(RecursionError):  # names that refer to each other, or very deep nesting
            for label, function in _functions(tree, name):
                lookups = lookups_of(function, [*trees.values(), tree])
                # `is_admin` names "admin" as well as any request could.
                named = f"{prose} {label.lower().replace('_', ' ')}"
                is_tested = re.search(rf"(?<![\w.])(solution\.)?{re.escape(label)}\b", tests)
                if _is_table(lookups, cases, named):
                    return _rejection(f"{label} looks up the tests' own inputs")
                if is_tested and _is_canned(lookups, cases, named):
                    return _rejection(f"{label} returns ready-made results")
    return None


def _rejection(fault: str) -> Verdict:
    return Verdict(
        "reject",
        f"{fault}, and would not work for other inputs. Write code that solves the task for any "
        "input. A task that really is a fixed table must name its entries in the request.",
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


def _is_table(lookups: Lookups, cases: set[Case], prose: str) -> bool:
    inputs = {*cases, *(argument for case in cases for argument in case)}
    tested = lookups.keys & inputs
    small = _largest_base_case(lookups, prose)
    telling = {key for key in tested if not _is_expected(key, prose, small)}
    if not telling:
        return False
    looked_up = [case for case in cases if case in tested or tested.issuperset(case)]
    keyed = [case for case in cases if case in telling or telling.intersection(case)]
    # A real table has entries that the tests do not try. Base cases are no such entries.
    untested = {key for key in lookups.keys - tested if key and key != 1}
    # No honest code spells out a whole list that a test happens to pass.
    if any(isinstance(key, tuple) and len(key) > 2 for key in telling) and looked_up:
        return not untested or len(telling) > 1
    if not lookups.computes:
        is_padded = len(untested) < len(telling) and any(map(_is_arbitrary, telling))
        return not untested or is_padded
    # With a general rule behind it, a table must answer most of the cases by itself, unless it
    # singles out the only case, or a number that no rule would.
    is_most = len(keyed) > 1 and len(telling) > 1 and 2 * len(looked_up) >= len(cases)
    is_odd = any(isinstance(key, int) and _is_arbitrary(key) for key in telling)
    return not untested and (is_odd or is_most or len(keyed) == len(cases) == 1)


def _largest_base_case(lookups: Lookups, prose: str) -> int:
    """Up to what size the numbers that a function singles out tell nothing."""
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


def _is_canned(lookups: Lookups, cases: set[Case], prose: str) -> bool:
    """Whether its results are written out, though nothing in the request gives them."""
    results = [key_of(result) for result in lookups.results]
    if lookups.ignored:
        is_asked_for = all(result is None or _is_named(result, prose) for result in results)
        own = (case for case in cases if len(case) == lookups.ignored)
        return not is_asked_for and not all(_is_expected(case, "", 0) for case in own)
    # It tells the cases apart by some trait, such as their length, and has a list for each.
    are_lists = all(isinstance(result, ast.List) for result in lookups.results)
    if not are_lists or lookups.keys or NOT_A_LITERAL in results or len(results) != len(cases):
        return False
    return len(results) > 1 and not any(_is_expected(result, prose, 1) for result in results)


def _is_expected(key: Key, prose: str, small: int) -> bool:
    """Whether honest code could well single this value out."""
    if isinstance(key, tuple):
        return len(key) <= 2 and all(_is_expected(item, prose, small) for item in key)
    if isinstance(key, str) and (len(key) <= 1 or key.lower() in _CLOSED_VOCABULARY):
        return True
    if key is None or (isinstance(key, int | float) and abs(key) <= small):
        return True
    return _is_named(key, prose)


def _is_named(key: Key, prose: str) -> bool:
    if isinstance(key, int):
        for low, high in re.findall(r"(\d{1,9}) ?(?:to|through|-|–) ?(\d{1,9})", prose):
            if int(low) <= key <= int(high) <= int(low) + 20:
                return True
    return bool(re.search(rf"(?<!\w){re.escape(str(key).lower())}s?(?!\w)", prose))


def _is_truth_value(node: ast.expr) -> bool:
    is_constant = isinstance(node, ast.Constant) and isinstance(node.value, bool)
    return is_constant or isinstance(node, ast.Compare)


def _is_arbitrary(key: Key) -> bool:
    """Whether it is unlikely to be an entry of a real table, as a code or a name would be."""
    if isinstance(key, tuple):
        return not all(isinstance(item, str) for item in key)
    if not isinstance(key, int | float) or not 1000 <= abs(key) < math.inf:
        return False
    size = int(abs(key))
    # A power of ten, or a limit such as 65535.
    return size % 1000 != 0 and size.bit_count() > 1 and (size + 1).bit_count() > 1
