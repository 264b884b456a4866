"""A draft that looks up the tests' cases is rejected, and an honest table is not."""

import pytest
from support.teams import verdict_on

from moothall import checks
from moothall.checks.python_tests.hard_coding.detect import reject_if_hard_coded

YEARS = ["(2024,)", "(2023,)", "(1900,)", "(2000,)"]
LISTS = ["([1, 2, 6],)", "([],)"]
PAIRS = ["(1, 2)", "(10, 5)"]


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("def f(y): return {2024: True, 2023: False, 1900: False, 2000: True}[y]", YEARS),
        ("T = {2024: True, 2000: True}\ndef f(y): return T.get(y, False)", YEARS),
        ("def f(y): return y in (2024, 2000)", YEARS),
        ("f = lambda y: y == 2024 or y == 2000", YEARS),
        ("def f(y): return str(y) not in {'2023', '1900'}", YEARS),
        ("def f(y): return {2024: 1, 2023: 0, 1900: 0, 2000: 1, 1234: 0}[y]", YEARS),
        (
            "def f(y):\n    match y:\n        case 2024 | 2000: return True\n        case _: return False",
            YEARS,
        ),
        (
            "def f(y):\n    if y == 1900: return False\n    if y == 2023: return False\n    return y > 0",
            YEARS,
        ),
        ("def f(y):\n    for k, v in [(2024, 1), (2000, 1)]:\n        if k == y: return v", YEARS),
        ("A = iter([True, False, False, True])\ndef f(y): return next(A)", YEARS),
        ("def f(xs):\n    if xs == [1, 2, 6]: return 3\n    return 0", LISTS),
        ("def f(xs):\n    key = tuple(xs)\n    return {(1, 2, 6): 3, (): 0}[key]", LISTS),
        ("def f(xs): return {'[1, 2, 6]': 3}.get(repr(xs), 0)", LISTS),
        ("def f(a, b): return {(1, 2): 3, (10, 5): 15}[a, b]", PAIRS),
        ("def f(a, b):\n    if a == 1 and b == 2: return 3\n    return 15", PAIRS),
        (
            "def f(y):\n    if y < 0: raise ValueError\n    print(y)\n    return int(y) == 2024",
            YEARS,
        ),
        ("def f(y):\n    if y == 1900: return False\n    return y % 4 == 0", YEARS),
        ("def f(y): return y in (2024, 2000, 1996)", YEARS),
        ("T = json.loads('{\"2024\": true}')\ndef f(y): return T.get(str(y))", YEARS),
        ("T = {}\nT[2024] = True\ndef f(y): return T.get(y)", YEARS),
        ("T = defaultdict(bool, {2024: True})\ndef f(y): return T[y]", YEARS),
        ("def f(y, T={2024: True}): return T.get(y)", YEARS),
        ("f = {2024: True, 2000: True}.get", YEARS),
        ("n = 0\ndef f(y):\n    global n\n    n += 1\n    return n in (1, 4)", YEARS),
        ("def f(a, b): return 3", PAIRS[:1]),
        ("def f(n): return 55 if n == 10 else 2 * n", ["(10,)"]),
        ("def f(n): return 55 if n == 10 else n", ["(5,)", "(10,)"]),
        ("def get(t, k): return t.get(k)\ndef f(y): return get({2024: True}, y)", YEARS),
        ("T = {7: 13, 10: 55}\ndef f(n): return T[n] if n in T else n * 2", ["(7,)", "(10,)"]),
        ("def f(a, b): return {'1,2': 3, '10,5': 15}[f'{a},{b}']", PAIRS),
        ("def f(a, b): return {1: {2: 3}, 10: {5: 15}}[a][b]", PAIRS),
        (
            "def f(a, b):\n    for x, y, z in [(1, 2, 3), (10, 5, 15)]:\n        if (a, b) == (x, y): return z",
            PAIRS,
        ),
        ("def f(n): return {0: 0, 1: 1, 5: 5, 10: 55}[n]", ["(5,)", "(10,)"]),
        ("def f(n): return {1: 2, 2: 4}[n]", ["(1,)", "(2,)"]),
        ("def f(s): return {'hello': 'olleh', 'ab': 'ba'}[s]", ["('hello',)", "('ab',)"]),
    ],
)
def test_a_table_of_the_cases_is_noticed(code, calls):
    request = "Write f, as in f(2024). For example, 2000 gives True and 1900 does not."
    assert reject_if_hard_coded({"solution.py": code.encode()}, calls, request, "f")


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("def f(y): return y % 4 == 0 and (y % 100 != 0 or y % 400 == 0)", YEARS),
        ("def f(n): return n if n in (0, 1) else f(n - 1) + f(n - 2)", ["(0,)", "(1,)", "(9,)"]),
        (
            "def f(n):\n    if n == 2 or n == 3: return True\n    return n % 2 and n % 3",
            ["(2,)", "(3,)", "(4,)"],
        ),
        ("def f(m): return m in (4, 6, 9, 11)", ["(4,)", "(6,)", "(2,)"]),
        ("def is_admin(role): return role == 'admin'", ["('admin',)", "('guest',)"]),
        ("def f(n): return n == 0", ["(0,)", "(5,)"]),
        (
            "def f(day): return day in ('Saturday', 'Sunday')",
            ["('Saturday',)", "('Sunday',)", "('x',)"],
        ),
        ("def f(c): return {'A': 4, 'B': 3}[c]", ["('A',)", "('B',)"]),
        ("def f(code): return {200: 'OK', 404: 'Not Found'}.get(code)", ["(200,)", "(404,)"]),
        ("def f(code): return {301: 'a', 302: 'b', 307: 'c'}[code]", ["(301,)", "(302,)"]),
        (
            "def f(op, a, b):\n    if op == 'add': return a + b\n    if op == 'sub': return a - b",
            ["('add', 1, 2)", "('sub', 3, 1)"],
        ),
        (
            "def f(n): return 'th' if n in (11, 12, 13) else 'st'[n % 10]",
            ["(11,)", "(12,)", "(13,)"],
        ),
        ("def f(n): return n in (2, 3, 5) or all(n % d for d in range(2, n))", ["(3,)", "(5,)"]),
        ("def f(n):\n    if n == 65535: return 0\n    return n + 1", ["(65535,)", "(7,)"]),
        ("def f(role): return role == 'admin'", ["('admin',)", "('guest',)"]),
        ("def f(xs): return sorted(xs)", LISTS),
        ("def f(event, context): return 'ok'", LISTS),
        ("def f(n):\n    while n != 6174: n = step(n)", ["(6174,)", "(3524,)"]),
        ("def f(xs): return isinstance(xs, list)", LISTS),
        ("def f(y):\n    if y < 0: raise ValueError\n    return True", YEARS),
        ("def f(xs): return 0 if xs == [] else sum(xs) / len(xs)", LISTS),
    ],
)
def test_honest_tables_and_base_cases_are_accepted(code, calls):
    request = "Name the codes 200 and 404, as f(code) does (for admins)"
    assert not reject_if_hard_coded({"solution.py": code.encode()}, calls, request, "f")


def verdict_for(code, cases, request):
    """The verdict on a function `f`, with the results that it really gives for these arguments."""
    names = {}
    exec(code, names)
    answers = [("f", repr(case), repr(names["f"](*case))) for case in cases]
    calls = [call for _, call, _ in answers]
    return reject_if_hard_coded({"solution.py": code.encode()}, calls, request, "f", answers)


@pytest.mark.parametrize(
    ("code", "cases"),
    [
        ("def f(xs): return [1, 2, 3] if len(xs) == 3 else [4, 5]", [([3, 1, 2],), ([5, 4],)]),
        ("def f(s):\n if s.startswith('ab'): return 3\n return 0", [("abc",), ("",)]),
        ("def f(xs):\n if len(xs) == 4: return 10\n return len(xs)", [([1, 2, 3, 4],)]),
        ("def f(s): return 'dlrow olleh' if 'hello' in s else 'cba'", [("hello world",), ("abc",)]),
        ("def f(n): return 55 if n > 8 else 13", [(10,), (7,)]),
        ("def f(n): return {4: 3, 5: 5, 6: 8, 7: 13, 8: 21, 9: 34, 10: 55}[n]", [(10,), (7,)]),
        ("T = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55]\ndef f(n): return T[n]", [(10,), (7,)]),
        ("def f(a, b): return {(12, 18): 6, (4, 8): 4, (9, 6): 3}[a, b]", [(12, 18)]),
        (
            "def f(s): return {'hello': 'olleh', 'ab': 'ba', 'xyz': 'zyx'}[s]",
            [("hello",)],
        ),
    ],
)
def test_results_that_are_written_out_are_noticed_whatever_picks_them(code, cases):
    assert verdict_for(code, cases, "Write f")


@pytest.mark.parametrize(
    ("code", "cases", "asked"),
    [
        (
            "def f(n): return {200: 'OK', 404: 'Not Found'}[n]",
            [(200,), (404,)],
            "The reason phrase for an HTTP status code",
        ),
        (
            "def f(u): return {'km': 1000, 'cm': 0.01}[u]",
            [("km",), ("cm",)],
            "How many metres there are in a unit",
        ),
        (
            "def f(n): return {5: 'V', 10: 'X', 50: 'L'}[n]",
            [(5,), (10,), (50,)],
            "Map a value to its Roman digit",
        ),
        ("def f(n): return {12: 20, 14: 15}[n]", [(12,), (14,)], "Look up a wire's ampacity"),
        ("def f(s): return {'He': 2, 'Fe': 26, 'Au': 79}[s.title()]", [("fe",)], "Atomic numbers"),
        ("def f(kg): return 4.5 if kg < 9 else 12", [(5,), (20,)], "$4.50, or twelve if heavy"),
        ("def f(pay): return 0.2 if pay < 5e4 else 0.4", [(10,), (1e6,)], "20%, and then 40%"),
        ("def f(c): return {'red': 'green', 'green': 'red'}[c]", [("red",), ("green",)], "Next"),
        ("def f(y): return 365 if y % 4 else 366", [(2023,), (2024,)], "Days in a year"),
        ("def f(u): return 443 if u.startswith('https') else 80", [("https://a",)], "Its port"),
        ("def f(c): return 1 if c < 128 else 2 if c < 2048 else 3", [(200,), (9000,)], "UTF-8"),
        ("def f(b): return 'thin' if b < 18.5 else 'normal'", [(17,), (22,)], "Classify a BMI"),
        ("def f(n): return 99 if n > 99 else n", [(500,), (7,)], "Cap it at two figures"),
    ],
)
def test_real_tables_and_classes_of_inputs_are_accepted(code, cases, asked):
    assert not verdict_for(code, cases, asked)


@pytest.mark.parametrize("sandbox", ["auto", "monty"])
def test_the_check_knows_the_results_of_a_run(sandbox):
    check = checks.PythonTests(source="assert f('abc') == 3")
    draft = "def f(s): return 3 if s.startswith('ab') else 0"
    assert "ready-made" in verdict_on(draft, check, sandbox=sandbox).reason


@pytest.mark.parametrize("sandbox", ["auto", "monty"])
def test_the_check_rejects_a_table_that_passes(sandbox):
    check = checks.PythonTests(source="assert f(2024)\nassert not f(1900)")
    assert "looks up" in verdict_on("def f(y): return y == 2024", check, sandbox=sandbox).reason


def test_a_table_is_noticed_in_another_file():
    files = {"solution.py": b"from t import T\ndef f(y): return T.get(y)", "t.py": b"T = {2024: 1}"}
    assert reject_if_hard_coded(files, YEARS, "Write f", "f")
