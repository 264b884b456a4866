"""Seeded mutations of good input. `FUZZ=50 pytest tests/fuzz` tries fifty times as many."""

import os
from copy import deepcopy

EFFORT = int(os.environ.get("FUZZ", "1"))
_ODD = [
    *(None, True, 0, 1, -1, 0.5, 2**31, 2**63, 10**30, 1e308, float("nan"), float("inf")),
    *("", " ", "a", "hub", "done", "\0", "\ud800", "é😀", "../..", "{x}", "[", "a:b", "x" * 5000),
    *([], [None], [[]], ["a", "a"], {}, {"": ""}, {"a": {}}),
]
_NOISE = [
    '"',
    "'",
    "\\",
    "{",
    "}",
    "[",
    ":",
    ",",
    "\n",
    "\t",
    "\0",
    "&a ",
    "*a",
    "!!set ",
    "? ",
    "é",
]


def with_odd_value(value, chance):
    """Somewhere in it a value is replaced, dropped, renamed or doubled."""
    value = deepcopy(value)
    places = list(_places(value))
    holder, key = chance.choice(places)
    match chance.choices(["odd", "swap", "drop", "twin"], [6, 2, 1, 1])[0]:
        case "odd":
            holder[key] = deepcopy(chance.choice(_ODD))
        case "swap":
            other, name = chance.choice(places)
            holder[key] = deepcopy(other[name])
        case "drop":
            del holder[key]
        case "twin" if isinstance(holder, list):
            holder.append(holder[key])
        case "twin":
            holder[chance.choice([odd for odd in _ODD if isinstance(odd, str)])] = holder.pop(key)
    return value


def with_noise(text, chance):
    start = chance.randrange(len(text))
    end = chance.choice([start, start + 1, start + chance.randrange(40), len(text)])
    return text[:start] + chance.choice([*_NOISE, "", text[start:end] * 2]) + text[end:]


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])
