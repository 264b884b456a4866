"""The patterns by which a policy names agents, models and tools."""

from moothall.protocol.team.policy import matches


def test_the_last_pattern_that_fits_decides():
    patterns = ["openai:*", "!*-pro", "openai:gpt-pro"]
    names = ("OpenAI:gpt", "openai:x-pro", "openai:gpt-pro", "local")
    assert [matches(name, patterns) for name in names] == [True, False, True, False]


def test_no_patterns_allow_everything_but_an_empty_list_allows_nothing():
    assert matches("a", None)
    assert not matches("a", [])
