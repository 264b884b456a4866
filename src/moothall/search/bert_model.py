"""Fetch a small BERT model that search uses, and run it on one text or one pair at a time."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moothall.config.environment import Settings
from moothall.errors import SetupError, explain_failure
from moothall.formats.text import replace_surrogates
from moothall.weights.downloads import build_once, cache_name
from moothall.weights.encoders import CONFIG, WEIGHTS, convert_encoder, open_session

if TYPE_CHECKING:
    from moothall.weights.bert import Head
    from moothall.weights.onnx_encoder import EncoderBuilder

_TOKENIZER = "tokenizer.json"
_FORMAT = "v1"
"""Part of a converted model's path. Change it with the graph, so that old ones are not loaded."""


class BertUse(NamedTuple):
    """What a model is used for."""

    head: "Head"
    max_tokens: int
    purpose: str
    """Completes "the model, which ..." in an error."""
    setting: str
    """The environment variable that names the model."""


class BertModel:
    """A model on the CPU. Creating one downloads and converts it, or raises SetupError."""

    def __init__(self, name: str, use: BertUse) -> None:
        from tokenizers import Tokenizer

        folder = fetch(name, use)
        remedy = f"Delete {folder}, and it will be made again."
        with explain_failure(f"Cannot load {name}", remedy):
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
            self._session = open_session(folder)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(use.max_tokens)

    def read(self, text: str, second: str | None = None) -> NDArray[np.float32]:
        """Return what the model's head makes of a text, or of a pair."""
        encoded = self._tokenizer.encode(
            replace_surrogates(text), None if second is None else replace_surrogates(second)
        )
        inputs = {"tokens": encoded.ids, "positions": list(range(len(encoded)))}
        if second is not None:
            inputs["segments"] = encoded.type_ids
        arrays = {name: np.array(values, np.int64) for name, values in inputs.items()}
        [logits] = self._session.run(None, arrays)
        return np.asarray(logits, np.float32)


def fetch(name: str, use: BertUse) -> Path:
    """Return the folder of the converted model, which the first call downloads."""
    cached = cache_name(name, (CONFIG, _TOKENIZER, WEIGHTS), "model", f"Set {use.setting} to")
    with explain_failure(
        f"Cannot get {name}, which {use.purpose}",
        f"Check the network and the disk, or set {use.setting} to none.",
    ):
        convert = partial(convert_encoder, name, _TOKENIZER, partial(_builder_for, use))
        return build_once(Settings().cache / "embeddings" / f"{cached}.{_FORMAT}", convert)


def _builder_for(use: BertUse, source: str, config: dict[str, Any]) -> "EncoderBuilder":
    from moothall.weights import bert

    if not bert.is_supported(config):
        raise SetupError(f"{source} is no BERT model. Set {use.setting} to one, or to none.")
    return bert.BertBuilder(config, use.head)
