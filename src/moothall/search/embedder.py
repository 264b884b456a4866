"""Compute sentence embeddings on the CPU."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from moothall.config.environment import Settings
from moothall.errors import SetupError, describe_error
from moothall.weights.downloads import download

_FILES = [
    *("onnx/model.onnx", "config.json"),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"),
]


class Embedder:
    """An embedding model. Creating one downloads it, or raises SetupError."""

    def __init__(self, name: str) -> None:
        """`name` is a Hugging Face repository with a mean-pooled model in onnx/model.onnx."""
        if name == "none":
            raise SetupError("Embeddings are switched off by MOOTHALL_EMBEDDINGS.")
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        self.name = name
        try:
            folder = _fetch(name)
            with suppress(ValueError):  # it has been added before
                source = ModelSource(hf=name)
                TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, source, dim=384)
            cache_folder = str(Settings().cache)
            self._model = TextEmbedding(name, cache_folder, threads=1, specific_model_path=folder)
            tokenizer = json.loads(Path(folder, "tokenizer.json").read_bytes())
            self._vocabulary = frozenset(tokenizer["model"]["vocab"])
        except Exception as error:
            raise SetupError(
                f"The embedding model {name} could not be had ({describe_error(error):.120}). "
                "Check the network, and start Moothall again."
            ) from None

    def everyday_words(self, text: str) -> list[str]:
        """Return the lower-case words that are whole in the vocabulary, as few secrets are."""
        bare = (word.strip('.,;:!?"()') for word in text.split())
        return [
            word for word in bare if word.isalpha() and word.islower() and word in self._vocabulary
        ]

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Return a unit vector of float32 for each text."""
        vectors = self._model.embed(texts, batch_size=1)  # padding a batch costs more than it saves
        return [np.asarray(vector, np.float32).tobytes() for vector in vectors]


def shared_embedder() -> Embedder | None:
    """Return this process's model. Without one, a search goes by words alone."""
    return _load(Settings().embeddings)


def embed_texts(texts: Sequence[str]) -> Sequence[bytes | None]:
    """Return each text's embedding, or None for each if there is no model."""
    embedder = shared_embedder()
    return embedder.embed(texts) if embedder else [None] * len(texts)


@cache
def _load(name: str) -> Embedder | None:
    try:
        return None if name == "none" else Embedder(name)
    except SetupError as error:
        logging.getLogger("moothall").warning("Search goes by words alone. %s", error)
        return None


def _fetch(name: str) -> str:
    folder = Settings().cache / "embeddings" / name.replace("/", "--")
    # A download appears only when it is whole.
    if missing := [file for file in _FILES if not (folder / file).exists()]:
        download(name, missing, folder)
    return str(folder)
