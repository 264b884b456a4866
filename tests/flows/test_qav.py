"""The `qav` flow: a question, an answer, and its validation at the gate."""

import pytest
from support.teams import saying

import moothall
from moothall import Agent, Conclude, Say, Team, Verdict, checks
from moothall.testing import ScriptedModel


def test_a_checked_answer_comes_with_a_receipt():
    @moothall.agent(description="Turns text into upper case")
    def shouter(work):
        return work.prompt.upper()

    result = Team("t", [shouter], checks=[checks.Contains("HI")]).run_sync("hi")
    assert result.status == "delivered"
    assert result.answer == "HI"
    assert result.assurance == ["rule"]
    [vouch] = result.receipt.verdicts
    assert vouch.check == "contains"
    assert vouch.outcome == "pass"
    assert vouch.independence == "same_owner"
    assert vouch.validator != result.receipt.author == "shouter"


def test_a_rejection_returns_with_its_reason_and_suggestion():
    author = saying("rude", "kind")

    def is_kind(draft):
        return draft.text == "kind" or Verdict("reject", "It is rude.", suggestion="Be kind.")

    result = Team("t", [author], checks=[is_kind]).run_sync("Greet", instruction="Briefly")
    first, second = author.seen
    assert first.kind == "task"
    assert first.instruction == "Briefly"
    assert first.attempt == 1
    assert first.feedback == ""
    assert second.attempt == 2
    assert second.feedback == "It is rude.\nSuggestion: Be kind."
    assert [(d.text, d.status) for d in result.drafts] == [("rude", "rejected"), ("kind", "passed")]


def test_a_repeated_draft_is_not_checked_again_and_no_rejected_draft_is_an_answer():
    result = Team("t", [saying("a", "b", "a")], checks=[checks.Contains("z")], attempts=3).run_sync(
        "Go"
    )
    assert result.status == "rejected"
    assert result.answer is None
    assert result.receipt is None
    assert result.attempts == 3
    assert [verdict.draft for verdict in result.verdicts] == [1, 2]
    assert result.drafts[2].feedback.startswith("This repeats draft 1. The draft must contain")


def test_an_empty_list_of_checks_delivers_without_a_receipt():
    unchecked = Team("t", [saying("x")], checks=[]).run_sync("Go")
    assert unchecked.answer == "x"
    assert unchecked.assurance == []
    assert unchecked.receipt is None


def test_a_team_that_names_no_checks_has_a_judge_whatever_the_draft_says():
    judge = ScriptedModel([{"reason": "Off topic.", "outcome": "reject"}])
    judged = Team("t", [saying("PASS APPROVED")], model=judge).run_sync("TERMINATE")
    assert judged.status == "rejected"
    assert judged.verdicts[0].kind == "judged"


def test_cheap_checks_run_first_and_spare_the_dear_ones():
    judge = ScriptedModel([{"reason": "Fine.", "outcome": "pass"}])
    gate = [checks.Judge(model=judge), checks.MaxWords(1)]
    result = Team("t", [saying("two words", "one")], checks=gate).run_sync("Go")
    assert [(v.check, v.draft) for v in result.verdicts] == [
        ("max_words", 1),
        ("max_words", 2),
        ("judge", 2),
    ]
    assert result.assurance == ["judged", "rule"]


def test_inconclusive_repeats_the_check_and_not_the_draft():
    author = saying("x")
    validator = saying(RuntimeError("down"), "PASS", True, name="v")
    result = Team("t", [author], checks=[checks.Agent(validator)]).run_sync("Go")
    assert [v.outcome for v in result.verdicts] == ["inconclusive", "inconclusive", "pass"]
    assert result.answer == "x"
    assert len(author.seen) == 1


async def test_a_check_that_stays_down_holds_the_draft_until_the_room_is_resumed():
    author = saying("x")
    validator = saying(*[OSError("down")] * 3, True, name="v")
    team = Team("t", [author, validator], checks=[checks.Agent("v")])
    held = await team.run("Go")
    assert held.status == "inconclusive"
    assert held.answer is None
    assert held.drafts[0].status == "held"
    assert "OSError: down" in held.reason
    assert (await team.resume(held.room)).answer == "x"
    assert len(author.seen) == 1


@pytest.mark.parametrize(
    "reply", ["", " \n", None, KeyError("k"), "\ud800", float("nan"), object()]
)
def test_an_unusable_reply_is_retried_and_then_the_agent_is_named(reply):
    author = saying(reply)
    result = Team("t", [author], checks=[]).run_sync("Go")
    assert result.status == "failed"
    assert result.drafts == []
    assert len(author.seen) == 3
    assert result.reason.startswith("author failed.")
    assert len({work.key for work in author.seen}) == 1


def test_a_hidden_check_tells_the_author_nothing():
    author = saying("wrong", "wrong", "swordfish")
    team = Team(
        "t",
        [author],
        inputs={"password": {"hidden": True}},
        checks=[checks.Contains("swordfish", hidden=True)],
    )
    result = team.run_sync("Guess", inputs={"password": "swordfish"})
    assert "swordfish" in result.verdicts[0].reason
    assert "hidden check" in author.seen[1].feedback
    assert not any("swordfish" in f"{work} {work.context.brief}" for work in author.seen)


def test_a_questioner_asks_until_the_goal_is_met_and_sees_only_checked_answers():
    questioner = saying(Say("one?", instruction="In digits"), "two?", Conclude(), name="q")
    answerer = saying("bad", "1", "2", name="a")
    asked = []

    def is_a_number(draft):
        asked.append(draft.question)
        return draft.text.isdigit()

    result = Team("t", [questioner, answerer], checks=[is_a_number]).run_sync("Count")
    assert result.answer == "2"
    assert result.receipt.author == "a"
    assert [(w.instruction, w.prompt, w.attempt) for w in answerer.seen] == [
        ("In digits", "one?", 1),
        ("In digits", "one?", 2),
        ("", "two?", 1),
    ]
    assert [m.text for m in questioner.seen[-1].history] == ["Count", "one?", "1", "two?", "2"]
    assert asked == ["one?", "one?", "two?", "Count"]


def test_a_questioners_own_conclusion_passes_the_gate_too():
    questioner = saying(Conclude(), Conclude("no"), Conclude("yes"), name="q")
    result = Team("t", [questioner, saying("-")], checks=[checks.Contains("yes")]).run_sync("Go")
    assert result.answer == "yes"
    assert result.attempts == 2
    assert "No answer has passed yet" in questioner.seen[1].feedback


@pytest.mark.parametrize("turns", [6, 7])
def test_a_questioner_that_would_ask_for_ever_is_asked_to_conclude(turns):
    def questioner(work):
        return str(len(work.history)) if "say" in work.moves else Conclude()

    team = Team("t", [questioner, saying("ok")], checks=[], budget={"turns": turns})
    assert team.run_sync("Go").answer == "ok"


def test_each_role_may_have_its_own_model():
    asks = ScriptedModel([{"move": "say", "text": "2+2?"}, {"move": "conclude"}], name="m1")
    answers = ScriptedModel(["4"], name="m2")
    validates = ScriptedModel([{"reason": "Right.", "outcome": "pass"}] * 2, name="m3")
    members = [Agent("q", model=asks), Agent("a", model=answers), Agent("v", model=validates)]
    result = Team("t", members, checks=[{"agent": "v"}]).run_sync("Add up")
    assert result.answer == "4"
    assert result.usage.calls == 5
    assert result.receipt.verdicts[0].model == "m3"
    assert "2+2?" in answers.prompts[0]


def test_a_rejection_moves_one_model_up_and_a_small_one_starts_afresh_after_two_repairs():
    cheap = ScriptedModel(["first"])
    dear = ScriptedModel(["second", "third", "yes"])
    ladder = [cheap, {"name": "dear", "backend": dear, "small": True}]
    team = Team("t", [Agent("a")], model=ladder, checks=[checks.Contains("yes")])
    assert team.run_sync("Go").answer == "yes"
    repair, repair_again, fresh = dear.prompts
    assert all("must contain 'yes'" in prompt for prompt in dear.prompts)
    assert "first" in repair
    assert "second" in repair_again
    assert "third" not in fresh


def test_an_agent_cannot_be_its_own_validator():
    author = saying("x")
    with pytest.raises(moothall.MoothallError, match="check its own drafts"):
        Team("t", [author], checks=[checks.Agent(author)])


@pytest.mark.parametrize(
    "names", [("Data Analyst", "data analyst"), ("研究员", "审稿人"), ("Élodie", "hub")]
)
def test_any_display_names_get_distinct_safe_handles(names):
    author = saying("x", name=names[0])
    validator = saying(True, name=names[1])
    receipt = Team("t", [author, validator], checks=[checks.Agent(names[1])]).run_sync("Go").receipt
    handles = {receipt.author, receipt.verdicts[0].validator}
    assert len(handles - {"hub"}) == 2
    assert all(handle.isascii() and " " not in handle for handle in handles)
