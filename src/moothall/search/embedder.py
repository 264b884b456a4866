"""Sentence embeddings, on the CPU."""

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
            place = str(Settings().cache)
            self._model = TextEmbedding(name, place, threads=1, specific_model_path=folder)
            tokenizer = json.loads(Path(folder, "tokenizer.json").read_bytes())
            self._vocabulary = frozenset(tokenizer["model"]["vocab"])
        except Exception as error:
            raise SetupError(
                f"The embedding model {name} could not be had ({describe_error(error):.120}). "
                "Check the network, and start Moothall again."
            ) from None

    def everyday_words(self, text: str) -> list[str]:
        """Those written in lower case that the model knows whole, as few names or secrets are."""
        bare = (word.strip('.,;:!?"()') for word in text.split())
        return [w for w in bare if w.isalpha() and w.islower() and w in self._vocabulary]

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """For each text, a vector of length one, as float32."""
        vectors = self._model.embed(texts, batch_size=1)  # padding a batch costs more than it saves
        return [np.asarray(vector, np.float32).tobytes() for vector in vectors]


def shared_embedder() -> Embedder | None:
    """This process's model. Without one, a search goes by words alone."""
    return _loaded(Settings().embeddings)


def embed_texts(texts: Sequence[str]) -> Sequence[bytes | None]:
    return embedder.embed(texts) if (embedder := shared_embedder()) else [None] * len(texts)


@cache
def _loaded(name: str) -> Embedder | None:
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
