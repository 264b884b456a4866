"""Reading cases from files of every format."""

import codecs
import gzip
import json
from pathlib import Path

import pytest
from openpyxl import Workbook
from support.commands import write

from moothall import MoothallError
from moothall.evals.cases.case import load_cases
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
