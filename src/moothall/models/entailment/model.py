"""Fetch, load and run an entailment model."""

import threading
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from moothall.config.environment import Settings
from moothall.errors import SetupError, explain_failure
from moothall.models.entailment.positions import relative_positions
from moothall.weights.downloads import build_once, cache_name, is_local_folder
from moothall.weights.encoders import CONFIG, WEIGHTS, convert_encoder, open_session, read_config

if TYPE_CHECKING:
    from moothall.weights.onnx_encoder import EncoderBuilder

_TOKENIZER = "tokenizer.json"
_LABELS = ("entailment", "contradiction")
_GRAPH_VERSION = "v1"
"""Part of a converted model's path. Change it with the graph, so that old ones are not loaded."""

_load_lock = threading.Lock()
_run_lock = threading.Lock()
"""One run uses every core, so runs that overlap only take more memory."""


class Relation(NamedTuple):
    """How a claim stands to a premise, as probabilities. The rest is "neither"."""

    entailed: float
    contradicted: float


class EntailmentModel:
    """Tells whether a claim follows from a premise, or is contradicted by it."""

    def __init__(self, name: str, folder: Path) -> None:
        from tokenizers import Tokenizer

        self.name = name
        config = read_config(folder)
        self.window: int = config["max_position_embeddings"]
        """The most tokens that a premise and a claim may have together."""
        self._span: int = config["position_buckets"]
        self._labels = _labels(config)

        self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # A text that spells out "[SEP]" must not be able to end the premise or the claim.
        self._tokenizer.encode_special_tokens = True

        self._session = open_session(folder)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def relation(self, premise: str, claim: str) -> Relation:
        """Classify the claim. Raise ValueError, and cut nothing, if the two exceed the `window`."""
        tokens = np.array(self._tokenizer.encode(premise, claim).ids, np.int64)
        if len(tokens) > self.window:
            raise ValueError(f"{len(tokens)} tokens do not fit the window of {self.name}.")
        positions = relative_positions(len(tokens), self._span, self.window)
        with _run_lock:
            [logits] = self._session.run(None, {"tokens": tokens, **positions})
        odds = np.exp(logits.astype(np.float64) - logits.max())
        return Relation(*(float(odds[self._labels[label]] / odds.sum()) for label in _LABELS))


def load(source: str) -> EntailmentModel:
    """Return this process's one copy of the model in a Hugging Face repository or a folder."""
    remedy = "Check the name, the network and the disk, or give `grounded` a `judge: true`."
    with explain_failure(f"Cannot get the entailment model {source}", remedy):
        convert = partial(convert_encoder, source, _TOKENIZER, _builder_for)
        folder = build_once(_cache_path(source), convert)
    with _load_lock:
        return _load(display_name(source), folder)


def display_name(source: str) -> str:
    """Return the model's name for receipts, which should not give away a path."""
    return Path(source).expanduser().resolve().name if is_local_folder(source) else source


@cache
def _load(name: str, folder: Path) -> EntailmentModel:
    remedy = f"Delete {folder}, and it will be made again."
    with explain_failure(f"Cannot load the entailment model {name}", remedy):
        return EntailmentModel(name, folder)


def _cache_path(source: str) -> Path:
    name = cache_name(source, (CONFIG, _TOKENIZER, WEIGHTS), "entailment model", "Give")
    return Settings().cache / "entailment" / f"{name}.{_GRAPH_VERSION}"


def _builder_for(source: str, config: dict[str, Any]) -> "EncoderBuilder":
    from moothall.models.entailment import deberta

    if not deberta.is_supported(config) or not _labels(config).keys() >= set(_LABELS):
        raise SetupError(
            f"{source} cannot test claims. Name a DeBERTa-v3 classifier that has the labels "
            "`entailment` and `contradiction`."
        )
    return deberta.DebertaBuilder(config)


def _labels(config: dict[str, dict[str, str]]) -> dict[str, int]:
    return {label.lower(): int(number) for number, label in config.get("id2label", {}).items()}
