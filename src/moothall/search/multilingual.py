"""Compute embeddings in which texts of the same meaning lie close, whatever their languages."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from moothall.config.environment import Settings
from moothall.errors import SetupError, explain_failure
from moothall.formats.text import replace_surrogates
from moothall.weights.downloads import build_once, cache_name
from moothall.weights.encoders import CONFIG, WEIGHTS, convert_encoder, open_session

if TYPE_CHECKING:
    from moothall.weights.onnx_encoder import EncoderBuilder

_TOKENIZER = "tokenizer.json"
_MAX_TOKENS = 128
"""The longest texts that the default model was trained on."""
_FORMAT = "v1"
"""Part of a converted model's path. Change it with the graph, so that old ones are not loaded."""
_SETTING = "MOOTHALL_EMBEDDINGS_MULTILINGUAL"


class MultilingualEmbedder:
    """A mean-pooled BERT model. Creating one downloads and converts it, or raises SetupError."""

    def __init__(self, name: str) -> None:
        from tokenizers import Tokenizer

        self.name = name
        folder = fetch(name)
        remedy = f"Delete {folder}, and it will be made again."
        with explain_failure(f"Cannot load {name}", remedy):
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            self._session = open_session(folder)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def everyday_words(self, text: str) -> list[str]:
        """Return none. A vocabulary of many languages cannot tell common words from names."""
        return []

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Return a unit vector of float32 for each text."""
        return [self._embed_one(text) for text in texts]

    def _embed_one(self, text: str) -> bytes:
        tokens = np.array(self._tokenizer.encode(replace_surrogates(text)).ids, np.int64)
        positions = np.arange(len(tokens), dtype=np.int64)
        [states] = self._session.run(None, {"tokens": tokens, "positions": positions})
        mean = states.mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32).tobytes()


def fetch(name: str) -> Path:
    """Return the folder of the converted model, which the first call downloads."""
    cached = cache_name(name, (CONFIG, _TOKENIZER, WEIGHTS), "model", f"Set {_SETTING} to")
    with explain_failure(
        f"Cannot get {name}, which searches in other languages than English",
        f"Check the network and the disk, or set {_SETTING} to none.",
    ):
        convert = partial(convert_encoder, name, _TOKENIZER, _builder_for)
        return build_once(Settings().cache / "embeddings" / f"{cached}.{_FORMAT}", convert)


def _builder_for(source: str, config: dict[str, Any]) -> "EncoderBuilder":
    from moothall.weights import bert

    if not bert.is_supported(config):
        raise SetupError(f"{source} is no BERT model. Set {_SETTING} to one, or to none.")
    return bert.BertBuilder(config, classifies=False)
