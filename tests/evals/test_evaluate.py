import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.commands import finish, moothall, moothall_json, write
from support.governance import stored_bytes
from support.provider import Answer
from support.teams import ask, doing, saying

from moothall import Agent, Case, MoothallError, Team, Verdict, checks, evaluate, tools
from moothall.protocol import requests
from moothall.testing import ScriptedModel, Use

CASES = [
    {"id": "good", "goal": "paris", "expected": "Paris"},
    {"id": "bad", "goal": "lyon", "expected": "Paris"},
    {"id": "shy", "goal": "no idea", "expected": "Paris"},
]


def echoing():
    return Team("echo", [doing(lambda work: work.prompt, "a")], checks=[checks.MaxWords(1)])


def numbered(count, **more):
    return [{"goal": f"Question {n}", "expected": "yes", **more} for n in range(count)]


def served(provider, instructions="Be brief.", **options):
    model = provider.model(price={"input": 1000, "output": 1000})
    agent = Agent("a", instructions=instructions)
    return Team("t", [agent], model=model, **{"checks": [checks.Contains("y")], **options})


@pytest.fixture
def files(provider):
    model = json.dumps(provider.model())
    write("team.yaml", f"model: {model}\nagents: {{a: Answers}}\nchecks: [contains: y]\n")
    write("cases.jsonl", "\n".join(map(json.dumps, numbered(4))))
    return "team.yaml", "cases.jsonl"


def test_answers_are_right_wrong_or_withheld():
    report = evaluate(echoing(), CASES)
    assert [(t.id, t.grade) for t in report.trials] == [
        ("good", "right"),
        ("bad", "wrong"),
        ("shy", "withheld"),
    ]
    assert (report.cases, report.right, report.wrong, report.withheld) == (3, 1, 1, 1)
    assert dict(report.shares["right"]) == {"value": 0.3333, "low": 0.0615, "high": 0.7923}
    report.require(min_right=0.3, max_wrong=0.4)
    with pytest.raises(AssertionError, match=r"(?s)33.3% are right.*bad: wrong.*shy: withheld"):
        report.require(min_right=0.5)


def test_what_nothing_has_scored_is_neither_right_nor_safe():
    def broken(draft, case):
        raise KeyError("oops")

    report = evaluate(echoing(), [{"goal": "a"}, {"goal": "b", "score": broken}])
    assert (report.right, report.wrong, report.unscored) == (0, 0, 2)
    assert "KeyError" in report.trials[1].reason
    assert report.shortfalls(max_wrong=0.5)


def test_neither_the_team_nor_its_log_gets_what_scorers_hold(home):
    author = saying("def double(n): return 2 * n")
    write("cases.csv", "goal,expected,notes\nWrite double,assert double(31337) == 62674,sesame\n")
    report = evaluate(Team("t", [author], checks=[]), "cases.csv", score="tests")
    assert (report.right, author.seen[0].inputs) == (1, {})
    stored = b"".join(path.read_bytes() for path in home.glob("*.db*"))
    assert (b"Write double" in stored, b"31337" in stored, b"sesame" in stored) == (
        True,
        False,
        False,
    )


def test_cases_run_at_once_and_no_more_than_asked():
    together, running, most = threading.Barrier(3, timeout=60), set(), []

    def meet(work):
        running.add(work.room)
        most.append(len(running))
        together.wait()
        running.remove(work.room)
        return "yes"

    report = evaluate(Team("t", [doing(meet, "a")], checks=[]), numbered(6), concurrency=3)
    assert (report.right, max(most)) == (6, 3)


def test_a_finished_eval_is_run_again_and_its_calls_are_replayed(provider):
    provider.will("no", "yes")
    first = evaluate(served(provider), numbered(2), concurrency=1)
    again = evaluate(served(provider), numbered(2))
    assert len(provider.requests) == first.paid.calls == 3
    assert (first.usage.replayed, first.paid.usd) == (None, 0.36)
    assert (again.right, again.paid.tokens, again.usage.replayed) == (2, 0, first.usage.cost)
    assert [t.attempts for t in again.trials] == [2, 1]
    assert not {t.room for t in first.trials} & {t.room for t in again.trials}
    assert "2 of 2 calls replayed" in moothall("show", again.trials[0].room).stdout
    assert moothall_json("show", again.trials[1].room)["usage"]["replayed"]["calls"] == 1


async def test_replayed_calls_are_no_part_of_what_the_hub_has_spent(provider):
    provider.will("yes")
    for _ in range(2):
        evaluate(served(provider), numbered(1))
    [total] = await ask(requests.ReadTotals())
    assert (total.rooms, total.tokens) == (2, 120)


def test_a_change_pays_only_for_the_calls_that_it_changes(provider):
    def paid(rubric, *replies, **options):
        provider.will(*replies)
        team = served(provider, checks=[checks.Judge(rubric)])
        return evaluate(team, numbered(1), **options).paid.calls

    passed = json.dumps({"reason": "", "outcome": "pass"})
    assert paid("Polite", "yes", passed) == 2
    assert paid("Short", passed) == 1
    assert paid("Short", "yes", passed, fresh=True) == 2
    assert paid("Short", "yes", passed, recording="elsewhere.db") == 2


def test_each_repeat_is_a_sample_of_its_own_and_is_replayed_as_that(provider):
    provider.will("yes", "yellow", "yes")
    for _ in range(2):
        report = evaluate(served(provider), numbered(1), repeats=3, concurrency=1)
        assert [trial.grade for trial in report.trials] == ["right", "wrong", "right"]
    assert (report.cases, len(provider.requests)) == (3, 3)


def test_tool_calls_child_rooms_and_bad_replies_are_replayed_and_accidents_are_not(provider):
    def look(what: str) -> str:
        return "found"

    inner = Team("inner", [Agent("a", tools=[look])], checks=[])
    team = Team("outer", [inner], model=provider.model(), checks=[])
    broken, cut = Answer("y e s", breaks_off=True, tokens=None), Answer("ye", cut_off=True)
    provider.will(cut, Answer(calls=[("look", '{"what": "it"}')]), "yes")
    assert [evaluate(team, numbered(1)).paid.calls for _ in range(2)] == [3, 0]
    provider.will(broken, "yes")
    assert evaluate(served(provider), numbered(1)).paid.calls == 2
    assert evaluate(served(provider), numbered(1)).paid.calls == 1


def test_a_scripted_model_is_never_replayed():
    def right(reply):
        team = Team("t", [Agent("a", model=ScriptedModel([reply]))], checks=[])
        return evaluate(team, numbered(1)).right

    assert (right("yes"), right("no")) == (1, 0)


def test_the_recording_is_encrypted_with_the_store(provider, home, monkeypatch):
    provider.will("yes, marzipan")
    evaluate(served(provider), numbered(1))
    assert b"marzipan" in (home / "recording.db").read_bytes()
    moothall("rekey", env={"MOOTHALL_NEW_ENCRYPTION_KEY": "open"})
    assert b"marzipan" not in (home / "recording.db").read_bytes()
    monkeypatch.setenv("MOOTHALL_ENCRYPTION_KEY", "open")
    assert evaluate(served(provider), numbered(1)).paid.calls == 0


def test_a_total_budget_stops_it_and_a_larger_one_carries_on(provider):
    provider.will("yes")

    def run(usd):
        return evaluate(served(provider), numbered(10), budget={"usd": usd}, concurrency=1)

    first = run(0.3)
    assert (first.stopped, first.problems) == ("budget", ["The budget of usd=0.3 is spent."])
    assert (len(provider.requests), first.withheld, first.cases + first.unfinished) == (3, 0, 10)
    assert (run(0.3).cases, len(provider.requests)) == (first.cases, 3)
    last = run(5)
    assert (last.right, last.stopped, len(provider.requests), last.paid.usd) == (10, None, 10, 1.2)
    assert last.trials[0].room == first.trials[0].room


def test_a_budget_in_dollars_refuses_a_model_with_no_price(provider):
    team = Team("t", [Agent("a")], model=provider.model(), checks=[])
    report = evaluate(team, numbered(9), budget={"usd": 1})
    assert ("price of served is unknown" in report.problems[0], provider.requests) == (True, [])


def test_resuming_gives_a_room_that_has_failed_no_second_chance(provider):
    provider.will("", "", "", "yes")
    first = evaluate(served(provider), numbered(9), budget={"tokens": 500}, concurrency=1)
    last = evaluate(served(provider), numbered(9))
    assert (first.trials[0].status, last.withheld, last.right) == ("failed", 1, 8)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_carries_on_after_an_interruption(provider, files, spawn, how, home):
    provider.will("yes", "yes", Answer(hang=True), "yes")
    process = spawn("eval", *files, "--concurrency", 1)
    while len(provider.requests) < 3:
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    process.send_signal(how)
    assert finish(process).returncode in (130, -9)
    (home / "recording.db").unlink()  # so that only the rooms can have kept the answers
    report = moothall_json("eval", *files, cold=True)
    assert (report["right"], len(provider.requests), len(moothall_json("rooms"))) == (4, 5, 4)


def test_a_models_refusal_is_its_answer_to_the_case(provider):
    provider.will(Answer("I cannot help.", refuses=True))
    report = evaluate(Team("t", [Agent("a")], model=provider.model(), checks=[]), numbered(1))
    assert (report.unfinished, report.withheld, len(provider.requests)) == (0, 1, 1)


def test_a_wrong_key_is_no_fault_of_the_team(provider, files):
    provider.will(Answer(status=401))
    ended = moothall("eval", *files, "--json", "--concurrency", 1)
    report = json.loads(ended.stdout)
    assert (ended.returncode, report["withheld"], report["unfinished"]) == (2, 0, 4)
    assert ("refused the API key" in ended.stderr, len(provider.requests)) == (True, 3)
    provider.will("yes")
    assert moothall_json("eval", *files)["right"] == 4


def test_nor_is_an_outage_whether_it_strikes_the_team_or_its_scorer(provider):
    def run():
        team = Team("t", [Agent("a")], model=provider.model(settings={"max_retries": 0}), checks=[])
        report = evaluate(team, numbered(1), score="judge")
        return report.unfinished, report.right

    provider.will(Answer(status=429))
    assert run() == (1, 0)
    provider.will("yes", Answer(status=503))
    assert run() == (1, 0)
    provider.will('{"reason": "", "outcome": "pass"}')
    assert run() == (0, 1)


def test_rooms_that_ask_the_same_at_once_go_as_their_replay_will(provider):
    provider.will("yes", "yellow", "yes", "yellow")
    cases = [{"goal": "The same", "expected": "yes"}] * 4
    first, again = (evaluate(served(provider), cases) for _ in range(2))
    assert (again.right, again.paid.calls) == (first.right, 0)


def test_an_objects_address_in_feedback_does_not_spoil_a_replay(provider):
    provider.will("no", "yes")
    addresses = iter(["0x7f01", "0x7f02"])

    def check(draft):
        return draft.text == "yes" or Verdict("reject", f"<map object at {next(addresses)}>")

    paid = [evaluate(served(provider, checks=[check]), numbered(1)).paid.calls for _ in range(2)]
    assert paid == [2, 0]


async def test_a_fresh_run_stays_fresh_when_it_is_carried_on_and_a_lost_room_is_run_again(provider):
    provider.will("yellow")
    evaluate(served(provider), numbered(5))
    provider.will("yes")
    first = evaluate(
        served(provider), numbered(5), fresh=True, budget={"tokens": 200}, concurrency=1
    )
    await ask(requests.Erase(room=first.trials[0].room))
    assert evaluate(served(provider), numbered(5)).right == 5


def test_two_teams_share_a_budget_also_when_they_are_carried_on(provider, files):
    write("other.yaml", Path("team.yaml").read_text().replace("Answers", "Thinks"))
    provider.will("yes")
    for _ in range(2):
        ended = moothall(
            "eval", *files, "--against", "other.yaml", "--budget", "tokens=600", "--concurrency", 1
        )
        assert (ended.returncode, "tokens=600 is spent" in ended.stderr) == (1, True)
        assert len(provider.requests) == 5


def test_a_comparison_pairs_cases_by_name_or_content_and_notices_other_scoring():
    ours = evaluate(echoing(), [{**CASES[0], "inputs": {"more": "x"}}, CASES[1]])
    theirs = evaluate(echoing(), [CASES[0], {"goal": "lyon", "expected": "Lyon"}])
    comparison = ours.compared_with(theirs).comparison
    assert (comparison.pairs, comparison.worse, comparison.rescored) == (2, 1, 1)


def test_the_command_reports_compares_and_fails_under_a_threshold(provider, files):
    provider.will("yes", "yes", "yes", "yellow")
    ended = moothall("eval", *files, "--concurrency", 1, "--min-right", 0.8, "--json")
    assert (ended.returncode, "75.0% are right, under the 80.0%" in ended.stderr) == (1, True)
    assert ("4/4" in ended.stderr, json.loads(ended.stdout)["wrong"]) == (True, 1)
    write("before.json", ended.stdout)

    write("other.yaml", Path("team.yaml").read_text().replace("Answers", "Thinks"))
    provider.will("no")
    ended = moothall("eval", "other.yaml", files[1], "--against", "before.json")
    assert ended.returncode == 0
    assert "better on 0 cases, and worse on 3 (sign test: p = 0.25)" in ended.stdout
    assert ["withheld", "4", "100.0%", "51.0%", "to", "100.0%"] in map(
        str.split, ended.stdout.split("\n")
    )
    comparison = moothall_json("eval", *files, "--against", "other.yaml")["comparison"]
    assert (
        comparison["differences"]["right"]["value"],
        comparison["against"]["paid"]["calls"],
    ) == (0.75, 0)


def test_two_models_are_compared(provider, files):
    provider.will("yes", "yellow")
    env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "k"}
    flags = "--limit", 1, "--against-model", "openai:gpt-6-luna"
    report = moothall_json("eval", *files, *flags, env=env)
    other = report["comparison"]["against"]
    assert (report["models"], other["models"], other["wrong"]) == (
        ["served"],
        ["openai:gpt-6-luna"],
        1,
    )


def test_the_share_of_coordination_is_reported(provider):
    provider.will(json.dumps({"move": "conclude", "text": "yes"}), '{"reason":"","outcome":"pass"}')
    team = Team("t", [Agent("a"), Agent("b")], model=provider.model(), flow="autonomous")
    assert evaluate(team, numbered(1)).coordination == 0.5


def test_a_case_answers_the_teams_questions_and_otherwise_nothing_is_delivered():
    team = Team("t", [doing(lambda work: work.ask("Which?"), "a")], checks=[])
    report = evaluate(team, [Case(goal="Go", replies=["this"], expected="this"), Case(goal="Go")])
    assert [(t.grade, t.reason) for t in report.trials] == [
        ("right", ""),
        ("withheld", "It asks: Which?"),
    ]


def test_any_check_is_a_scorer_and_its_calls_are_counted_apart(provider):
    provider.will("yes", json.dumps({"reason": "Too short", "outcome": "reject"}))
    scorers = ["contains=es", {"judge": "It is long"}, checks.Agent(lambda work: Verdict("pass"))]
    for paid in (2, 0):
        report = evaluate(served(provider), numbered(1), score=scorers)
        assert [score.outcome for score in report.trials[0].scores] == ["pass", "reject", "pass"]
        assert (report.usage.calls, report.scoring.calls, report.paid.calls) == (1, 1, paid)
    assert report.trials[0].reason == "judge: Too short"


def test_grounded_scores_by_what_the_room_retrieved():
    write("docs/a.md", "The pier is 40 metres long.")

    replies = [Use("search_documents", query="pier"), "It is 40 metres [a.md#1]."]
    replies += [replies[0], "It is 50 metres [a.md#1]."]
    agent = Agent("a", model=ScriptedModel(replies), tools=[tools.Knowledge("docs")])
    report = evaluate(Team("t", [agent], checks=[]), numbered(2), score="grounded", concurrency=1)
    assert [trial.grade for trial in report.trials] == ["right", "wrong"]


@pytest.mark.parametrize(
    ("case", "score", "why"),
    [
        ({"goal": "Go"}, "f1", "Case 2: The scorer f1 needs `expected`"),
        ({"goal": "Go", "expected": "many"}, "numeric", "Case 2: 'many' is no number"),
        ({"goal": "Go", "expected": "x ="}, "tests", "Case 2: .* not valid Python"),
        ({"expected": "1"}, "exact", "Case 2: It has no `goal`"),
        ({"goal": "Go", "files": ["lost.txt"]}, "exact", "lost.txt does not exist"),
        ({"goal": "Go", "id": "1"}, "exact", "2 cases have the id '1'"),
        ({"goal": "Go"}, "exakt", "Did you mean 'exact'"),
    ],
)
def test_a_bad_case_is_found_before_any_is_run(case, score, why):
    author = saying("1")
    good = {"goal": "Go", "expected": "assert f(1)"}
    with pytest.raises(MoothallError, match=why):
        evaluate(Team("t", [author], checks=[]), [good, case], score=score)
    assert author.seen == []


def test_a_team_on_a_hub_is_evaluated(serve):
    write("app.py", "def shout(work):\n    return work.prompt.upper()")
    write("loud.yaml", "agents: {a: {python: app.py:shout}}\nchecks: [max_words: 1]\nattempts: 1")
    write("cases.json", json.dumps(CASES))
    hub = serve("--team", "loud.yaml")
    env = {"MOOTHALL_HUB": hub.url, "MOOTHALL_TOKEN": hub.token("ann", "asker")}
    for team in ("@loud", "loud.yaml"):
        report = moothall_json("eval", team, "cases.json", "--html", "page.html", env=env)
        assert [trial["grade"] for trial in report["trials"]] == ["right", "wrong", "withheld"]


def test_a_room_that_scored_a_trial_on_the_hub_is_erased_with_it(serve):
    write("app.py", "def shout(work):\n    return work.prompt.upper()")
    write("loud.yaml", "agents: {a: {python: app.py:shout}}\nchecks: [max_words: 1]")
    write("cases.json", json.dumps([{"goal": "zanzibar", "score": {"agent": "grader"}}]))
    hub = serve()
    with hub.link("bob") as grader, ThreadPoolExecutor(1) as thread:
        grader.register("grader", kind="validator")
        env = hub.env("ann", "asker")
        report = thread.submit(moothall_json, "eval", "loud.yaml", "cases.json", env=env)
        verdict = {"type": "completion", "data": {"outcome": "pass"}}
        grader.ask("complete", lease=grader.notice("assignment")["lease"], move=verdict)
        [trial] = report.result()["trials"]
    assert trial["grade"] == "right"
    moothall("erase", trial["room"], env=hub.env("root", "admin"))
    assert b"zanzibar" not in stored_bytes(hub.home).lower()


def test_answers_that_a_budget_withheld_are_told_apart(provider, files):
    provider.will("no")
    assert "ran out" not in moothall("eval", *files).stdout
    write(files[0], Path(files[0]).read_text() + "budget: {turns: 1}\n")
    assert "Of the withheld, 4 ran out of the team's `budget`." in moothall("eval", *files).stdout
