"""Turn a BERT or DistilBERT model's published weights into an ONNX graph.

The graph reads one sequence at a time, so it needs neither padding nor a mask. Its inputs are
`tokens` and their `positions`, and for a pair of texts their `segments`. Its output is `logits`.
"""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

from moothall.weights.onnx_encoder import EncoderBuilder

Head = Literal["states", "token labels", "pair score"]
"""What `logits` holds: a row of states or of labels' scores for each token, or one score in all."""

_DISTILLED_NAMES = {
    "bert.": "distilbert.",
    "encoder.": "transformer.",
    "self.query": "q_lin",
    "self.key": "k_lin",
    "self.value": "v_lin",
    "attention.output.dense": "attention.out_lin",
    "attention.output.LayerNorm": "sa_layer_norm",
    "intermediate.dense": "ffn.lin1",
    "output.dense": "ffn.lin2",
    "output.LayerNorm": "output_layer_norm",
}
"""DistilBERT is BERT with other names for its weights. They are replaced in this order."""


def is_supported(config: Mapping[str, Any]) -> bool:
    """Whether a config.json describes a layout that this module builds."""
    return (
        config.get("model_type") in ("bert", "distilbert")
        and config.get("hidden_act", config.get("activation")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


class BertBuilder(EncoderBuilder):
    """Builds the graph for a config that `is_supported`."""

    def __init__(self, config: Mapping[str, Any], head: Head) -> None:
        self._head = head
        self._is_distilled = config["model_type"] == "distilbert"
        self._layers: int = config["n_layers" if self._is_distilled else "num_hidden_layers"]
        width = config["dim" if self._is_distilled else "hidden_size"]
        heads = config["n_heads" if self._is_distilled else "num_attention_heads"]
        inputs = ["tokens", "positions", *(["segments"] if head == "pair score" else [])]
        graph = helper.make_graph(
            nodes=[],
            name="bert",
            inputs=[helper.make_tensor_value_info(i, TensorProto.INT64, ["n"]) for i in inputs],
            outputs=[
                helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["rows", "scores"])
            ],
        )
        super().__init__(graph, width, heads, config.get("layer_norm_eps", 1e-12))

    def _logits(self) -> str:
        hidden = self._embeddings()
        for number in range(self._layers):
            layer = f"bert.encoder.layer.{number}"
            attended = self._attention(hidden, f"{layer}.attention.self")
            hidden = self._finish_layer(hidden, attended, layer)
        if self._head == "pair score":
            first = self._node("Gather", hidden, self._constant(np.array([0])))
            hidden = self._node("Tanh", self._linear(first, "bert.pooler.dense"))
        return hidden if self._head == "states" else self._linear(hidden, "classifier")

    def _embeddings(self) -> str:
        words = self._weight("bert.embeddings.word_embeddings.weight")
        places = self._weight("bert.embeddings.position_embeddings.weight")
        total = self._node("Add", self._rows(words, "tokens"), self._rows(places, "positions"))
        if not self._is_distilled:
            kinds = self._weight("bert.embeddings.token_type_embeddings.weight")
            is_pair = self._head == "pair score"
            segments = self._rows(kinds, "segments") if is_pair else self._constant(kinds[0])
            total = self._node("Add", total, segments)
        return self._normalize(total, "bert.embeddings.LayerNorm")

    def _attention(self, hidden: str, name: str) -> str:
        query = self._split_heads(self._linear(hidden, f"{name}.query"))
        key = self._split_heads(self._linear(hidden, f"{name}.key"))
        value = self._split_heads(self._linear(hidden, f"{name}.value"))
        scale = 1 / math.sqrt(self._head_size)
        scores = self._node(
            "FusedMatMul", query, key, domain="com.microsoft", transB=1, alpha=scale
        )
        return self._attend(scores, value)

    def _weight(self, name: str) -> NDArray[np.float32]:
        if self._head == "states":  # a model without a head has no name for its body
            name = name.removeprefix("bert.")
        if self._is_distilled:
            for usual, distilled in _DISTILLED_NAMES.items():
                name = name.replace(usual, distilled)
        return super()._weight(name)
