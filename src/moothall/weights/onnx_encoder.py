"""Build the parts that the ONNX graphs of all transformer encoders share.

Weights are stored in 8 bits, with a scale for each short block. Activations are rounded by the
block too, because encoders have a few very large ones, which ruin a scale that a layer shares.
"""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_BLOCK = 128


class EncoderBuilder(ABC):
    """A base for building an encoder's graph. Methods add nodes, and return the result's name."""

    def __init__(self, graph: onnx.GraphProto, width: int, heads: int, epsilon: float) -> None:
        self._graph = graph
        self._heads = heads
        self._head_size = width // heads
        self._epsilon = epsilon

    def convert(self, weights: Path, target: Path) -> None:
        """Write the graph to `target`, and its weights beside it, where processes share them."""
        with safe_open(weights, framework="numpy") as tensors:
            self._tensors = tensors
            logits = self._logits()
        self._graph.node.append(helper.make_node("Identity", [logits], ["logits"]))
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(self._graph, opset_imports=operators, ir_version=9)
        onnx.save(model, target, save_as_external_data=True, location="weights.bin")

    @abstractmethod
    def _logits(self) -> str:
        """Add all nodes from the graph's inputs to its output."""

    def _finish_layer(self, hidden: str, attended: str, layer: str) -> str:
        """Add what follows a layer's attention: its projection, and the feed-forward network."""
        hidden = self._residual(hidden, attended, f"{layer}.attention.output")
        widened = self._node("Gelu", self._linear(hidden, f"{layer}.intermediate.dense"))
        return self._residual(hidden, widened, f"{layer}.output")

    def _attend(self, scores: str, value: str) -> str:
        """Weigh the values by the scores, and join the heads again."""
        attended = self._node("MatMul", self._node("Softmax", scores), value)
        by_token = self._node("Transpose", attended, perm=[1, 0, 2])
        return self._node("Reshape", by_token, self._constant(np.array([0, -1])))

    def _split_heads(self, value: str) -> str:
        shape = self._constant(np.array([-1, self._heads, self._head_size]))
        return self._node("Transpose", self._node("Reshape", value, shape), perm=[1, 0, 2])

    def _residual(self, hidden: str, update: str, name: str) -> str:
        total = self._node("Add", hidden, self._linear(update, f"{name}.dense"))
        return self._normalize(total, f"{name}.LayerNorm")

    def _normalize(self, value: str, name: str) -> str:
        scale = self._constant(self._weight(f"{name}.weight"))
        bias = self._constant(self._weight(f"{name}.bias"))
        return self._node("LayerNormalization", value, scale, bias, epsilon=self._epsilon)

    def _linear(self, value: str, name: str) -> str:
        weight = self._weight(f"{name}.weight")
        outputs, inputs = weight.shape
        blocks = weight.reshape(outputs, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        rounded = (np.rint(blocks / scales[:, :, None]) + 128).astype(np.uint8)
        product = self._node(
            "MatMulNBits",
            value,
            self._constant(rounded),
            self._constant(scales),
            domain="com.microsoft",
            K=inputs,
            N=outputs,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=4,  # multiply in 8 bits as well
        )
        return self._node("Add", product, self._constant(self._weight(f"{name}.bias")))

    def _rows(self, table: NDArray[np.float32], indices: str) -> str:
        rows = self._node("Gather", self._constant(table.astype(np.float16)), indices)
        return self._node("Cast", rows, to=TensorProto.FLOAT)

    def _weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors.get_tensor(name), np.float32)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
