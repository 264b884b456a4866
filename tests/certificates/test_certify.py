"""Certifying a team, and what keeps a second try from passing for a fresh test."""

from pathlib import Path

import pytest
from support.commands import moothall, moothall_json, write
from support.teams import saying

from moothall import Agent, Case, MoothallError, Team, certify

AIM = ("--max-wrong", "0.3")
"""It takes nine deliveries with none wrong."""


def test_later_results_use_the_threshold_and_carry_a_certificate_that_verifies(team_file, cases):
    done = moothall("certify", team_file, cases(easy=12, hard_doubt=6), *AIM)
    assert done.returncode == 0
    assert "at most 30% of deliveries are wrong, with 95% confidence" in done.stdout
    assert "It delivers 67% of such cases" in done.stdout
    assert "100% of cases delivered" in done.stdout

    assert moothall_json("run", team_file, "in doubt")["status"] == "rejected"
    assert "certified: at most 30%" in moothall("run", team_file, "new", "--out", "out").stderr
    certificate = moothall_json("verify", "out/receipt.json")["receipt"]["certificate"]
    assert (certificate["wrong_at_most"], certificate["cases"]) == (0.3, 18)
    receipt = Path("out/receipt.json")
    write(receipt, receipt.read_text().replace('"wrong_at_most": 0.3', '"wrong_at_most": 0.1'))
    assert not moothall_json("verify", receipt)["intact"]


def test_a_failure_says_why_and_how_many_cases_it_would_take(team_file, cases):
    done = moothall("certify", team_file, cases(easy=10, hard=1), *AIM)
    assert done.returncode == 1
    assert "Of 11 answers, 1 were wrong" in done.stdout
    assert "it takes about" in done.stdout
    assert moothall_json("run", team_file, "new")["certificate"] is None


def test_repeats_count_once_and_too_few_cases_are_not_run(team_file):
    write("cases.csv", "goal,expected\n" + "Easy one,yes\neasy  ONE,yes\n" * 40)
    report = moothall_json("certify", team_file, "cases.csv", "--max-wrong", "0.05")
    assert (report["certified"], report["cases"], report["cases_needed"]) == (False, 1, 59)
    assert moothall_json("rooms") == []


@pytest.mark.parametrize("tuned", ["agents.py", "word.txt", "name"])
def test_cases_cannot_test_a_team_that_was_tuned_after_them(team_file, cases, tuned):
    write("word.txt", "maybe")
    assert not moothall_json("certify", team_file, cases(easy=10), *AIM)["certified"]
    if tuned == "agents.py":
        write(tuned, Path(tuned).read_text().replace(".read_text()", ".name and 'yes'"))
    else:
        write("word.txt", "yes")
    if tuned == "name":
        write(team_file, team_file.read_text().replace("oracle", "sibyl"))
    again = moothall_json("certify", team_file, "cases.jsonl", *AIM)
    assert (again["certified"], again["spent"]) == (False, 10)
    assert moothall_json("certify", team_file, cases(easy=10, fresh=9), *AIM)["cases"] == 9


def test_the_cases_that_went_wrong_cannot_be_left_out_of_a_second_attempt(team_file, cases):
    team = Team.load(team_file)
    assert not certify(team, cases(easy=12, hard=3), max_wrong=0.3).certified
    again = certify(team, cases(easy=13), max_wrong=0.3)
    assert (again.certified, again.cases, again.attempt) == (False, 16, 2)


def test_the_same_test_again_runs_nothing_and_changes_nothing(cases):
    author = saying("yes")
    team = Team("t", [author], checks=[lambda draft: True])
    first, second = (certify(team, cases(easy=9), max_wrong=0.3) for _ in range(2))
    assert first.certificate is not None
    assert (second.certificate, len(author.seen)) == (first.certificate, 9)
    assert team.run_sync("new").certificate == first.certificate


def test_a_wrong_scorer_can_be_mended_at_the_price_of_an_attempt():
    team = Team("t", [saying("It is 4.")], checks=[lambda draft: True])
    sums = [Case(goal=f"sum {n}", expected="4") for n in range(11)]
    assert not certify(team, sums, max_wrong=0.3).certified
    again = certify(team, sums, max_wrong=0.3, score="numeric")
    assert (again.certified, again.attempt, again.certificate.confidence) == (True, 2, 0.925)


def test_after_an_upgrade_all_of_the_same_cases_are_run_again(team_file, cases, monkeypatch):
    team = Team.load(team_file)
    assert certify(team, cases(easy=14, hard=1), max_wrong=0.3).certified
    monkeypatch.syspath_prepend(write("site/new-1.0.dist-info/RECORD", "").parents[1].absolute())
    assert team.run_sync("new").certificate is None
    with pytest.raises(MoothallError, match="1 cases of this team's earlier test are missing"):
        certify(team, cases(easy=14), max_wrong=0.3)
    again = certify(team, cases(easy=14, hard=1), max_wrong=0.3)
    assert (again.certified, again.attempt) == (True, 1)


def test_further_cases_that_go_badly_withdraw_the_earlier_certificate(team_file, cases):
    team = Team.load(team_file)
    assert certify(team, cases(easy=9), max_wrong=0.3).certified
    assert not certify(team, cases(hard=9), max_wrong=0.3).certified
    assert team.run_sync("new").certificate is None


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"checks": []}, "Add a check"),
        ({"flow": "autonomous", "recruits": 1}, "recruits: 0"),
        ({"members": [Agent("a", memory=True)]}, "memory"),
    ],
)
def test_a_team_that_could_change_unnoticed_is_refused(cases, options, remedy):
    team = Team("t", **{"members": [saying("yes")], **options})
    with pytest.raises(MoothallError, match=remedy):
        certify(team, cases(easy=9), max_wrong=0.3)


def test_a_case_without_a_label_is_refused(team_file):
    with pytest.raises(MoothallError, match="Give it a label"):
        certify(Team.load(team_file), [Case(goal="Go")], max_wrong=0.3)


@pytest.mark.parametrize("share", ["5", "0", "-1", "nan"])
def test_a_bound_that_is_no_share_is_refused(team_file, cases, share):
    done = moothall("certify", team_file, cases(easy=1), "--max-wrong", share)
    assert done.returncode == 2
    assert "max_wrong" in done.stderr


def team_that_says(word):
    return Team("t", [lambda work: word], checks=[{"max_words": 1}])


def test_metadata_makes_no_case_a_new_one():
    copies = [Case(goal="Same", expected="yes", metadata={"row": row}) for row in range(9)]
    assert certify(team_that_says("yes"), copies, max_wrong=0.3).cases == 1

    def batch(number):
        return [Case(goal=f"Q{n}", expected="yes", metadata={"batch": number}) for n in range(9)]

    assert not certify(team_that_says("no"), batch(1), max_wrong=0.3).certified
    assert certify(team_that_says("yes"), batch(2), max_wrong=0.3).spent == 9


def test_a_mended_scorer_of_the_same_name_grades_the_cases_again():
    team = team_that_says("no")
    given = [Case(goal=f"Q{number}") for number in range(9)]
    assert certify(team, given, max_wrong=0.3, score=lambda draft, case: True).certified
    mended = certify(team, given, max_wrong=0.3, score=lambda draft, case: draft.text == "yes")
    assert not mended.certified
    assert team.run_sync("new").certificate is None
