"""Turn a DeBERTa-v3 classifier's published weights into an ONNX graph, without PyTorch.

The graph reads one sequence at a time, so it needs neither padding nor a mask. Its inputs are
`tokens`, and the two arrays that `positions.relative_positions` gives. Its output is `logits`.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from moothall.weights.onnx_encoder import EncoderBuilder

_LAYOUT = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "relative_attention": True,
    "share_att_key": True,
    "type_vocab_size": 0,
}


def is_supported(config: Mapping[str, Any]) -> bool:
    """Return whether a config.json describes the layout that this module builds."""
    return (
        all(config.get(key) == value for key, value in _LAYOUT.items())
        and sorted(config.get("pos_att_type", ())) == ["c2p", "p2c"]
        and config.get("position_buckets", 0) > 0
        and not config.get("conv_kernel_size")
    )


class DebertaBuilder(EncoderBuilder):
    """Builds the graph for a config that `is_supported`."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._config = config
        graph = helper.make_graph(
            nodes=[],
            name="deberta",
            inputs=[
                helper.make_tensor_value_info("tokens", TensorProto.INT64, ["n"]),
                helper.make_tensor_value_info("buckets", TensorProto.INT64, ["m"]),
                helper.make_tensor_value_info("bucket_of_pair", TensorProto.INT64, ["n", "n"]),
            ],
            outputs=[helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["labels"])],
        )
        heads = config["num_attention_heads"]
        super().__init__(graph, config["hidden_size"], heads, config["layer_norm_eps"])

    def _logits(self) -> str:
        embeddings = self._weight("deberta.embeddings.word_embeddings.weight")
        hidden = self._normalize(self._rows(embeddings, "tokens"), "deberta.embeddings.LayerNorm")
        each_head = self._constant(np.array([self._heads, 1, 1]))
        pairs = self._node("Expand", "bucket_of_pair", each_head)
        pairs_reversed = self._node("Transpose", pairs, perm=[0, 2, 1])

        for number in range(self._config["num_hidden_layers"]):
            layer = f"deberta.encoder.layer.{number}"
            attended = self._attention(hidden, f"{layer}.attention.self", pairs, pairs_reversed)
            hidden = self._finish_layer(hidden, attended, layer)

        first_token = self._node("Gather", hidden, self._constant(np.array([0])))
        pooled = self._node("Gelu", self._linear(first_token, "pooler.dense"))
        return self._node("Squeeze", self._linear(pooled, "classifier"))

    def _attention(self, hidden: str, name: str, pairs: str, pairs_reversed: str) -> str:
        """Disentangled attention: token to token, token to position, and position to token."""
        query = self._split_heads(self._linear(hidden, f"{name}.query_proj"))
        key = self._split_heads(self._linear(hidden, f"{name}.key_proj"))
        value = self._split_heads(self._linear(hidden, f"{name}.value_proj"))
        position_query = self._projected_positions(f"{name}.query_proj")
        position_key = self._projected_positions(f"{name}.key_proj")

        to_position = self._node("GatherElements", self._scores(query, position_key), pairs, axis=2)
        from_position = self._node(
            "GatherElements", self._scores(key, position_query), pairs_reversed, axis=2
        )
        scores = self._node("Add", self._scores(query, key), to_position)
        scores = self._node("Add", scores, self._node("Transpose", from_position, perm=[0, 2, 1]))

        return self._attend(scores, value)

    def _projected_positions(self, name: str) -> str:
        """Project the position table here, and not on every run: it needs no input."""
        table = self._weight("deberta.encoder.rel_embeddings.weight")
        variance = table.var(axis=1, keepdims=True) + self._config["layer_norm_eps"]
        table = (table - table.mean(axis=1, keepdims=True)) / np.sqrt(variance)
        table = table * self._weight("deberta.encoder.LayerNorm.weight")
        table = table + self._weight("deberta.encoder.LayerNorm.bias")
        projected = table @ self._weight(f"{name}.weight").T + self._weight(f"{name}.bias")
        return self._split_heads(self._rows(projected, "buckets"))

    def _scores(self, left: str, right: str) -> str:
        scale = 1 / math.sqrt(3 * self._head_size)  # three kinds of score are summed
        return self._node("FusedMatMul", left, right, domain="com.microsoft", transB=1, alpha=scale)
