"""`moothall eval`: its report, its comparisons, and teams on a hub."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.commands import moothall, moothall_json, write
from support.governance import stored_bytes

CASES = [
    {"id": "good", "goal": "paris", "expected": "Paris"},
    {"id": "bad", "goal": "lyon", "expected": "Paris"},
    {"id": "shy", "goal": "no idea", "expected": "Paris"},
]


def test_it_fails_under_a_threshold(provider, files):
    provider.will("yes", "yes", "yes", "yellow")
    ended = moothall("eval", *files, "--concurrency", 1, "--min-right", 0.8, "--json")
    assert (ended.returncode, json.loads(ended.stdout)["wrong"]) == (1, 1)
    assert "75.0% are right, under the 80.0%" in ended.stderr
    assert "4/4" in ended.stderr


def test_it_compares_with_a_saved_report_or_another_team(provider, files):
    provider.will("yes", "yes", "yes", "yellow")
    write("before.json", moothall("eval", *files, "--concurrency", 1, "--json").stdout)
    write("other.yaml", Path("team.yaml").read_text().replace("Answers", "Thinks"))
    provider.will("no")

    ended = moothall("eval", "other.yaml", files[1], "--against", "before.json")
    assert ended.returncode == 0
    assert "better on 0 cases, and worse on 3 (sign test: p = 0.25)" in ended.stdout
    assert "withheld 4 100.0% 51.0% to 100.0%" in " ".join(ended.stdout.split())

    comparison = moothall_json("eval", *files, "--against", "other.yaml")["comparison"]
    assert comparison["differences"]["right"]["value"] == 0.75
    assert comparison["against"]["paid"]["calls"] == 0


def test_two_models_are_compared(provider, files):
    provider.will("yes", "yellow")
    env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "k"}
    flags = "--limit", 1, "--against-model", "openai:gpt-6-luna"
    report = moothall_json("eval", *files, *flags, env=env)
    other = report["comparison"]["against"]
    assert report["models"] == ["served"]
    assert (other["models"], other["wrong"]) == (["openai:gpt-6-luna"], 1)


def test_answers_that_a_budget_withheld_are_told_apart(provider, files):
    provider.will("no")
    assert "ran out" not in moothall("eval", *files).stdout
    write(files[0], Path(files[0]).read_text() + "budget: {turns: 1}\n")
    assert "Of the withheld, 4 ran out of the team's `budget`." in moothall("eval", *files).stdout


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
