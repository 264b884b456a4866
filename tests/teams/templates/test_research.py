"""The `research` template."""

import pytest
from support.commands import write

from moothall import Artifact, Team
from moothall.testing import ScriptedModel


def small(*script):
    return {"name": "small", "backend": ScriptedModel(script), "small": True}


def test_a_small_researcher_searches_for_what_it_asks():
    write("d/ferries.txt", "The Curlew sails from Saltby.")
    write("d/harbours.txt", "Saltby has 85 moorings.")
    answer = "The Curlew sails from Saltby, which has 85 moorings."
    model = small(
        {"question": "How many moorings has Saltby?"},
        "Its port is Saltby.",
        {"answer": answer},
    )
    result = Team.load("research", model=model).run_sync("Curlew's port?", files=["d"])
    assert result.answer == f"{answer} [ferries.txt#1; harbours.txt#1]"
    assert result.assurance == ["grounded"]


@pytest.mark.parametrize(
    ("files", "offered"),
    [
        ([], ["search_wikipedia", "read_wikipedia"]),
        ([Artifact.of("a.txt", "x")], ["search_documents"]),
    ],
)
def test_research_turns_to_wikipedia_only_without_files(files, offered):
    model = ScriptedModel(["I do not know."] * 4)
    assert Team.load("research", model=model).run_sync("Who?", files=files).status == "rejected"
    assert model.offered[0] == offered
