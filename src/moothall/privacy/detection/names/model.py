"""Fetch, load and run the model that tells which words are a person's name."""

import json
import shutil
import threading
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moothall.config.environment import Settings
from moothall.errors import SetupError, describe_error
from moothall.privacy.detection.digest_cache import DigestCache
from moothall.weights.downloads import build_once, cache_name, download, is_local_folder

_CONFIG = "config.json"
_VOCABULARY = "vocab.txt"
_WEIGHTS = "model.safetensors"
_GRAPH = "model.onnx"
_FORMAT = "v1"
"""Part of a converted model's path. Change it with the graph, so that old ones are not loaded."""

_loading = threading.Lock()
_running = threading.Lock()
"""One run uses every core, so runs that overlap only take more memory."""


class WordScores(NamedTuple):
    """The probabilities that a word is part of a name."""

    person: float
    other: float
    """The probability that it names a place, a firm or the like."""


class NameModel:
    """A token classifier on ONNX Runtime, with its tokenizer."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import BertWordPieceTokenizer

        self._recent: DigestCache[NDArray[np.float32]] = DigestCache(20_000)
        config = json.loads((folder / _CONFIG).read_bytes())
        self._window: int = config["max_position_embeddings"]
        self._persons = _person_labels(config)
        self._plain = [int(number) for number, label in config["id2label"].items() if label == "O"]
        self._tokenizer = BertWordPieceTokenizer(str(folder / _VOCABULARY), lowercase=False)
        self._common = frozenset(filter(str.islower, self._tokenizer.get_vocab()))

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Threads that spin while they wait make a busy machine several times slower.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            folder / _GRAPH, options, providers=["CPUExecutionProvider"]
        )

    def is_common(self, word: str) -> bool:
        """Whether the word is often written in lower case, as "Will" is and "Patricia" is not."""
        return word.lower() in self._common

    def score_words(self, words: Sequence[str]) -> list[WordScores]:
        """Return the scores of each word of a sentence."""
        sentence = " ".join(words)
        rows = self._recent.get(sentence)
        if rows is None:
            rows = self._run([word.encode(errors="replace").decode() for word in words])
            self._recent.put(sentence, rows)
        return [WordScores(*row) for row in rows.tolist()]

    def _run(self, words: list[str]) -> NDArray[np.float32]:
        """Run the model. A sentence that does not fit its window is read in halves."""
        rows = np.zeros((len(words), len(WordScores._fields)), np.float32)
        encoding = self._tokenizer.encode(words, is_pretokenized=True)
        if len(encoding.ids) > self._window:
            half = len(words) // 2
            return np.vstack([self._run(words[:half]), self._run(words[half:])]) if half else rows

        tokens = np.array(encoding.ids, np.int64)
        positions = np.arange(len(tokens), dtype=np.int64)
        with _running:
            [logits] = self._session.run(None, {"tokens": tokens, "positions": positions})
        shares = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        person = shares[:, self._persons].sum(axis=1)
        other = 1 - person - shares[:, self._plain].sum(axis=1)

        for token, word in reversed(list(enumerate(encoding.word_ids))):
            if word is not None:  # the model was trained to label a word's first token
                rows[word] = person[token], other[token]
        return rows


def load_name_model() -> NameModel:
    """Return this process's copy of the model. The first call ever downloads and converts it."""
    source = Settings().names_model
    try:
        folder = build_once(_cached_at(source), partial(_convert, source))
    except SetupError:
        raise
    except Exception as error:
        raise SetupError(
            f"Cannot get {source}, which finds the names to redact "
            f"({describe_error(error):.160}). Check "
            "the network and the disk, set MOOTHALL_NAMES_MODEL to a folder that has it, or list "
            "the kinds under `redact` without `name`."
        ) from None
    with _loading:
        return _load(folder)


@cache
def _load(folder: Path) -> NameModel:
    try:
        return NameModel(folder)
    except Exception as error:
        raise SetupError(
            f"Cannot load the model that finds the names to redact ({describe_error(error):.160}). "
            f"Delete {folder}, and it will be made again."
        ) from None


def _cached_at(source: str) -> Path:
    files = (_CONFIG, _VOCABULARY, _WEIGHTS)
    name = cache_name(source, files, "model", "Set MOOTHALL_NAMES_MODEL to")
    return Settings().cache / "names" / f"{name}.{_FORMAT}"


def _convert(source: str, staging: Path) -> Path:
    from moothall.privacy.detection.names import bert

    is_remote = not is_local_folder(source)
    published = staging if is_remote else Path(source).expanduser()
    if is_remote:
        download(source, [_CONFIG], staging)
    config = json.loads((published / _CONFIG).read_bytes())
    if not bert.is_supported(config) or not _person_labels(config):
        raise SetupError(
            f"{source} cannot find names. Set MOOTHALL_NAMES_MODEL to a cased BERT or DistilBERT "
            "token classifier that has the label `B-PER`."
        )
    if is_remote:
        download(source, [_VOCABULARY, _WEIGHTS], staging)

    converted = staging / "converted"
    shutil.rmtree(converted, ignore_errors=True)  # an interrupted run may have left a part
    converted.mkdir(parents=True)
    bert.convert(config, published / _WEIGHTS, converted / _GRAPH)
    for file in (_CONFIG, _VOCABULARY):
        shutil.copyfile(published / file, converted / file)
    return converted


def _person_labels(config: dict[str, Any]) -> list[int]:
    labels = config.get("id2label", {})
    return [int(number) for number, label in labels.items() if label.endswith(("PER", "PERSON"))]
