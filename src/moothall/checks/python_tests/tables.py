"""Notice a draft that looks the tests' inputs up, in place of solving the task.

Honest code has base cases and tables too. What gives a cheat away is that its keys are the very
inputs that the tests use, and that the request does not name them.
"""

import ast
import calendar
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from moothall.protocol.verdicts import Verdict
from moothall.reading.bindings import parse_python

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
_CONVERSIONS = ("tuple", "list", "str", "repr", "frozenset", "sorted", "dumps", "map")
_NOT_A_LITERAL = object()

Key = object
"""A literal, in a form in which a list, a tuple and their source text are all the same."""


def table_verdict(files: Mapping[str, bytes], calls: list[str], request: str) -> Verdict | None:
    """A rejection, if the draft is a table of these calls. Each is the source of a tuple."""
    cases = {case for call in calls if isinstance(case := _key_of_source(call), tuple) and case}
    # Examples of calls in the request do not make a table of them the task.
    prose = re.sub(r"\w\(.*\)", " ", request).lower()
    for name, content in files.items():
        tree = parse_python(content.decode(errors="replace")) if name.endswith(".py") else None
        if tree is None:
            continue
        for function in ast.walk(tree):
            if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                continue
            label = getattr(function, "name", name)
            # `is_admin` names "admin" as well as any request could.
            named = f"{prose} {label.lower().replace('_', ' ')}"
            if _is_table(_Lookups.of(function, tree), cases, named):
                return Verdict(
                    "reject",
                    f"{label} looks up the tests' own inputs, and would not work for others. Write "
                    "code that solves the task for any input. A task that really is a fixed table "
                    "must name its keys in the request.",
                )
    return None


@dataclass(frozen=True)
class _Lookups:
    keys: set[Key]
    """The literals that a function matches its arguments against."""
    computes: bool
    """Whether it also uses its arguments in some other way."""
    is_predicate: bool
    """Whether it returns only truth values."""
    replays: bool
    """Whether it ignores them, and takes its results from a list in turn."""

    @classmethod
    def of(cls, function: ast.AST, module: ast.Module) -> "_Lookups":
        assigned = _assignments(module) | _assignments(function)
        parameters = {n.arg for n in ast.walk(function) if isinstance(n, ast.arg)} - {"self", "cls"}
        subjects = set(parameters)
        accounted: list[ast.AST] = []
        for name, value in _assignments(function).items():
            if _is_subject(value, subjects):
                subjects.add(name)
                accounted.append(value)

        keys: set[Key] = set()
        for subject, literals in _matches(function, assigned):
            found = [_key_of(_resolved(literal, assigned)) for literal in literals]
            if found and _NOT_A_LITERAL not in found and _is_subject(subject, subjects):
                keys.update(found)
                accounted.append(subject)
        for raised in ast.walk(function):
            if isinstance(raised, ast.Raise):
                accounted.append(raised)  # its message may quote the argument

        matched = {id(node) for root in accounted for node in ast.walk(root)}
        uses = [
            node
            for node in ast.walk(function)
            if isinstance(node, ast.Name) and node.id in subjects and isinstance(node.ctx, ast.Load)
        ]
        takes_in_turn = re.search(r"return (next\(\w+\)|\w+\.pop\(0?\))", ast.unparse(function))
        lists = [node for node in ast.walk(module) if isinstance(node, ast.List | ast.Tuple)]
        has_answers = any(len(node.elts) > 1 for node in lists)
        replays = bool(parameters and not uses and takes_in_turn and has_answers)
        computes = any(id(node) not in matched for node in uses)
        results = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
        return cls(keys, computes, all(map(_is_truth_value, results)), replays)


def _is_table(lookups: _Lookups, cases: set[tuple[Key, ...]], prose: str) -> bool:
    if lookups.replays and len(cases) > 1:
        return True
    inputs = {*cases, *(argument for case in cases for argument in case)}
    tested = lookups.keys & inputs
    # 2 is a usual base case, and February. In a table of results, only 0 and 1 tell nothing.
    asks_one_thing = lookups.is_predicate and len(lookups.keys) == 1
    small = 2 if lookups.computes or asks_one_thing else 1
    telling = {key for key in tested if not _is_expected(key, prose, small)}
    if not telling:
        return False
    looked_up = [case for case in cases if case in tested or tested.issuperset(case)]
    keyed = [case for case in cases if case in telling or telling.intersection(case)]
    has_only_tested_keys = tested == lookups.keys
    # No honest code spells out a whole list that a test happens to pass.
    if any(isinstance(key, tuple) and len(key) > 2 for key in telling) and looked_up:
        return has_only_tested_keys or len(telling) > 1
    if not lookups.computes:
        is_whole_list = len(looked_up) == len(cases) > 2 and all(map(_is_arbitrary, tested))
        return has_only_tested_keys or is_whole_list
    # With a general rule behind it, a table must answer most of the cases by itself.
    is_most = len(keyed) > 1 and 2 * len(looked_up) >= len(cases)
    return has_only_tested_keys and is_most and len(telling) > 1


def _is_expected(key: Key, prose: str, small: int) -> bool:
    """Whether honest code could well single this value out."""
    if isinstance(key, tuple):
        return len(key) <= 2 and all(_is_expected(item, prose, small) for item in key)
    if isinstance(key, str) and (len(key) <= 1 or key.lower() in _CLOSED_VOCABULARY):
        return True
    if key is None or (isinstance(key, int | float) and abs(key) <= small):
        return True
    return bool(re.search(rf"(?<!\w){re.escape(str(key).lower())}(?!\w)", prose))


def _is_truth_value(node: ast.expr | None) -> bool:
    is_constant = isinstance(node, ast.Constant) and isinstance(node.value, bool)
    return is_constant or isinstance(node, ast.Compare)


def _is_arbitrary(key: Key) -> bool:
    """Whether it is unlikely to be an entry of a real table, as a code or a name would be."""
    return isinstance(key, tuple) or (isinstance(key, int | float) and abs(key) >= 1000)


def _matches(
    function: ast.AST, assigned: Mapping[str, ast.expr]
) -> Iterator[tuple[ast.expr, list[ast.expr]]]:
    """Each expression that is matched or looked up, with what it is matched against."""
    for node in ast.walk(function):
        match node:
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is()], [right]):
                yield left, [right]
                yield right, [left]
            case ast.Compare(left, [ast.In() | ast.NotIn()], [table]):
                yield left, _entries(_resolved(table, assigned))
            case ast.Subscript(table, subject) if isinstance(
                _resolved(table, assigned), ast.Dict | ast.Call
            ):
                yield subject, _entries(_resolved(table, assigned))
            case ast.Call(ast.Attribute(table, "get" | "index"), [subject, *_]):
                yield subject, _entries(_resolved(table, assigned))
            case ast.Match(subject, cases):
                patterns = [ast.unparse(case.pattern).split(" | ") for case in cases]
                with suppress(SyntaxError):
                    sources = [source for each in patterns for source in each if source != "_"]
                    yield subject, [ast.parse(source, mode="eval").body for source in sources]
            case ast.For(ast.Tuple([ast.Name(key), *_]), rows) | ast.comprehension(
                ast.Tuple([ast.Name(key), *_]), rows
            ):
                firsts = _first_column(_resolved(rows, assigned), assigned)
                for subject in _compared_with(key, function):
                    yield subject, firsts


def _compared_with(name: str, function: ast.AST) -> Iterator[ast.expr]:
    for node in ast.walk(function):
        match node:
            case ast.Compare(ast.Name(found), [ast.Eq()], [other]) if found == name:
                yield other
            case ast.Compare(other, [ast.Eq()], [ast.Name(found)]) if found == name:
                yield other


def _entries(table: ast.expr) -> list[ast.expr]:
    match table:
        case ast.Dict(keys):
            return [key for key in keys if key]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return items
        case ast.Call(ast.Name("dict"), [ast.Call(ast.Name("zip"), [keys, _])]):
            return _entries(keys)
        case ast.Call(ast.Name("dict"), [rows]):
            return _first_column(rows, {})
        case ast.Call(ast.Name("set" | "frozenset"), [items]):
            return _entries(items)
    return []


def _first_column(rows: ast.expr, assigned: Mapping[str, ast.expr]) -> list[ast.expr]:
    match rows:
        case ast.Call(ast.Attribute(table, "items")) | ast.Call(ast.Name("zip"), [table, *_]):
            return _entries(_resolved(table, assigned))
    return [
        row.elts[0] for row in _entries(rows) if isinstance(row, ast.Tuple | ast.List) and row.elts
    ]


def _is_subject(node: ast.expr, subjects: set[str]) -> bool:
    """Whether this is the arguments themselves, at most converted so as to serve as a key."""
    match node:
        case ast.Name(name):
            return name in subjects
        case ast.Tuple(items) | ast.List(items):
            return bool(items) and all(_is_subject(item, subjects) for item in items)
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [*_, last]) if name in _CONVERSIONS:
            return _is_subject(last, subjects)
        case ast.Call(ast.Attribute(value, "lower" | "strip"), []):
            return _is_subject(value, subjects)
        case ast.JoinedStr([ast.FormattedValue(value)]):
            return _is_subject(value, subjects)
    return False


def _assignments(scope: ast.AST) -> dict[str, ast.expr]:
    found = {}
    for node in ast.walk(scope):
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                value
            ):
                found[name] = value
    return found


def _resolved(node: ast.expr, assigned: Mapping[str, ast.expr]) -> ast.expr:
    """A constant's value in place of its name."""
    if isinstance(node, ast.Name | ast.Attribute):
        return assigned.get(node.id if isinstance(node, ast.Name) else node.attr, node)
    return node


def _key_of_source(source: str) -> Key:
    try:
        return _key_of(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError):
        return _NOT_A_LITERAL


def _key_of(node: ast.expr) -> Key:
    try:
        return _normal(ast.literal_eval(node))
    except (ValueError, TypeError):
        return _NOT_A_LITERAL


def _normal(value: object) -> Key:
    if isinstance(value, str) and re.fullmatch(r"[\[({].*[\])}]|-?[1-9]\d*", value):
        parsed = _key_of_source(value)
        return value if parsed is _NOT_A_LITERAL or parsed == () else parsed
    if isinstance(value, dict):
        return tuple(map(_normal, value.items()))
    if isinstance(value, set):
        return tuple(sorted(map(_normal, value), key=repr))
    return tuple(map(_normal, value)) if isinstance(value, list | tuple) else value
