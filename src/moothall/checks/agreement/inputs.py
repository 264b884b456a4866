"""Find inputs to call programs with: in tests, in what a model wrote, and by varying those.

An input is a line of Python that ends in an expression. Whatever result stood beside it is dropped,
since a model's expected output is no more likely to be right than its code.
"""

import ast
import builtins
import random
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, permutations
from typing import Any

from moothall.parsing.code.bindings import bound_names, free_names, parse_python

MAX_LENGTH = 300
_TRIES_PER_VARIATION = 30

_Import = ast.Import | ast.ImportFrom
Arguments = tuple[Any, ...]


def inputs_in(text: str, names: Collection[str], classes: Collection[str] = ()) -> list[str]:
    """Return the text's uses of these names, each with the imports that it needs to run alone.

    Merely making an object of one of the `classes` is no use of it.
    """
    lines = list(filter(None, (parse_python(line.strip()) for line in text.splitlines())))
    whole = parse_python(text) or ast.Module([], [])
    uses = [*_calls(whole, names), *(use for line in lines for use in _uses(line, names))]
    imports = [line for line in lines if line.body and isinstance(line.body[0], _Import)]
    inputs = []
    for use in dict.fromkeys(uses):
        tree = ast.parse(use)
        needed = free_names(tree) - {*names, *vars(builtins)}
        providers = [line for line in imports if bound_names(line) & needed]
        is_runnable = needed <= {name for line in providers for name in bound_names(line)}
        if is_runnable and _called_name(tree) not in classes:
            inputs.append("; ".join([*map(ast.unparse, providers), use]))
    return [each for each in inputs if len(each) <= MAX_LENGTH]


def variations_of(inputs: Sequence[str], count: int) -> list[str]:
    """Return up to `count` further calls, whose arguments have all traits that the given share.

    So if every list came sorted and with its length, so does each variation's. Right solutions may
    differ on an input that breaks such an unspoken rule.
    """
    known: dict[str, list[Arguments]] = {}
    for name, arguments in filter(None, map(_as_literal_call, inputs)):
        known.setdefault(name, []).append(arguments)
    traits = {name: set.intersection(*map(_traits, calls)) for name, calls in known.items()}
    chance = random.Random(0)
    new: dict[str, None] = {}
    for _ in range(count * _TRIES_PER_VARIATION if known else 0):
        name = chance.choice(list(known))
        arguments = _vary_arguments(chance.choice(known[name]), chance)
        call = f"{name}({', '.join(map(repr, arguments))})"
        if traits[name] <= _traits(arguments) and call not in inputs and len(call) <= MAX_LENGTH:
            known[name].append(arguments)
            new[call] = None
        if len(new) == count:
            break
    return sorted(new, key=len)


def _uses(line: ast.Module, names: Collection[str]) -> Iterator[str]:
    """Yield a line that builds an object and then asks it something, or else the line's calls."""
    *setup, last = line.body or [ast.Pass()]
    asked = _asked_for(last)
    if setup and asked and any(_calls(ast.Module(setup, []), names)):
        yield "; ".join(map(ast.unparse, [*setup, asked]))
    elif isinstance(asked, ast.Call) and isinstance(asked.func, ast.Attribute):
        yield from (ast.unparse(asked) for _ in _calls(asked.func, names))
    else:
        yield from _calls(line, names)


def _asked_for(node: ast.AST) -> ast.expr | None:
    """Return the expression that a statement prints, asserts or compares."""
    match node:
        case ast.Expr(inner) | ast.Assert(inner) | ast.Compare(inner):
            return _asked_for(inner)
        case ast.Call(ast.Name("print"), [inner]):
            return _asked_for(inner)
    return node if isinstance(node, ast.expr) else None


def _calls(tree: ast.AST, names: Collection[str]) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names:
            yield ast.unparse(node)


def _called_name(source: ast.Module) -> str | None:
    match source.body:
        case [ast.Expr(ast.Call(ast.Name(name)))]:
            return name
    return None


def _as_literal_call(source: str) -> tuple[str, Arguments] | None:
    match ast.parse(source).body:
        case [ast.Expr(ast.Call(ast.Name(name), [_, *_] as arguments, []))]:
            with suppress(ValueError, TypeError):
                return name, tuple(map(ast.literal_eval, arguments))
    return None


def _vary_arguments(arguments: Arguments, chance: random.Random) -> Arguments:
    """Vary one argument. A number that was its length follows it."""
    place = chance.randrange(len(arguments))
    old = arguments[place]
    new = _vary(old, chance)
    follows = isinstance(old, list | tuple | str) and chance.random() < 0.5
    return tuple(
        new if index == place else len(new) if follows and each == len(old) else each
        for index, each in enumerate(arguments)
    )


def _vary(value: Any, chance: random.Random) -> Any:
    match value:
        case bool():
            return not value
        case int() | float():
            return chance.choice([value + 1, value - 1, value * 2, value // 2, value + 7])
        case str() if len(value) > 1:
            return "".join(_vary_items(list(value), chance))
        case list() | tuple():
            return type(value)(_vary_items(list(value), chance))
        case dict() if value:
            key = chance.choice(list(value))
            return {**value, key: _vary(value[key], chance)}
    return value


def _vary_items(items: list[Any], chance: random.Random) -> list[Any]:
    """Drop, repeat, move or change one item."""
    if items:
        item = items.pop(chance.randrange(len(items)))
        for each in chance.choice([[], [item, item], [item], [_vary(item, chance)]]):
            items.insert(chance.randint(0, len(items)), each)
    return items


def _traits(arguments: Arguments) -> set[object]:
    """Return what holds for each argument, and how their sizes relate."""
    traits: set[object] = {
        (place, trait) for place, each in enumerate(arguments) for trait in _traits_of(each)
    }
    for (one, first), (other, second) in permutations(enumerate(map(_size, arguments)), 2):
        if first is not None and second is not None:
            traits |= {(one, "at most", other)} if first <= second else set()
            traits |= {(one, "under", other)} if first < second else set()
    return traits


def _traits_of(value: Any) -> set[object]:
    """Return the rules that a request might have for this value, and that it keeps."""
    if isinstance(value, int | float):
        return {
            trait
            for trait, holds in (("not negative", value >= 0), ("positive", value > 0))
            if holds
        }
    if not isinstance(value, list | tuple | str):
        return set()
    items = list(value)
    numbers = [each for each in items if isinstance(each, int | float)]
    lengths = {len(each) for each in items if isinstance(each, list | tuple)}
    found = {
        "filled": bool(items),
        "sorted": numbers == sorted(numbers),
        "not negative": all(each >= 0 for each in numbers),
        "positive": all(each > 0 for each in numbers),
        "distinct": all(one != other for one, other in combinations(numbers, 2)),
        "even rows": len(lengths) <= 1,
        "square": lengths <= {len(items)},
    }
    return {trait for trait, holds in found.items() if holds}


def _size(value: Any) -> float | None:
    if isinstance(value, list | tuple | str):
        return len(value)
    return value if isinstance(value, int | float) else None
