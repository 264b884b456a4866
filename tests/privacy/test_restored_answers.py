"""Under `redact`, a verdict and a receipt hold for the text that the asker gets."""

import json
from pathlib import Path

import pytest
from support.commands import moothall, write
from support.governance import enact, stored_bytes
from support.teams import doing

from moothall import Agent, Artifact, Completion, Team, Verdict, checks
from moothall.testing import ScriptedModel

MAIL = "pat.doe@example.org"
NO_ADDRESS = checks.Regex("^[^@]*$")


def echo(work):
    return work.prompt


def no_address(work):
    return "@" not in work.draft.text


def run(author, check, goal=f"Write to {MAIL}", **options):
    team = Team("t", [doing(author, "a")], checks=[check], redact=["email", "card"], attempts=1)
    return team.run_sync(goal, **options)


@pytest.mark.parametrize(
    "check",
    [
        NO_ADDRESS,
        lambda draft: MAIL not in draft.text,
        checks.Agent(no_address),
        checks.Command("! grep -q @"),
    ],
)
def test_a_check_rejects_what_the_originals_would_break(check, home):
    assert run(echo, check).status == "rejected"
    assert MAIL.encode() not in stored_bytes(home)


@pytest.mark.parametrize(
    "check",
    [checks.Contains(MAIL), checks.Regex(r"\w@\w"), checks.Command(f"grep -q {MAIL}")],
)
def test_a_check_passes_what_needs_the_originals(check):
    result = run(echo, check)
    assert (result.answer, result.unseen) == (f"Write to {MAIL}", [])


def test_words_are_counted_with_the_originals():
    assert run(echo, checks.MaxWords(2), "Card 4111 1111 1111 1111").status == "rejected"


def test_files_and_data_are_restored_for_a_check_too():
    def author(work):
        return Completion("Done", {"to": work.prompt}, (Artifact.of("to.txt", work.prompt),))

    def has_both(draft):
        return draft.data == {"to": MAIL} and draft.artifacts[0].content == MAIL.encode()

    assert run(author, has_both, MAIL).status == "delivered"


@pytest.mark.parametrize("status", [0, 1])
def test_a_checks_output_carries_no_original_out_in_disguise(status, home):
    result = run(echo, checks.Command(f"tr @ = ; exit {status}"))
    assert "pat.doe" not in str(result.verdicts)
    assert b"pat.doe" not in stored_bytes(home)


def test_a_judge_gets_placeholders_and_its_verdict_says_so():
    judge = ScriptedModel([{"reason": "Fine.", "outcome": "pass"}])
    result = run(echo, checks.Judge(model=judge))
    assert MAIL not in judge.prompts[0]
    assert result.unseen == ["judge: the values behind the draft's placeholders"]


def test_a_validator_on_a_hub_goes_by_look_alikes(serve):
    options = serve().access()
    assert run(echo, checks.Regex("^[^@]*$", by="validator"), **options).status == "rejected"
    result = run(echo, checks.Contains(MAIL, by="validator"), **options)
    assert result.unseen == ["contains: the values behind the draft's placeholders"]


def test_the_policys_checks_hold_too():
    enact("checks: [regex: '^[^@]*$']")
    assert run(echo, checks.Contains("Write")).status == "rejected"


@pytest.fixture
def saved():
    write(
        "clerk.py",
        "from moothall import Artifact, Completion\n"
        "def clerk(work):\n"
        "    note = Artifact.of(f'{work.prompt.split()[-1]}.txt', work.prompt)\n"
        "    return Completion(work.prompt, artifacts=(note, Artifact.of('plain.txt', 'Hi')))\n",
    )
    write("team.yaml", "agents: {a: {python: 'clerk.py:clerk'}}\nchecks: [regex: .]\nredact: email")
    assert moothall("run", "team.yaml", f"Write to {MAIL}", "--out", "out").returncode == 0
    return Path("out")


def verified(**options):
    return json.loads(moothall("verify", "out/receipt.json", "--json", **options).stdout)


ELSEWHERE = {"env": {"MOOTHALL_HOME": "elsewhere"}}


def test_the_saved_files_verify_here_and_elsewhere(saved):
    files = ["answer.txt", f"{MAIL}.txt", "plain.txt"]
    assert (saved / "answer.txt").read_text() == f"Write to {MAIL}"
    here = verified()
    assert (here["files"], here["intact"], here["unconfirmed"]) == (files, True, 0)
    there = verified(**ELSEWHERE)
    assert (there["files"], there["unconfirmed"]) == (files, 1)


def test_a_changed_file_verifies_nowhere(saved):
    # One run serves every change, since it costs more than they do.
    for file in (saved / "answer.txt", saved / f"{MAIL}.txt"):
        original = file.read_text()
        for old, new in (("Write", "Wire"), ("pat.doe", "mallory")):
            file.write_text(original.replace(old, new))
            assert not verified()["intact"], (file, new)
            assert not verified(**ELSEWHERE)["intact"], (file, new)
        file.write_text(original)
    assert verified()["intact"]


def test_an_original_that_is_changed_throughout_is_caught_where_it_was_redacted(saved):
    for file in (saved / "answer.txt", saved / "receipt.restored.json"):
        file.write_text(file.read_text().replace("pat.doe", "mallory"))
    assert not verified()["intact"]


def test_a_models_feedback_has_the_placeholder_back():
    model = ScriptedModel([lambda prompt: prompt.split()[-1], "Nobody"])

    def names_nobody(draft):
        return "@" not in draft.text or Verdict("reject", f"Leave out {draft.text}.")

    team = Team("t", [Agent("a", model=model)], checks=[names_nobody], redact=["email"])
    assert team.run_sync(f"Write to {MAIL}").answer == "Nobody"
    assert "Leave out EMAIL_" in model.prompts[1]
