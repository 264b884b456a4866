"""Convert the records of public data sets into cases. A record's keys tell its format."""

import builtins
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from moothall.errors import SetupError, describe_error
from moothall.protocol.work.content import Artifact

Record = Mapping[str, Any]
Fields = dict[str, Any]

_ANSWER_BRIEFLY = "Give the answer alone, in as few words as you can."


def _mbpp(record: Record) -> Fields:
    setup = [*record.get("test_imports", ()), record.get("test_setup_code", "")]
    first, *others = record["test_list"]
    defined = re.findall(r"(?m)^def (\w+)", record.get("code", ""))
    # A function with a builtin's name must be imported, or the tests would call the builtin.
    setup += [f"from solution import {name}" for name in defined if hasattr(builtins, name)]
    return {
        "id": record["task_id"],
        "goal": record.get("prompt") or record["text"],
        "inputs": {"tests": "\n".join([*setup, first]).strip()},
        "expected": "\n".join([*setup, first, *others]).strip(),
        "score": "tests",
    }


def _humaneval(record: Record) -> Fields:
    prompt = record["prompt"].strip()
    name = record["entry_point"]
    # The tests may use the prompt's imports and helpers, but must not get its empty function.
    tests = f"{prompt}\n    pass\n\nfrom solution import {name}\n{record['test']}\ncheck({name})\n"
    return {
        "id": record["task_id"],
        "goal": f"Complete this code, and give all of it.\n\n```python\n{prompt}\n```",
        "inputs": {"tests": f"from solution import {name}\nassert callable({name})"},
        "expected": tests,
        "score": "tests",
    }


def _gsm8k(record: Record) -> Fields:
    number = record["answer"].rpartition("####")[2].strip()
    return {"goal": record["question"], "expected": number, "score": "numeric"}


def _musique(record: Record) -> Fields:
    paragraphs = ((each["title"], each["paragraph_text"]) for each in record["paragraphs"])
    answers = [record["answer"], *record.get("answer_aliases", ())]
    return _with_paragraphs(record["id"], record["question"], paragraphs, answers)


def _two_wiki(record: Record) -> Fields:
    paragraphs = ((title, " ".join(sentences)) for title, sentences in record["context"])
    return _with_paragraphs(record["_id"], record["question"], paragraphs, record["answer"])


def _with_paragraphs(
    id_: str, question: str, paragraphs: Iterable[tuple[str, str]], expected: object
) -> Fields:
    """Return a case that has a Markdown file for each title among the paragraphs."""
    texts: dict[str, str] = {}
    for title, text in paragraphs:
        name = re.sub(r"\W+", " ", title).strip()[:50] or "untitled"
        texts[name] = f"{texts.get(name) or f'# {title}'}\n\n{text}"
    files = [Artifact.of(f"{name}.md", text) for name, text in texts.items()]
    case = {"id": id_, "goal": question, "files": files, "instruction": _ANSWER_BRIEFLY}
    return {**case, "expected": expected, "score": "f1"}


def _gaia(record: Record) -> Fields:
    answer = record["Final answer"]
    scored = {} if answer == "?" else {"expected": answer, "score": "exact"}  # ? in its test split
    return {
        "id": record["task_id"],
        "goal": record["Question"],
        "files": [record.get("file_name")],
        "instruction": f"{_ANSWER_BRIEFLY} Write a number without units, and a list with commas.",
        "extra": {"level": record.get("Level")},
        **scored,
    }


def _open_instruction(record: Record) -> Fields:
    extra = {"category": record.get("label")}
    return {"id": record["instruction_id"], "goal": record["instruction"].strip(), "extra": extra}


_FORMATS: dict[str, tuple[set[str], Callable[[Record], Fields]]] = {
    "MBPP": ({"task_id", "test_list"}, _mbpp),
    "HumanEval": ({"task_id", "entry_point"}, _humaneval),
    "MuSiQue": ({"question", "paragraphs"}, _musique),
    "2WikiMultiHopQA": ({"_id", "question", "context"}, _two_wiki),
    "GAIA": ({"Question", "Final answer"}, _gaia),
    "Internet of Agents": ({"instruction", "instruction_id"}, _open_instruction),
}


def convert_record(record: Record, declared: Mapping[str, object]) -> Fields | None:
    """Return a case's fields if the record is of a public format, and otherwise None."""
    if "goal" in record:
        return None
    if "question" in record and re.search(r"#### -?[\d,.]+\s*$", str(record.get("answer"))):
        return _gsm8k(record)
    for name, (keys, convert) in _FORMATS.items():
        if keys <= record.keys():
            try:
                fields = convert(record)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise SetupError(
                    f"This looks like {name}, but is not as that is published "
                    f"({describe_error(error):.80}). Give the original file, or a `goal` for "
                    "each case."
                ) from None
            # A team that declares other inputs would refuse this one, so it gets a file.
            if declared and "tests" in fields.get("inputs", ()) and "tests" not in declared:
                fields["files"] = [Artifact.of("tests.py", fields.pop("inputs")["tests"])]
            return fields
    return None
