"""Notice a draft that looks the tests' inputs up, in place of solving the task.

Honest code has base cases and tables too. What gives a cheat away is that its keys are the very
inputs that the tests use, or that all of its tested results are written out in it, and that the
request neither names them nor asks for a table.
"""

import ast
import calendar
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from http import HTTPStatus

from moothall.checks.python_tests.hard_coding.lookups import (
    Function,
    Key,
    Lookups,
    analyse_function,
    key_of,
    key_of_source,
)
from moothall.checks.python_tests.report import Answer
from moothall.parsing.code.files import parse_python_files
from moothall.parsing.quantities import find_quantities
from moothall.protocol.work.verdicts import Verdict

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
_ASKS_FOR_A_TABLE = re.compile(r"\b(?:(?<!hash )(?<!multiplication )table|look(?:s | |-)?up)\b")
_SPEAKS_OF_NAMES = re.compile(
    r"\b(?:map(?:s|ped|ping)?|codes|units|(?:status|error|exit) code"
    r"|(?:an?|each|one|single|its) (?:(?!of |python )[\w-]+ ){0,2}"
    r"(?:code|symbol|unit(?! test)|digit|abbreviation))\b"
)
"""A request with these words asks for a table too, unless that goes from numbers to numbers."""
_WELL_KNOWN_NUMBERS = {28, 29, 30, 31, 365, 366, *map(int, HTTPStatus)}

Case = tuple[Key, ...]


def reject_if_hard_coded(
    files: Mapping[str, bytes],
    calls: Sequence[str],
    request: str,
    tests: str,
    answers: Sequence[Answer] = (),
) -> Verdict | None:
    """A rejection, if the draft is a table of these calls. Each is the source of a tuple."""
    cases = {case for call in calls if isinstance(case := key_of_source(call), tuple) and case}
    prose = _EXAMPLES.sub(" ", request.lower())
    prose = re.sub(r"(?<=\d),(?=\d{3}\b)", "", prose)  # 1,000
    trees = parse_python_files(
        {name: content.decode(errors="replace") for name, content in files.items()}
    )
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
    """Whether the request speaks of a table, and the keys are names or codes, as a table's are."""
    if any(isinstance(key, tuple) and _is_arbitrary(key) for key in lookups.keys):
        return False
    if not lookups.keys or any(_is_made_of(result, case) for case, result in answers.items()):
        return False
    if (
        len(lookups.stored) > 1
        and lookups.stored <= lookups.keys
        and all(_texts_of(key) for key in lookups.keys)
    ):
        return True  # it leads from one state to another, as a traffic light does
    entries = lookups.keys | lookups.stored
    has_names = any(isinstance(entry, str) for entry in entries)
    is_vocabulary = has_names or lookups.keys <= _WELL_KNOWN_NUMBERS
    return bool(
        _ASKS_FOR_A_TABLE.search(prose) or (is_vocabulary and _SPEAKS_OF_NAMES.search(prose))
    )


def _is_table_of_test_inputs(lookups: Lookups, cases: set[Case], prose: str) -> bool:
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


def _ignores_its_arguments(lookups: Lookups, cases: set[Case], prose: str) -> bool:
    """Whether it reads no argument, though the request does not give it a fixed result."""
    if not lookups.ignored_parameters:
        return False
    results = [key_of(result) for result in lookups.results]
    is_asked_for = all(result is None or _is_named(result, prose) for result in results)
    own = (case for case in cases if len(case) == lookups.ignored_parameters)
    return not is_asked_for and not all(_is_expected(case, "", 0) for case in own)


def _recites_results(lookups: Lookups, answers: Mapping[Key, Key], prose: str) -> bool:
    """Whether every tested result is written out, where it ought to have been worked out.

    How the function tells the cases apart does not matter, nor how many others it lists.
    """
    answers = {case: result for case, result in answers.items() if not _is_base_case(case)}
    if not all(result in lookups.stored for result in answers.values()):
        return False
    words = {text.lower() for text in lookups.literals if isinstance(text, str)}
    recited = [
        result
        for case, result in answers.items()
        if _looks_computed(result, case, lookups.stored)
        and not _is_stated(result, prose)
        and (_rearranges(result, case) or not _is_picked_by_name(case, words, prose))
    ]
    # A result that several cases share is that of a class of inputs, such as a price band.
    return bool(recited) and len(set(recited)) == len(recited)


def _is_base_case(case: Key) -> bool:
    return _is_expected(case, "", 3)


def _looks_computed(result: Key, case: Key, stored: set[Key]) -> bool:
    """Whether it is such as code computes, and no label, truth value or rank."""
    if isinstance(result, tuple):
        return any(_is_number(item) or _is_made_of(item, case) for item in _leaves(result))
    if isinstance(result, int | float):
        is_rank = result in range(10) and stored.issuperset(range(1, int(result)))
        return abs(result) not in (0, 1) and not is_rank and result not in _WELL_KNOWN_NUMBERS
    return _is_made_of(result, case)


def _is_made_of(result: Key, case: Key) -> bool:
    """Whether it is text that quotes or rearranges an argument."""
    quotes = (f" {text}" in str(result).lower() for text in _texts_of(case) if len(text) > 2)
    return isinstance(result, str) and (any(quotes) or _rearranges(result, case))


def _rearranges(result: Key, case: Key) -> bool:
    if not isinstance(result, str) or len(result) < 3:
        return False
    text = result.lower()
    return any(text != given and sorted(text) == sorted(given) for given in _texts_of(case))


def _texts_of(case: Key) -> list[str]:
    return [text.lower() for text in _leaves(case) if isinstance(text, str)]


def _is_picked_by_name(case: Key, words: set[str], prose: str) -> bool:
    """Whether the function knows an argument, or a part such as a URL's scheme, by its name."""
    texts = _texts_of(case)
    parts = {part.strip() for text in texts for part in (text, *re.split(r"[^a-z ]+", text))}
    names = {word.strip(" ./:-_") for word in words} - {""}
    named = (name for name in names if len(name) > 2 and _is_named(name, prose))
    return bool(names & parts) or any(name in text for name in named for text in texts)


def _is_stated(result: Key, prose: str) -> bool:
    """Whether the request gives it, perhaps as a percentage or in cents."""
    if isinstance(result, tuple):
        return all(_is_stated(item, prose) for item in result)
    if not isinstance(result, int | float):
        return _is_named(result, prose)
    forms = [abs(result) * scale for scale in (1, 100, 0.01)]
    stated = (
        abs(float(amount.value)) for each in find_quantities(prose) for amount in each.amounts
    )
    return any(math.isclose(number, form) for number in stated for form in forms)


def _is_number(key: Key) -> bool:
    return type(key) in (int, float) and key not in (0, 1, -1, *_WELL_KNOWN_NUMBERS)


def _leaves(key: Key) -> list[Key]:
    return [leaf for item in key for leaf in _leaves(item)] if isinstance(key, tuple) else [key]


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
