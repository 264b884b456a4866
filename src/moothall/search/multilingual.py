"""Compute embeddings in which texts of the same meaning lie close, whatever their languages."""

from collections.abc import Sequence

import numpy as np

from moothall.search.bert_model import BertModel, BertUse

MULTILINGUAL = BertUse(
    head="states",
    max_tokens=128,  # the longest texts that the default model was trained on
    purpose="searches in other languages than English",
    setting="MOOTHALL_EMBEDDINGS_MULTILINGUAL",
)


class MultilingualEmbedder:
    """A mean-pooled BERT model. Creating one downloads and converts it, or raises SetupError."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._model = BertModel(name, MULTILINGUAL)

    def everyday_words(self, text: str) -> list[str]:
        """Return none. A vocabulary of many languages cannot tell common words from names."""
        return []

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """Return a unit vector of float32 for each text."""
        means = (self._model.read(text).mean(axis=0) for text in texts)
        return [np.asarray(mean / np.linalg.norm(mean), np.float32).tobytes() for mean in means]
