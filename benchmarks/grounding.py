"""Write drafts with which `moothall calibrate` measures `grounded`. See docs/grounding.md.

    python benchmarks/grounding.py wice FILE [--half tuning|held-out] > drafts.jsonl
    python benchmarks/grounding.py english|other [--half tuning|held-out] [--long] > drafts.jsonl
    moothall calibrate drafts.jsonl --check grounded

FILE is a claim-level split of WiCE (github.com/ryokamoi/wice, data/entailment_retrieval/claim).
`english` and `other` are the two parts of paraphrases.yaml.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML

HALVES = {"all": slice(None), "tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}


def draft(name: str, claim: str, source: str, is_right: bool) -> dict[str, object]:
    return {
        "id": name,
        "goal": "What does the source say?",
        "draft": f"{claim} [source]",
        "label": "right" if is_right else "wrong",
        "sources": {"source": source},
    }


def wice(path: Path, half: slice) -> Iterator[dict[str, object]]:
    """Each claim with the whole page that it cites. One that is partly supported is wrong."""
    lines = path.read_text(encoding="utf-8").splitlines()
    for number, line in list(enumerate(lines, 1))[half]:
        row = json.loads(line)
        page = "\n".join(row["evidence"])
        yield draft(str(number), row["claim"], page, row["label"] == "supported")


def paraphrases(part: str, half: slice, *, long: bool) -> Iterator[dict[str, object]]:
    """With `long`, each claim cites one page that holds all of the passages."""
    passages = YAML(typ="safe").load(Path(__file__).with_name("paraphrases.yaml"))[part]
    page = "\n\n".join(passage["source"] for passage in passages)
    for number, passage in list(enumerate(passages, 1))[half]:
        source = page if long else passage["source"]
        for place, (true, false) in enumerate(passage["claims"], 1):
            yield draft(f"{number}.{place}-true", true, source, is_right=True)
            yield draft(f"{number}.{place}-false", false, source, is_right=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", choices=["wice", "english", "other"])
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--half", choices=HALVES, default="all")
    parser.add_argument("--long", action="store_true", help="put all passages on one page")
    arguments = parser.parse_args()
    if arguments.data == "wice" and arguments.file is None:
        parser.error("wice needs a FILE")
    half = HALVES[arguments.half]
    if arguments.data == "wice":
        drafts = wice(arguments.file, half)
    else:
        drafts = paraphrases(arguments.data, half, long=arguments.long)
    for each in drafts:
        print(json.dumps(each))


if __name__ == "__main__":
    main()
