import codecs
import gzip
import json
from pathlib import Path

import pytest
from openpyxl import Workbook
from support.commands import moothall, write
from support.teams import doing, saying

from moothall import Artifact, MoothallError, Team, evaluate
from moothall.cli.hub_requests import with_link
from moothall.evals.cases.case import load_cases
from moothall.evals.cases.from_room import save_room_as_case
from moothall.evals.scoring.matching import find_contradiction
from moothall.protocol.log.directory import Input

ROWS = [('Say "hi", twice\nplease', "007", "Zoë"), ("=1+1", "1.10", "@home")]
WANTED = [(goal, expected, {"topic": topic}) for goal, expected, topic in ROWS]
CSV = 'Goal,Expected,Topic\r\n"Say ""hi"", twice\nplease",007,Zoë\r\n,,\r\n=1+1,1.10,@home\r\n'
RECORDS = [{"goal": g, "expected": e, "inputs": i} for g, e, i in WANTED]
LINES = "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
YAML = """
- goal: "Say \\"hi\\", twice\\nplease"
  expected: 007
  topic: Zoë
- {goal: =1+1, expected: 1.10, inputs: {topic: "@home"}}
"""
SAVED = {
    "plain.jsonl": LINES.encode(),
    "windows.jsonl": f"\n{LINES}\n\n".replace("\n", "\r\n").encode("utf-16"),
    "packed.jsonl.gz": gzip.compress(LINES.encode()),
    "lines.txt": LINES.encode(),
    "pretty.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "list.json": json.dumps(RECORDS, indent=2).encode(),
    "wrapped.json": json.dumps({"cases": RECORDS}).encode(),
    "plain.csv": CSV.encode(),
    "excel.CSV": codecs.BOM_UTF8 + CSV.encode(),
    "german.csv": CSV.replace(",", ";").replace('""; ', '"", ').encode("cp1252"),
    "dotted.csv": CSV.replace("Topic", "inputs.topic").encode(),
    "list.yaml": YAML.encode(),
    "wrapped.yml": f"cases:{YAML}".encode("utf-16"),
}


def read(name, **declared):
    return load_cases(name, {key: Input(**each) for key, each in declared.items()}, None)


@pytest.mark.parametrize("name", [*SAVED, "book.xlsx"])
def test_cases_read_the_same_however_they_are_saved(name):
    if name in SAVED:
        Path(name).write_bytes(SAVED[name])
    else:
        book = Workbook()
        for row in [("goal", "expected", "topic"), *ROWS]:
            book.active.append(row)
        book.active["A3"].data_type = "s"
        book.create_sheet("Notes").append(["Ask the desk about these"])
        book.save(name)
    assert [(case.goal, case.expected, case.inputs) for case in read(name, topic={})] == WANTED


def test_the_header_is_the_row_that_names_the_goal():
    goals = ["Be brief; name a fruit", "One; two | three"]
    assert [case.goal for case in read(write("a.csv", "\n".join(["goal", *goals])))] == goals
    book = Workbook()
    for row in (["goal", "expected"], ["a", 1, "a note"], ["b", 2, "another"]):
        book.active.append(row)
    more = book.create_sheet()
    for row in (["Goal", "data"], ["c", "x"]):
        more.append(row)
    book.save("b.xlsx")
    cases = read("b.xlsx", data={})
    assert [(c.goal, c.inputs) for c in cases] == [("a", {}), ("b", {}), ("c", {"data": "x"})]


def test_what_stands_beside_the_cases_applies_to_each():
    [case] = read(
        write("c.yaml", "inputs: {a: 1}\ncases: [{goal: Go, inputs: {b: 2}, replies: true}]")
    )
    assert (case.inputs, case.replies) == ({"a": "1", "b": "2"}, ("True",))


@pytest.mark.parametrize("data", [["a", "b"], [], {"file": "report.md"}])
def test_delivered_data_is_saved_as_the_one_right_answer(data):
    team = Team("t", [saying(data, data, "a")], checks=[])
    room = team.run_sync("Go").room
    with_link(lambda link: save_room_as_case(link, room, Path("c.jsonl"), None), None)
    report = evaluate(team, "c.jsonl", repeats=2, concurrency=1)
    assert [trial.grade for trial in report.trials] == ["right", "wrong"]


def test_files_are_found_beside_the_cases():
    for name in ("a.txt", "b c.txt", "photo.txt", "test_it.py"):
        write(f"data/{name}", f"in {name}")
    write(
        "data/c.csv",
        "goal,files,photo,expected.file,notes\nGo,a.txt; b c.txt,photo.txt,test_it.py,n",
    )
    [case] = read("data/c.csv", photo={"type": "file"})
    assert [path.name for path in (*case.files, case.inputs["photo"])] == [
        "a.txt",
        "b c.txt",
        "photo.txt",
    ]
    assert (case.expected, case.extra) == ("in test_it.py", {"notes": "n"})


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("c.jsonl", '{"goal": "a"}\n\n{"goal": }', r"c.jsonl:3: This is not valid JSON"),
        ("c.jsonl", '{"goal": "a"}\n7', r"c.jsonl:2: Cannot use 7 here"),
        ("c.jsonl", '{"goal": "\\ud83d"}', "half of a character"),
        ("c.jsonl", "[" * 100_000, "too deep"),
        ("c.jsonl", "", "holds no cases"),
        ("c.csv", "goal,expected\n", "holds no cases"),
        ("c.csv", "goal,expected,expected.file\nGo,1,a", "row 1: expected.file and another column"),
        ("c.csv", "goal,inputs\nGo,1", "head a column inputs.NAME"),
        ("c.yaml", "- goal: a\n- goal: b\n  score: nope", "c.yaml:2: Unknown scorer 'nope'"),
        ("c.numbers", "x", "Save it as .xlsx"),
        ("c.jsonl", '{"task_id": 1, "test_list": []}', "looks like MBPP"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_place_and_cause(name, text, why):
    with pytest.raises(MoothallError, match=why):
        read(write(name, text))


@pytest.mark.parametrize(
    ("scorer", "expected", "right", "wrong"),
    [
        ("exact", "New  York", [" new york. ", '"New York"'], ["New York City", "In New York"]),
        ("exact", 1200, ["1,200", "$1200.00"], ["12", "-1200", "1200 or 1300"]),
        ("exact", "007", ["007"], ["7"]),
        ("exact", "3, 4", ["3,4"], ["3.4", "34"]),
        ("exact", "100, 200", ["100,200"], ["100"]),
        ("exact", 0.5, [".5", "5e-1", '"0.50."', "**0.5** [a.md#1]"], ["0.5%", "5"]),
        ("exact", "102", [], ["10²"]),
        (
            "numeric",
            18,
            ["#### Step 2: sum\nShe makes $18.", r"\boxed{\$18} for 9", "18 m [1]."],
            [],
        ),
        ("numeric", 70000, [r"\boxed{70{,}000}", r"70,\!000", "70 000"], ["70"]),
        ("exact", "0", ["0.0"], ["no"]),
        ("exact", ["a, b", "c"], ["A,B", "c"], ["b, a"]),
        ("exact", {"n": 1}, [{"n": 1}], [{"n": 2}]),
        (
            "numeric",
            "1,200",
            ["3 times 400 is $1,200.", "#### 1200\nin 3 days"],
            ["1200 - 1", "none"],
        ),
        ("numeric", -0.5, ["It is -1/2", "−0.50"], ["0.5", "1-0.5"]),
        ("numeric", 3e6, ["about 3 million"], ["3"]),
        ("numeric=0.01", 100, ["100.9"], ["102"]),
        ("f1", "The Red Fort", ["red fort, Delhi [a.md#1]"], ["a fort in the north", "Agra"]),
        ("f1=1", "東京", ["東京。"], ["東京都"]),
        ("exact", "$5", ["5 dollars", "$5.00"], ["€5", "$5m", "-$5"]),
        ("exact", "5 mW", ["5mW"], ["5 MW"]),
        ("exact", "1,200", ["1200"], ["1, 200", "1.200"]),
        ("exact", "x [1, 2]", ["x [1, 2]"], ["x [3]", "x"]),
        ("exact", {"n": 1}, [{"n": 1.0}], [{"n": True}]),
        ("numeric", -5, ["答案是-5", "It is –5."], ["答案是5", "It is not -5", "-4 or -5"]),
        ("numeric", 10_000_000, ["1 crore", "1e7"], ["10,000,005"]),
        ("numeric", "1.5 km", ["1,500 m", "1.5"], ["1.5 m", "1.5 kg"]),
        ("numeric", 0.5, ["50%"], ["0.5%"]),
        ("numeric", 50, ["50%"], ["0.5"]),
        ("numeric", "50%", ["0.5", "50"], ["0.5%"]),
        ("f1", "New York", ["New York City"], ["not New York", "New York or Boston"]),
        ("f1", "University of Texas", ["Texas University"], ["University of Ohio"]),
        ("f1", "4 July 1776", ["July 4th, 1776", "July 1776"], ["5 July 1776", "4 July 1777"]),
        ("f1", "-3.5 degrees", ["−3.5 degrees"], ["3.5 degrees", "-35 degrees"]),
        ("f1", "Jones beat Smith", ["Jones beat Bob Smith"], ["Smith beat Jones"]),
        ("f1", "Jones and Smith", ["Smith and Jones"], ["Jones and Roe"]),
        ("f1", "Virginia", ["Virginia, USA"], ["West Virginia"]),
        ("f1", "1990", ["in 1990"], ["before 1990"]),
        ("f1", "World War I", ["world war i"], ["World War II"]),
        ("f1", "vitamin A", ["Vitamin A."], ["vitamin B"]),
        (
            "f1",
            "Prices rose in France during the first two years of the war",
            ["Prices climbed in France during the first two years of the war"],
            [
                "Prices fell in France during the first two years of the war",
                "Prices rose in Spain during the first two years of the war",
            ],
        ),
        ("exact", "Paris", ["Paris [a.md#1]"], ["Paris [or London]"]),
        (
            "f1",
            "Paris",
            ["Paris, France", "Paris (France)."],
            ["Paris, London", "paris, london", "Lyon, Paris", "Paris (London)", "Paris. London."],
        ),
        ("f1", "France", ["France."], ["France, Germany", "France - Spain"]),
        ("f1", "cat", ["a cat"], ["cat, dog", "cat and dog"]),
        ("f1", "John Smith", ["Smith, John", "John Smith, actor"], ["John Smith, John Doe"]),
        ("f1", "Red Fort", ["Red Fort, India"], ["Red Fort, Agra Fort", "Red Fort, Taj Mahal"]),
        ("f1", "July 4", ["July 4, 1776"], ["July 4, July 5", "July 4, 5"]),
        ("f1", "yes", ["Yes."], ["yes no"]),
        ("f1", "no", ["No."], ["yes, no"]),
        (lambda draft, case: len(draft.text) / len(case.expected), "four", ["ab"], ["a"]),
    ],
)
def test_scorers(scorer, expected, right, wrong):
    team = Team("t", [doing(lambda work: work.data, "a")], checks=[])
    cases = [{"goal": "Go", "data": answer, "expected": expected} for answer in (*right, *wrong)]
    grades = [trial.grade for trial in evaluate(team, cases, score=scorer).trials]
    assert grades == ["right"] * len(right) + ["wrong"] * len(wrong)


# Records of our own, in the public formats.
TWICE, ONLY_TWO = "def twice(n):\n    return 2 * n", "def twice(n):\n    return 4"
ASSERTS = ["assert twice(2) == 4", "assert math.isclose(twice(5), 10)"]
PROMPT = 'def half(n):\n    return n / 2\n\n\ndef twice(n):\n    """Double it."""\n'
PUBLIC = {
    "mbpp": (
        {"task_id": 7, "prompt": "Double", "test_imports": ["import math"], "test_list": ASSERTS},
        *(TWICE, ONLY_TWO),
    ),
    "full mbpp": (
        {
            "task_id": 7,
            "text": "Add",
            "code": "def sum(a, b): ...",
            "test_list": ["assert sum(1, 2) == 3"],
        },
        *("def sum(a, b):\n    return a + b", "def sum(a, b):\n    return 0"),
    ),
    "humaneval": (
        {"task_id": "H/1", "prompt": PROMPT, "entry_point": "twice"}
        | {"test": "def check(candidate):\n    assert half(candidate(3)) == 3\n"},
        *(TWICE, ONLY_TWO),
    ),
    "gsm8k": ({"question": "2 kg in g?", "answer": "2*1000=2000\n#### 2,000"}, "It is 2000.", "2"),
    "musique": (
        {"id": "2hop", "question": "Where?", "answer": "Old Town", "answer_aliases": ["Altstadt"]}
        | {"paragraphs": [{"title": "A/B", "paragraph_text": "One", "is_supporting": True}] * 2},
        *("Altstadt", "Harbour"),
    ),
    "2wiki": (
        {
            "_id": "f3",
            "question": "Who?",
            "answer": "The miller",
            "context": [["Mill", ["A.", "B."]]],
        },
        *("miller", "baker"),
    ),
    "gaia": (
        {
            "task_id": "c6",
            "Question": "Sum?",
            "Level": 1,
            "Final answer": "17",
            "file_name": "n.csv",
        }
        | {"Annotator Metadata": {"Steps": "It is 17"}},
        *("17.0", "It may be 17"),
    ),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_formats_are_told_by_their_keys_and_scored_in_their_own_way(name):
    record, right, wrong = PUBLIC[name]
    write("data/n.csv", "n\n8\n9")
    path, author = write("data/set.jsonl", json.dumps(record)), saying(right, wrong)
    report = evaluate(Team("t", [author], checks=[]), path, repeats=2, concurrency=1)
    assert [trial.grade for trial in report.trials] == ["right", "wrong"]
    work = author.seen[0]
    seen = f"{work.prompt} {work.inputs} {work.data} {work.metadata}"
    assert not any(
        secret in seen for secret in ("twice(5)", "candidate", "2000", "17", "supporting")
    )
    assert len(work.artifacts) == (name in ("musique", "2wiki", "gaia"))


def test_open_instructions_have_nothing_to_score_by():
    record = {"instruction": "Plan a trip\n", "instruction_id": 0, "label": "life"}
    [case] = read(write("open.jsonl", json.dumps(record)))
    assert (case.id, case.goal, case.score, case.extra) == (
        "0",
        "Plan a trip",
        (),
        {"category": "life"},
    )


def test_a_room_becomes_a_case_that_gives_the_team_the_same_again():
    def report(work):
        files = [(file.name, file.content) for file in work.artifacts]
        return str([work.instruction, work.inputs, files, work.data, work.ask("And?")])

    team = Team("t", [doing(report, "a")], checks=[], redact=["email"])
    given = {
        "inputs": {"to": "ann@example.org", "logo": Artifact.of("logo.txt", "bob@example.org")},
        "files": [Artifact.of("src/app.py", "x = 1")],
        "instruction": "Briefly",
        "data": {"n": 1},
    }
    result = team.run_sync("Go", on_question=lambda question: "More", **given)
    write("evals/cases.jsonl", '{"goal": "Other", "replies": "x"}')
    assert moothall("case", result.room, "evals/cases.jsonl").returncode == 0
    assert "already" in moothall("case", result.room, "evals/cases.jsonl").stderr
    trial = evaluate(team, "evals/cases.jsonl").trials[1]
    assert (trial.id, trial.grade, trial.answer) == (result.room, "right", result.answer)
    assert "ann@example.org" in trial.expected


def test_a_room_that_delivered_nothing_and_a_follow_up_become_cases():
    team = Team("t", [saying("first", "too many words")], checks=[{"max_words": 1}], attempts=1)
    later = team.run_sync("Again", after=team.run_sync("Go").room)
    assert "add its `expected`" in moothall("case", later.room, "a.jsonl").stdout
    moothall("case", later.room, "b.jsonl", "--expected", "second")
    [case] = read("b.jsonl")
    assert (case.expected, case.files[0].read_text()) == ("second", "[asker] Go\n[author] first")
    assert "Name a .jsonl file" in moothall("case", later.room, "b.csv").stderr


def test_a_scorers_option_is_not_given_the_case():
    def close(draft, tolerance=0.5):
        return abs(float(draft.text) - 3) < tolerance

    assert evaluate(Team("t", [saying("3.2")], checks=[]), [{"goal": "Go"}], score=close).right == 1


@pytest.mark.parametrize(
    ("answer", "wanted", "is_refused"),
    [
        ("Rome, Paris, London", "Paris", True),
        ("Paris, France", "Paris", False),
        ("Paris and London", "Paris", True),
        ("March 5, 2020", "March 5", False),
        ("Reed, Ann", "Ann Reed", False),
        ("Ann and Bob", "Bob, Ann", False),
    ],
)
def test_further_names_make_an_answer_a_list_of_guesses(answer, wanted, is_refused):
    assert bool(find_contradiction(answer, wanted, "")) is is_refused
