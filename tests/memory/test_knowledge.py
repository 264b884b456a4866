"""Documents in folders, and those that the asker gives, can be searched."""

import itertools
import re
from pathlib import Path
from unittest.mock import Mock

import docx
import pytest
from support.commands import write
from support.documents import pdf, saved
from support.teams import doing, run, using

from moothall import Agent, Assign, Conclude, Team, checks, tools
from moothall.errors import SetupError
from moothall.memory.knowledge import folders, library
from moothall.testing import ScriptedModel, Use


def search(query, tool=None, **options):
    [seen], _ = using(
        tool or tools.Knowledge("docs"), Use("search_documents", query=query), **options
    )
    return seen


def word_file(text):
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document)


@pytest.mark.parametrize(
    ("name", "content", "passage"),
    [
        ("a.txt", "Café otters sleep".encode("cp1252"), "a: Café otters sleep"),
        ("a.txt", "Café otters sleep".encode("utf-16"), "a: Café otters sleep"),
        ("a.md", b"# Zoo\n## Bats\nThey fly\n## Otters\nThey sleep", "Zoo / Otters: They sleep"),
        (
            "a.html",
            b"<title>Zoo</title><script>otters()</script><p><b>Otters</b> &amp; a_b",
            "Zoo: Otters & a_b",
        ),
        ("a.md", b"# Zoo\n## Otters\n### Fees\nTen\n## Bats\nSix", "Zoo / Otters / Fees: Ten"),
        ("a.md", b"Otters sleep\n---\n# A\n# B", "a: Otters sleep\n---"),
        ("a.htm", b"<h2>Otters 10<sup>6</sup></h2><h2>B</h2>", "a / Otters 10⁶: Otters 10⁶"),
        ("sub/my_zoo.pdf", pdf("Otters sleep"), "my zoo: Otters sleep"),
        ("a.docx", word_file("Otters sleep"), "a: Otters sleep"),
        ("a.csv", b"kind;born\notters;01/02/2020", "a: kind: otters; born: 01/02/2020"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_document_is_searched(name, content, passage):
    write(f"docs/{name}", "").write_bytes(content)
    [source] = search("otters").sources
    assert (source.name.partition("#")[0], source.text) == (name, passage)


@pytest.mark.usefixtures("embeddings")
def test_the_passage_that_answers_comes_before_those_that_only_share_words():
    write("docs/a.txt", "How many people live in Berlin? Many people who live in Berlin ask that.")
    write("docs/b.txt", "At the last census, Berlin had 3,520,031 registered inhabitants.")
    assert search("How many people live in Berlin?").sources[0].name == "b.txt#1"


def test_no_name_in_a_query_is_crowded_out_by_passages_on_another():
    for number in range(6):
        write(f"docs/{number}.txt", f"Red Harvest is an older film than most, in {number} ways.")
    write("docs/z.txt", "A crew in Spain made Ogro long ago, and it had many actors of note.")
    found = search("Which film is older, Red Harvest or Ogro?").sources
    assert "z.txt#1" in [source.name for source in found]


@pytest.mark.usefixtures("embeddings")
def test_passages_are_found_by_meaning():
    for name, text in enumerate(["The kettle boils.", "A physician is on call.", "Tides turn."]):
        write(f"docs/{name}.txt", text)
    assert search("Is there a doctor?").sources[0].name == "1.txt#1"


def test_a_file_is_read_again_only_when_it_changes(monkeypatch, home):
    split = Mock(wraps=library.split_document)
    monkeypatch.setattr(library, "split_document", split)
    for name in "abc":
        write(f"docs/{name}.txt", f"Otters eat {name * 4}")
    assert len(search("otters").sources) == 3
    write("docs/a.txt", "Otters eat crabs")
    Path("docs/b.txt").unlink()
    now = ["a: Otters eat crabs", "c: Otters eat cccc"]
    assert sorted(source.text for source in search("otters").sources) == now
    folders._opened.cache_clear()  # as in a new process
    assert sorted(source.text for source in search("otters").sources) == now
    assert [call.args[0] for call in split.call_args_list] == ["a.txt", "b.txt", "c.txt", "a.txt"]
    assert not any(b"bbbb" in file.read_bytes() for file in home.glob("knowledge.db*"))


def test_an_index_of_the_first_readers_is_rebuilt(monkeypatch):
    write("docs/a.html", "<p>Otters 10<sup>6</sup>")
    with monkeypatch.context() as earlier:
        earlier.setattr(folders, "_FORMAT", 1)
        earlier.setattr(
            library, "split_document", lambda *_: [library.Chunk("a", "", "Otters 106")]
        )
        assert search("otters").sources[0].text == "a: Otters 106"
    folders._opened.cache_clear()
    assert search("otters").sources[0].text == "a: Otters 10⁶"


def test_a_search_names_the_files_that_it_could_not_read(caplog):
    write("docs/good.txt", "Otters sleep")
    write("docs/broken.pdf", "%PDF-1.4 otters")
    write("docs/.secret", "Otters spy")
    Path("docs/outside.txt").symlink_to(write("diary.txt", "Otters pry").absolute())
    with Path("docs/huge.txt").open("wb") as file:
        file.truncate(21_000_000)
    seen = search("otters")
    assert [source.name for source in seen.sources] == ["good.txt#1"]
    assert seen.text == "Not searched in full, as unreadable: broken.pdf, huge.txt."
    assert "huge.txt is over 20 MB" in caplog.text


def test_the_askers_folder_reaches_the_model_only_through_search(home):
    write("given/deep/a.txt", "Otters sleep")
    model = ScriptedModel([Use("search_documents", query="otters"), "Done"])
    agent = Agent("a", model=model, tools=["knowledge"])
    Team("t", [agent], checks=[]).run_sync("Go", files=["given"])
    assert ["Otters sleep" in prompt for prompt in model.prompts] == [False, True]
    assert "[deep/a.txt#1]" in model.prompts[1]
    assert not (home / "knowledge.db").exists()


def test_an_empty_folder_from_the_asker_is_refused():
    agent = Agent("a", model=ScriptedModel([]), tools=["knowledge"])
    Path("empty").mkdir()
    with pytest.raises(SetupError, match="holds no files"):
        Team("t", [agent], checks=[]).run_sync("Go", files=["empty"])


def test_agents_with_different_sources_answer_a_question_of_two_hops():
    write("fleet/ferries.txt", "The Curlew sails from Saltby.")
    write("coast/harbours.txt", "Saltby has 85 moorings.")

    def reader(prompt):
        if found := re.search(r"(\[\w+\.txt#1\])\n\w+: (.*)\.", prompt):
            return f"{found[2]} {found[1]}."
        return Use("search_documents", query=prompt.split()[-1])

    def lead(work):
        answers = [task.answer for task in work.tasks.values()]
        if not answers:
            return Assign({"fleet": "Curlew"})
        return (
            Conclude(" ".join(answers))
            if answers[1:]
            else Assign({"coast": answers[0].split()[-2]})
        )

    holders = [
        Agent(name, model=ScriptedModel(itertools.repeat(reader)), tools=[tools.Knowledge(name)])
        for name in ("fleet", "coast")
    ]
    result, log = run("centralized", doing(lead, "lead"), *holders, checks=[checks.Grounded()])
    assert result.answer.endswith("[ferries.txt#1]. Saltby has 85 moorings [harbours.txt#1].")
    assert result.assurance == ["grounded"]
    assert not any("lead" in event.audience for event in log if event.kind == "observed")
