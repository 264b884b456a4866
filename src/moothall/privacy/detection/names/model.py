"""Fetch, load and run the model that tells which words are a person's name."""

import threading
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moothall.config.environment import Settings
from moothall.errors import SetupError, explain_failure
from moothall.formats.text import replace_surrogates
from moothall.privacy.detection.digest_cache import DigestCache
from moothall.weights.downloads import build_once, cache_name
from moothall.weights.encoders import CONFIG, WEIGHTS, convert_encoder, open_session, read_config

if TYPE_CHECKING:
    from moothall.weights.onnx_encoder import EncoderBuilder

_VOCABULARY = "vocab.txt"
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
        from tokenizers import BertWordPieceTokenizer

        self._recent: DigestCache[NDArray[np.float32]] = DigestCache(20_000)
        config = read_config(folder)
        self._window: int = config["max_position_embeddings"]
        self._persons = _person_labels(config)
        self._plain = [int(number) for number, label in config["id2label"].items() if label == "O"]
        self._tokenizer = BertWordPieceTokenizer(str(folder / _VOCABULARY), lowercase=False)
        self._common = frozenset(filter(str.islower, self._tokenizer.get_vocab()))

        self._session = open_session(folder)

    def is_common(self, word: str) -> bool:
        """Whether the word is often written in lower case, as "Will" is and "Patricia" is not."""
        return word.lower() in self._common

    def score_words(self, words: Sequence[str]) -> list[WordScores]:
        """Return the scores of each word of a sentence."""
        sentence = " ".join(words)
        rows = self._recent.get(sentence)
        if rows is None:
            rows = self._run([replace_surrogates(word) for word in words])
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
    with explain_failure(
        f"Cannot get {source}, which finds the names to redact",
        "Check the network and the disk, set MOOTHALL_NAMES_MODEL to a folder that has it, or list "
        "the kinds under `redact` without `name`.",
    ):
        convert = partial(convert_encoder, source, _VOCABULARY, _builder_for)
        folder = build_once(_cached_at(source), convert)
    with _loading:
        return _load(folder)


@cache
def _load(folder: Path) -> NameModel:
    remedy = f"Delete {folder}, and it will be made again."
    with explain_failure("Cannot load the model that finds the names to redact", remedy):
        return NameModel(folder)


def _cached_at(source: str) -> Path:
    files = (CONFIG, _VOCABULARY, WEIGHTS)
    name = cache_name(source, files, "model", "Set MOOTHALL_NAMES_MODEL to")
    return Settings().cache / "names" / f"{name}.{_FORMAT}"


def _builder_for(source: str, config: dict[str, Any]) -> "EncoderBuilder":
    from moothall.weights import bert

    if not bert.is_supported(config) or not _person_labels(config):
        raise SetupError(
            f"{source} cannot find names. Set MOOTHALL_NAMES_MODEL to a cased BERT or DistilBERT "
            "token classifier that has the label `B-PER`."
        )
    return bert.BertBuilder(config, "token labels")


def _person_labels(config: dict[str, Any]) -> list[int]:
    labels = config.get("id2label", {})
    return [int(number) for number, label in labels.items() if label.endswith(("PER", "PERSON"))]
