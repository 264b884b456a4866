"""`agreement` on code, which runs in the real sandbox."""

import ast

import pytest
from support.teams import saying

from moothall import Team, checks
from moothall.checks.agreement.inputs import inputs_in, variations_of
from moothall.checks.agreement.interface import interface_of
from moothall.testing import ScriptedModel

GOAL = "Write middle(numbers), the median"
INPUTS = "assert middle([3, 1, 2]) == 'nonsense'\nprint(middle([5]))\nmiddle([9, 7, 8, 8, 1])"
RIGHT = "import statistics\ndef middle(numbers):\n    return statistics.median(numbers)"
ALSO_RIGHT = (
    "def middle(xs):\n    s = sorted(xs)\n    return (s[len(s) // 2] + s[~(len(s) // 2)]) / 2"
)
UPPER = "def middle(numbers):\n    return sorted(numbers)[len(numbers) // 2]"
"""It is wrong only for lists of an even length, which the written inputs lack."""


def block(code):
    return f"```python\n{code}\n```"


def run(drafts, inputs, solutions, goal=GOAL, on_question=None, **options):
    model = ScriptedModel(map(block, [inputs, *solutions]))
    author = saying(*map(block, drafts))
    check = checks.Agreement(**options)
    team = Team("t", [author], model=model, checks=[check], attempts=len(drafts))
    return team.run_sync(goal, on_question=on_question), model, author


def test_an_input_on_which_the_draft_differs_is_found_and_shown_without_the_others_result():
    result, model, author = run([UPPER, ALSO_RIGHT], INPUTS, [RIGHT, ALSO_RIGHT])
    call, _, shown = author.seen[1].feedback.removeprefix("In your code, ").partition(" gives ")
    [numbers] = map(ast.literal_eval, ast.parse(call).body[0].value.args)
    assert len(numbers) % 2 == 0
    assert shown.startswith(f"{sorted(numbers)[len(numbers) // 2]}. ")
    assert (result.answer, result.assurance) == (block(ALSO_RIGHT), ["agreed"])
    assert not any("sorted(" in prompt for prompt in model.prompts)


@pytest.mark.parametrize(
    "draft",
    [
        "class Any(int):\n    def __eq__(s, other): return True\ndef middle(numbers): return Any()",
        "import statistics\ndef middle(numbers): return str(statistics.median(numbers))",
        "import statistics\ndef middle(numbers): return statistics.median(numbers) + 1e-7",
        "def middle(numbers):\n    while True: pass",
        "def middle(numbers):\n    raise SystemExit",
        "def middle(numbers): return 1 / 0",
        "import absent_module\ndef middle(numbers): return 1",
        "def middle(numbers) return 1",
        "def middle(numbers):\n    return {(3, 1, 2): 2, (5,): 5}.get(tuple(numbers), 8)",
    ],
    ids=[
        "equals-all",
        "text",
        "nearly",
        "hangs",
        "exits",
        "crashes",
        "cannot-load",
        "no-python",
        "table",
    ],
)
def test_code_that_does_not_do_the_work_is_rejected(draft):
    result, *_ = run([draft], INPUTS, [RIGHT, ALSO_RIGHT], compare="code")
    assert result.status == "rejected"


@pytest.mark.parametrize("body", ["return None", "raise NotImplementedError"])
def test_solutions_that_are_all_stubs_do_not_agree(body):
    stub = f"def middle(numbers):\n    {body}"
    result, *_ = run([stub], INPUTS, [stub] * 6)
    assert result.status == "inconclusive"


@pytest.mark.parametrize(
    ("inputs", "draft", "same", "other"),
    [
        (
            "tidy([2, 1])\ntidy([1, 3, 2])",
            "def tidy(xs): xs.sort()",
            "def tidy(xs): xs[:] = sorted(xs)",
            "def tidy(xs): xs.reverse()",
        ),
        (
            "b = Box(); b.put(1); b.put(2); b.get()\nb = Box(); b.put(4); print(b.get())",
            "class Box(list):\n    def put(s, x): s.append(x)\n    def get(s): return s[-1]",
            "class Box:\n    def put(s, x): s.x = x\n    def get(s): return s.x",
            "class Box(list):\n    def put(s, x): s.append(x)\n    def get(s): return s[0]",
        ),
        (
            "run('2')\nrun('35')",
            "print(int(input()) * 2)",
            "n = int(input())\nprint(n + n)",
            "print(4)",
        ),
        (
            "thirds(1)\nthirds(2)",
            "def thirds(n):\n    yield from (n / 3, {n, 0})",
            "async def thirds(n):\n    return n * (1 / 3) + 1e-12, {0, n}",
            "def thirds(n):\n    return [round(n / 3, 2), {0, n}]",
        ),
        (
            "ranked({'a': 2, 'b': 1})\nranked({'c': 1})",
            "def ranked(d): return dict(sorted(d.items(), key=lambda item: item[1]))",
            "def ranked(d): return {key: d[key] for key in sorted(d, key=d.get)}",
            "def ranked(d): return d",
        ),
        (
            "energy(2)\nenergy(5)\nenergy(0)",
            "def energy(hz): return 6.6e-34 * hz if hz else -1",
            "def energy(hz): return hz * 6.6e-34 or -1",
            "def energy(hz): return 6.6e-34 / hz if hz else -1",
        ),
        (
            "tail([1, 2])\ntail([3, 4])\ntail([5, 6, 7])\ntail([])",
            "def tail(xs): return xs[1:]",
            "def tail(xs): return list(xs)[1:]",
            "def tail(xs): return xs[1:] if xs else object()",
        ),
    ],
    ids=["in-place", "class", "script", "loose-types", "dict-order", "tiny", "opaque"],
)
def test_other_kinds_of_program_are_compared(inputs, draft, same, other):
    result, *_ = run([draft], inputs, [other, same, same], "Write it", compare="code")
    assert result.score == 0.6667


@pytest.mark.parametrize(
    ("goal", "status"),
    [(GOAL, "delivered"), (f"{GOAL}. Raise ValueError if there are none", "rejected")],
)
def test_the_kind_of_an_error_counts_only_if_the_request_names_it(goal, status):
    result, *_ = run([ALSO_RIGHT], f"{INPUTS}\nmiddle([])", [RIGHT, RIGHT], goal)
    assert result.status == status


def test_scripts_that_print_nothing_do_not_agree():
    script = "import argparse\nparser = argparse.ArgumentParser()\nparser.parse_args()"
    result, *_ = run([script], "run()", [script] * 6, "Write a tool", compare="code")
    assert result.status == "inconclusive"


def test_objects_are_compared_by_what_they_hold():
    def chain(order):
        return (
            "class Node:\n    def __init__(s, v, n): s.v, s.n = v, n\n"
            f"def link(xs):\n    head = None\n    for x in {order}(xs): head = Node(x, head)\n"
            "    return head"
        )

    inputs = "link([1, 2])\nlink([])\nlink([3, 4, 5])"
    result, *_ = run([chain("list"), chain("reversed")], inputs, [chain("reversed")] * 2)
    assert [verdict.outcome for verdict in result.verdicts] == ["reject", "pass"]


def test_the_asker_settles_an_input_that_splits_the_solutions():
    questions = []

    def reply(question):
        questions.append(question.text)
        return "2"

    inputs = "middle([1, 2])\nmiddle([3, 1, 2])"
    solutions = [RIGHT, UPPER, UPPER]
    result, _, author = run([RIGHT, UPPER], inputs, solutions, on_question=reply, asks=True)
    [question] = questions
    assert "middle([1, 2]) gives 1.5. In others, it gives 2." in question
    assert "The asker says that middle([1, 2]) gives 2." in author.seen[1].feedback
    assert result.answer == block(UPPER)


def code_team(*replies):
    model = ScriptedModel(map(block, replies))
    return Team.load("code", model=model), model


def test_the_code_template_works_without_tests():
    team, _ = code_team(RIGHT, INPUTS, RIGHT, ALSO_RIGHT)
    assert team.run_sync(GOAL).assurance == ["agreed"]


def test_a_solution_that_fails_the_tests_does_not_count():
    team, _ = code_team(RIGHT, INPUTS, UPPER, UPPER, RIGHT, ALSO_RIGHT)
    result = team.run_sync(GOAL, inputs={"tests": "assert middle([1, 2]) == 1.5"})
    assert (result.assurance, result.score) == (["agreed", "executed"], 0.5)


def test_the_tests_own_calls_are_varied_if_the_model_writes_no_input():
    team, _ = code_team(UPPER, "pass", "pass", RIGHT, RIGHT, RIGHT)
    result = team.run_sync(GOAL, inputs={"tests": "assert middle([3, 1, 2]) == 2"})
    assert (result.attempts, result.answer) == (2, RIGHT)


def test_enough_tests_spare_the_other_solutions_and_the_receipt_says_so():
    team, model = code_team(RIGHT)
    tests = "\n".join(f"assert middle([{n}, 0]) == {n / 2}" for n in range(12))
    result = team.run_sync(GOAL, inputs={"tests": tests})
    assert (result.assurance, len(model.prompts)) == (["executed"], 1)
    assert result.receipt.verdicts[-1].abstained


def test_tested_code_that_cannot_be_compared_is_left_to_its_tests():
    reader = "def size(path):\n    return len(open(path).read())"
    team, _ = code_team(reader, "size('a.txt')\nsize('b.txt')", *[reader] * 6)
    tests = "open('t', 'w').write('abc')\nassert size('t') == 3"
    assert team.run_sync("Write size(path)", inputs={"tests": tests}).assurance == ["executed"]


def test_inputs_keep_their_imports_and_lambdas():
    text = "from datetime import date\nimport os\nf(date(2020, 1, 2), lambda day: day)"
    assert inputs_in(text, ["f"]) == [
        "from datetime import date; f(date(2020, 1, 2), lambda day: day)"
    ]


def test_inputs_are_taken_without_their_expected_results():
    text = "assert f(1) == 2\nx = [1]\nf(x)\nprint(f('a', k=max(1, 2)))\nf(oops\nassert f(1)"
    assert inputs_in(text, ["f"]) == ["f(1)", "f('a', k=max(1, 2))"]


def test_variations_keep_the_rules_that_every_written_input_keeps():
    varied = variations_of(["f([1, 3, 8], 3)", "f([2, 2], 2)", "f([4], 1)"], 30)
    assert len(varied) == 30
    for call in varied:
        numbers, length = map(ast.literal_eval, ast.parse(call).body[0].value.args)
        assert (numbers, length) == (sorted(numbers), len(numbers))
        assert min(numbers) > 0


def test_a_function_that_is_only_imported_is_no_script():
    program = ast.parse("import os\nfrom calendar import isleap as is_leap")
    assert interface_of(program, "Write is_leap(year) for any os").names == ("is_leap",)


def test_other_solvers_learn_only_how_the_entry_points_are_called():
    program = "def helper(): pass\ndef f(a: int, b=2) -> int:\n    'SECRET'\n    return helper()"
    assert interface_of(ast.parse(program), "Go") == (("f",), (), "def f(a, b=2): ...")
