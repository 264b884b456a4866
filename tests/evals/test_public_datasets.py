"""Public data sets are read as cases. The records here are our own, in their formats."""

import json

import pytest
from support.commands import write
from support.teams import saying

from moothall import Team, evaluate
from moothall.evals.cases.case import load_cases

TWICE = "def twice(n):\n    return 2 * n"
ONLY_TWO = "def twice(n):\n    return 4"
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
def test_each_format_is_scored_by_what_the_team_does_not_see(name):
    record, right, wrong = PUBLIC[name]
    write("data/n.csv", "n\n8\n9")
    path = write("data/set.jsonl", json.dumps(record))
    author = saying(right, wrong)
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
    [case] = load_cases(write("open.jsonl", json.dumps(record)), {}, None)
    assert (case.id, case.goal, case.score, case.extra) == (
        "0",
        "Plan a trip",
        (),
        {"category": "life"},
    )
