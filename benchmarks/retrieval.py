"""Measure how well `knowledge` finds a question's paragraphs, and how fast memory recalls.

    python benchmarks/retrieval.py MUSIQUE.jsonl 2WIKI.jsonl

See docs/figures.md for the data. All the paragraphs of a set are pooled, and written as one
Markdown file for each title. A question is searched once, as it is worded. The peer is the bm25s
package, with its English stop words and a stemmer, over the same paragraphs with their titles.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import bm25s
import numpy as np
from py_rust_stemmers import SnowballStemmer

from moothall.memory.knowledge.folders import open_library
from moothall.memory.store import Memory, MemoryStore
from moothall.search.embedder import embed_texts

DEPTHS = (2, 4, 10)
MEMORIES = 100_000
Paragraph = tuple[str, str]
Case = tuple[str, set[Paragraph]]


def read(path: Path) -> tuple[list[Paragraph], list[Case]]:
    pool: dict[Paragraph, None] = {}
    cases = []
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        marked = dict(paragraphs_in(row))
        pool |= dict.fromkeys(marked)
        cases.append((row["question"], {paragraph for paragraph in marked if marked[paragraph]}))
    return list(pool), cases


def paragraphs_in(row: dict) -> Iterator[tuple[Paragraph, bool]]:
    for given in row.get("paragraphs", ()):
        yield (given["title"], " ".join(given["paragraph_text"].split())), given["is_supporting"]
    supporting = {title for title, _ in row.get("supporting_facts", ())}
    for title, sentences in row.get("context", ()):
        yield (title, " ".join(" ".join(sentences).split())), title in supporting


def bm25(pool: list[Paragraph]) -> Callable[[str, int], list[Paragraph]]:
    def tokens(texts: list[str]) -> list[list[str]]:
        stem = SnowballStemmer("english").stem_words
        return bm25s.tokenize(texts, stemmer=stem, return_ids=False, show_progress=False)

    index = bm25s.BM25()
    index.index(tokens([f"{title} {text}" for title, text in pool]), show_progress=False)

    def search(question: str, count: int) -> list[Paragraph]:
        found = index.retrieve(tokens([question]), k=count, show_progress=False).documents[0]
        return [pool[number] for number in found]

    return search


def knowledge(pool: list[Paragraph], place: Path) -> Callable[[str, int], list[Paragraph]]:
    """A long paragraph is several passages, and each takes up a place among the results."""
    articles = defaultdict(list)
    for title, text in pool:
        articles[title].append(text)
    folder = place / "documents"
    folder.mkdir()
    for number, (title, texts) in enumerate(articles.items()):
        sections = (f"# {title}\n\n{text}\n\n" for text in texts)
        (folder / f"{number}.md").write_text("".join(sections), "utf-8")
    library = open_library((folder,))
    titles = list(articles)

    def search(question: str, count: int) -> list[Paragraph]:
        found = []
        for source, _ in library.search(question, embed_texts([question])[0], count):
            title = titles[int(source.name.partition(".")[0])]
            part = source.text.removeprefix(f"{title}: ")
            found.append((title, next((text for text in articles[title] if part in text), "")))
        return found

    return search


def compare(path: Path, place: Path) -> None:
    pool, cases = read(path)
    print(f"\n{path.name}: {len(cases)} questions, {len(pool)} paragraphs. Recall at {DEPTHS}")
    recalls = {}
    for name, search in {"BM25": bm25(pool), "knowledge": knowledge(pool, place)}.items():
        recalls[name] = np.array(
            [
                [len(needed.intersection(search(question, k))) / len(needed) for k in DEPTHS]
                for question, needed in cases
            ]
        )
        print(f"{name:12}", *(f"{mean:14.3f}" for mean in recalls[name].mean(axis=0)))
    gains = (recalls["knowledge"] - recalls["BM25"]).T
    spreads = (1.96 * statistics.stdev(gain) / len(gain) ** 0.5 for gain in gains)
    print(
        "gain, 95%   ", *(f"{g.mean():+.3f} ± {s:.3f}" for g, s in zip(gains, spreads, strict=True))
    )


def recall_speed(texts: list[str], questions: list[str], place: Path) -> None:
    """The texts are sentences of the data. Embedding them all would take a quarter of an hour, so
    the vectors are the questions' with noise added, which costs a search just as much."""
    os.environ["MOOTHALL_HOME"] = str(place)
    chance = np.random.default_rng(0)
    store = MemoryStore()
    queries = [(question, embed_texts([question])[0]) for question in questions]
    centres = np.stack([np.frombuffer(vector, np.float32) for _, vector in queries])
    vectors = centres[chance.integers(len(centres), size=MEMORIES)]
    vectors += chance.normal(0, 0.05, vectors.shape).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    whose = {"agent": "a", "asker": "b", "shared": False, "kind": "fact", "fields": {}}
    pairs = chance.integers(len(texts), size=(MEMORIES, 2)).tolist()
    memories = [Memory.new(about=texts[a], text=texts[b], **whose) for a, b in pairs]
    store.add(memories, [vector.tobytes() for vector in vectors])

    def timed(question: str, vector: bytes) -> float:
        start = time.perf_counter()
        assert store.recall("a", "b", question, vector, 6)
        return 1000 * (time.perf_counter() - start)

    def scanned(vector: bytes) -> float:
        start = time.perf_counter()
        np.argpartition(-np.einsum("ij,j->i", vectors, np.frombuffer(vector, np.float32)), 6)
        return 1000 * (time.perf_counter() - start)

    print(f"\n{MEMORIES:,} memories. The first recall of a process: {timed(*queries[0]):.0f} ms")
    times = [(timed(question, vector), scanned(vector)) for question, vector in queries]
    for name, each in zip(("recall", "a bare NumPy scan"), np.array(times).T, strict=True):
        median, high, most = np.percentile(each, [50, 95, 100])
        print(f"{name:18} median {median:.1f} ms, 95% {high:.1f}, most {most:.1f}")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as temporary:
            compare(Path(argument), Path(temporary))
    pool, cases = read(Path(sys.argv[1]))
    sentences = [sentence for _, text in pool for sentence in text.split(". ")]
    with tempfile.TemporaryDirectory() as temporary:
        recall_speed(sentences, [question for question, _ in cases], Path(temporary))
