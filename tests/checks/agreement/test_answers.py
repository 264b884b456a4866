"""`agreement` on short answers and data."""

import pytest
from support.provider import Answer
from support.teams import saying

from moothall import Completion, MoothallError, Team, checks
from moothall.checks.agreement.answers import ShortAnswers, read_answer
from moothall.testing import ScriptedModel


def run(drafts, solutions, check="agreement", **options):
    model = ScriptedModel(solutions)
    author = saying(*drafts)
    result = Team("t", [author], model=model, checks=[check], **options).run_sync("How many?")
    return result, model, author


def test_two_solutions_that_agree_are_enough_and_neither_sees_the_draft():
    result, model, _ = run(["By SECRET working, 12."], ["The answer is 12.", "Answer: **12**"] * 3)
    assert (result.assurance, result.score, len(model.prompts)) == (["agreed"], 1, 2)
    assert not any("SECRET" in prompt for prompt in model.prompts)


def test_a_dissent_costs_another_solution_and_lowers_the_score():
    result, model, _ = run(["12"], ["13", "12", "12"])
    assert (result.answer, result.score, len(model.prompts)) == ("12", 0.6667, 3)


def test_a_later_draft_meets_the_same_solutions_and_is_not_told_their_answer():
    result, model, author = run(["12", "741"], ["741", "741"])
    assert (result.answer, len(model.prompts)) == ("741", 2)
    assert "741" not in author.seen[1].feedback


def test_solutions_that_settle_on_nothing_are_not_the_authors_fault():
    result, model, author = run(["12"], [str(number) for number in range(20, 30)])
    assert (result.status, len(model.prompts), len(author.seen)) == ("inconclusive", 6, 1)


def test_two_allies_do_not_pass_a_draft_against_as_many_rivals():
    result, *_ = run(["12"], ["12", "13", "13", "12", "14", "15"])
    assert result.answer is None


def test_a_long_draft_without_a_result_is_asked_for_one_before_any_model_is_paid():
    result, model, author = run(["It depends on many things, " * 5], [], attempts=2)
    assert (result.status, model.prompts) == ("rejected", [])
    assert "The answer is" in author.seen[1].feedback


def test_named_models_take_turns_and_the_receipt_names_them():
    models = [ScriptedModel(["12"], name=name) for name in ("one", "two")]
    result, *_ = run(["12"], [], checks.Agreement(model=models))
    assert result.receipt.verdicts[0].model == "one, two"


def test_sampling_stops_at_the_budget():
    result, model, _ = run(["12"], ["13 " * 300] * 6, budget={"tokens": 400})
    assert result.status == "exhausted"
    assert len(model.prompts) < 3


@pytest.mark.parametrize(
    ("theirs", "agrees"),
    [
        ({"city": "OSLO ", "sum": 3.0, "open": True}, True),
        ({"city": "Oslo", "sum": 3, "open": 1}, False),
        ({"city": "Oslo", "sum": 3.01, "open": True}, False),
        ({"city": "Bergen", "sum": 3, "open": True}, False),
    ],
)
def test_data_is_compared_by_value(theirs, agrees):
    draft = Completion("", {"city": "Oslo", "sum": 3, "open": True})
    result, model, _ = run([draft], [theirs] * 2, attempts=1)
    assert (result.status == "delivered") == agrees
    assert "Oslo" not in model.prompts[0]


@pytest.mark.parametrize(
    ("one", "other", "agree"),
    [
        ("$1,200", "So the answer is 1200 dollars.", True),
        ("She sells 305 rolls.", "336 - 31 = 305\nThe answer is 305.", True),
        ("1.5 km", "The answer is 1500 m", True),
        ("the Nile", "It is long.\nAnswer: **Nile**.", True),
        ("The answer is 3.33333333333333.", "The answer is 3.33 hours", True),
        ("The answer is x = 5", "5", True),
        ("3.333", "3.34", False),
        ("0.004", "0.00", False),
        ("a loss of $20", "The answer is a profit of $20.", False),
        ("x = 2, y = 3", "The answer is x = 2, y = 7.", False),
        ("A, C", "The answer is C.", False),
        ("the interval [0, 1]", "The answer is the interval [0, 2]", False),
        ("Yes.", "The answer is no.", False),
        ("-3", "The answer is 3", False),
        ("Apollo 11", "The answer is Gemini 11.", False),
        ("10 May 1943", "The answer is 11 May 1943.", False),
        ("Vitamin A", "The answer is vitamin.", False),
        ("C#", "The answer is C.", False),
        ("The answer is 12 squared", "The answer is 12", False),
        ("The answer is at least 12.", "The answer is 12", False),
        ("The answer is 12 or more.", "The answer is 12", False),
        ("The answer is 4 or 5.", "The answer is 5.", False),
    ],
)
def test_short_answers_are_compared_by_value(one, other, agree):
    answers = [read_answer(text, "What?") for text in (one, other)]
    assert ShortAnswers(None, None).agree(*answers) == agree


def test_an_answer_that_is_followed_by_more_words_is_not_taken_as_final():
    result, *_ = run(["The answer is Paris.\nCorrection: it is Lyon."], ["Paris"] * 2, attempts=1)
    assert result.status == "rejected"


def test_a_reply_that_is_cut_off_is_one_solution_of_no_use(provider):
    provider.will(*[Answer("On and on", finish="length")] * 3, Answer("12"), Answer("12"))
    team = Team("t", [saying("12")], model=provider.model(), checks=["agreement"])
    result = team.run_sync("How many?")
    assert (result.answer, result.score) == ("12", 0.4)


def test_more_must_not_be_needed_than_may_be_written():
    with pytest.raises(MoothallError, match="Raise `samples`"):
        checks.Agreement(7)
