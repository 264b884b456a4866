"""A validator examines a draft as its asker will get it."""

from support.teams import doing, saying

from moothall import Artifact, Completion, Team, checks
from moothall.runtime.moves import validation

ADDRESS = "ann@example.com"


def test_a_placeholder_is_disclosed_even_in_a_room_that_redacts_nothing():
    echo = doing(lambda work: work.prompt, "echo")
    Team("redacting", [echo], checks=[], redact=["email"]).run_sync(ADDRESS)
    placeholder = echo.seen[0].prompt
    assert placeholder != ADDRESS

    result = Team("plain", [saying(placeholder)], checks=[checks.Contains("@")]).run_sync("Go")
    assert result.answer == ADDRESS
    assert result.unseen == ["contains: the values behind the draft's placeholders"]


def test_a_draft_without_placeholders_is_searched_once(monkeypatch):
    def find_nothing(text):
        searched.append(text)
        return set()

    searched = []
    monkeypatch.setattr(validation, "find_codes", find_nothing)
    monkeypatch.setattr(validation, "invent_lookalikes", find_nothing)
    draft = Completion("Here.", artifacts=(Artifact.of("big.txt", "needle"),))
    result = Team("t", [saying(draft)], checks=[checks.Contains("Here")]).run_sync("Go")
    assert result.answer == "Here."
    assert sum(text.count("needle") for text in searched) == 1
