"""Which answers each scorer passes."""

import json

import pytest
from support.teams import doing, saying

from moothall import Case, Draft, Team, evaluate
from moothall.evals.scoring.matching import find_contradiction


@pytest.mark.parametrize(
    ("scorer", "expected", "right", "wrong"),
    [
        ("exact", "New  York", [" new york. ", '"New York"'], ["New York City", "In New York"]),
        ("exact", 1200, ["1,200", "$1200.00"], ["12", "-1200", "1200 or 1300"]),
        ("exact", "007", ["007"], ["7"]),
        ("exact", "3, 4", ["3,4"], ["3.4", "34"]),
        ("exact", "100, 200", ["100,200"], ["100"]),
        ("exact", 0.5, [".5", "5e-1", '"0.50."', "**0.5** [a.md#1]"], ["0.5%", "5"]),
        ("exact", "102", [], ["10²"]),
        (
            "numeric",
            18,
            ["#### Step 2: sum\nShe makes $18.", r"\boxed{\$18} for 9", "18 m [1]."],
            [],
        ),
        ("numeric", 70000, [r"\boxed{70{,}000}", r"70,\!000", "70 000"], ["70"]),
        ("exact", "0", ["0.0"], ["no"]),
        ("exact", ["a, b", "c"], ["A,B", "c"], ["b, a"]),
        ("exact", {"n": 1}, [{"n": 1}], [{"n": 2}]),
        (
            "numeric",
            "1,200",
            ["3 times 400 is $1,200.", "#### 1200\nin 3 days"],
            ["1200 - 1", "none"],
        ),
        ("numeric", -0.5, ["It is -1/2", "−0.50"], ["0.5", "1-0.5"]),
        ("numeric", 3e6, ["about 3 million"], ["3"]),
        ("numeric=0.01", 100, ["100.9"], ["102"]),
        ("f1", "The Red Fort", ["red fort, Delhi [a.md#1]"], ["a fort in the north", "Agra"]),
        ("f1=1", "東京", ["東京。"], ["東京都"]),
        ("exact", "$5", ["5 dollars", "$5.00"], ["€5", "$5m", "-$5"]),
        ("exact", "5 mW", ["5mW"], ["5 MW"]),
        ("exact", "1,200", ["1200"], ["1, 200", "1.200"]),
        ("exact", "x [1, 2]", ["x [1, 2]"], ["x [3]", "x"]),
        ("exact", {"n": 1}, [{"n": 1.0}], [{"n": True}]),
        ("numeric", -5, ["答案是-5", "It is –5."], ["答案是5", "It is not -5", "-4 or -5"]),
        ("numeric", 10_000_000, ["1 crore", "1e7"], ["10,000,005"]),
        ("numeric", "1.5 km", ["1,500 m", "1.5"], ["1.5 m", "1.5 kg"]),
        ("numeric", 0.5, ["50%"], ["0.5%"]),
        ("numeric", 50, ["50%"], ["0.5"]),
        ("numeric", "50%", ["0.5", "50"], ["0.5%"]),
        ("f1", "New York", ["New York City"], ["not New York", "New York or Boston"]),
        ("f1", "University of Texas", ["Texas University"], ["University of Ohio"]),
        ("f1", "4 July 1776", ["July 4th, 1776", "July 1776"], ["5 July 1776", "4 July 1777"]),
        ("f1", "-3.5 degrees", ["−3.5 degrees"], ["3.5 degrees", "-35 degrees"]),
        ("f1", "Jones beat Smith", ["Jones beat Bob Smith"], ["Smith beat Jones"]),
        ("f1", "Jones and Smith", ["Smith and Jones"], ["Jones and Roe"]),
        ("f1", "Virginia", ["Virginia, USA"], ["West Virginia"]),
        ("f1", "1990", ["in 1990"], ["before 1990"]),
        ("f1", "World War I", ["world war i"], ["World War II"]),
        ("f1", "vitamin A", ["Vitamin A."], ["vitamin B"]),
        (
            "f1",
            "Prices rose in France during the first two years of the war",
            ["Prices climbed in France during the first two years of the war"],
            [
                "Prices fell in France during the first two years of the war",
                "Prices rose in Spain during the first two years of the war",
            ],
        ),
        ("exact", "Paris", ["Paris [a.md#1]"], ["Paris [or London]"]),
        (
            "f1",
            "Paris",
            ["Paris, France", "Paris (France)."],
            ["Paris, London", "paris, london", "Lyon, Paris", "Paris (London)", "Paris. London."],
        ),
        ("f1", "France", ["France."], ["France, Germany", "France - Spain"]),
        ("f1", "cat", ["a cat"], ["cat, dog", "cat and dog"]),
        ("f1", "John Smith", ["Smith, John", "John Smith, actor"], ["John Smith, John Doe"]),
        ("f1", "Red Fort", ["Red Fort, India"], ["Red Fort, Agra Fort", "Red Fort, Taj Mahal"]),
        ("f1", "July 4", ["July 4, 1776"], ["July 4, July 5", "July 4, 5"]),
        ("f1", "yes", ["Yes."], ["yes no"]),
        ("f1", "no", ["No."], ["yes, no"]),
        (lambda draft, case: len(draft.text) / len(case.expected), "four", ["ab"], ["a"]),
    ],
)
async def test_a_scorer_passes_the_right_answers_and_no_others(scorer, expected, right, wrong):
    case = Case(goal="Go", expected=expected, score=scorer)
    [scorer] = case.score
    assert scorer.validate_case(case) is None
    for answers, outcome in ((right, "pass"), (wrong, "reject")):
        for answer in answers:
            is_text = isinstance(answer, str)
            draft = Draft(answer) if is_text else Draft(json.dumps(answer), answer)
            assert (await scorer.score(draft, case, None)).outcome == outcome, answer


def test_an_eval_scores_the_data_that_a_team_delivers():
    team = Team("t", [doing(lambda work: work.data, "a")], checks=[])
    cases = [{"goal": "Go", "data": {"n": n}, "expected": {"n": 1}} for n in (1.0, True)]
    assert [trial.grade for trial in evaluate(team, cases).trials] == ["right", "wrong"]


def test_a_scorers_option_is_not_given_the_case():
    def close(draft, tolerance=0.5):
        return abs(float(draft.text) - 3) < tolerance

    assert evaluate(Team("t", [saying("3.2")], checks=[]), [{"goal": "Go"}], score=close).right == 1


@pytest.mark.parametrize(
    ("answer", "wanted", "is_refused"),
    [
        ("Rome, Paris, London", "Paris", True),
        ("Paris, France", "Paris", False),
        ("Paris and London", "Paris", True),
        ("March 5, 2020", "March 5", False),
        ("Reed, Ann", "Ann Reed", False),
        ("Ann and Bob", "Bob, Ann", False),
    ],
)
def test_further_names_make_an_answer_a_list_of_guesses(answer, wanted, is_refused):
    assert bool(find_contradiction(answer, wanted, "")) is is_refused
