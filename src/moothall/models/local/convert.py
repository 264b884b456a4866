"""Convert a SmolLM model from safetensors to GGUF, a slice at a time and without PyTorch."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from moothall.errors import SetupError

Quant = gguf.GGMLQuantizationType

_ROWS_AT_ONCE = 64
_MIN_WEIGHTS_FOR_FOUR_BITS = 1e9
"""Models with fewer weights than this lose too much at four bits."""


class _Family(NamedTuple):
    """What llama.cpp calls a family's network, and its way of splitting text."""

    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str


_FAMILIES = {
    ("llama", 49_152): _Family(gguf.MODEL_ARCH.LLAMA, "smollm"),
    ("smollm3", 128_256): _Family(gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
}
"""By the model's type and the size of its vocabulary."""


def require_known_layout(folder: Path, repository: str) -> None:
    """Raise SetupError unless the folder's config.json describes a model that can be converted."""
    if _family_of(_read_json(folder / "config.json")) is None:
        raise SetupError(
            f"{repository} has no GGUF file, and only SmolLM2 and SmolLM3 can be converted. "
            "Name a repository that has one; their names often end in -GGUF."
        )


def to_gguf(folder: Path) -> Path:
    """Convert the model in the folder, and return the GGUF file that is written there."""
    config = _read_json(folder / "config.json")
    family = _family_of(config)
    assert family is not None
    output = folder / "converted.gguf"
    shards = map(SafetensorsLocal, sorted(folder.glob("model*.safetensors")))
    tensors = {name: tensor for shard in shards for name, tensor in shard.tensors.items()}
    weight_count = sum(math.prod(tensor.shape) for tensor in tensors.values())
    needs_eight_bits = weight_count < _MIN_WEIGHTS_FOR_FOUR_BITS
    names = gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"])

    writer = gguf.GGUFWriter(output, gguf.MODEL_ARCH_NAMES[family.architecture])
    _describe_network(writer, config)
    _describe_tokenizer(writer, folder, family)
    plan = []
    for original, tensor in tensors.items():
        name = str(names.get_name(original, try_suffixes=(".weight",)))
        quant = _choose_quant(name, tensor, needs_eight_bits)
        packed = gguf.quant_shape_to_byte_shape(tensor.shape, quant)
        writer.add_tensor_info(name, packed, np.dtype(np.uint8), int(np.prod(packed)), quant)
        plan.append((name, tensor, quant))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    console = Console(stderr=True)
    progress = track(plan, "Converting", console=console, disable=not console.is_terminal)
    for name, tensor, quant in progress:
        writer.write_tensor_data(_quantize(tensor, quant, heads.get(name.split(".")[-2])))
    writer.close()
    return output


def _family_of(config: dict[str, Any]) -> _Family | None:
    return _FAMILIES.get((config.get("model_type", ""), config.get("vocab_size", 0)))


def _choose_quant(name: str, tensor: LocalTensor, needs_eight_bits: bool) -> Quant:
    if len(tensor.shape) == 1:
        return Quant.F32
    return Quant.Q8_0 if needs_eight_bits or name == "token_embd.weight" else Quant.Q4_0


def _quantize(tensor: LocalTensor, quant: Quant, heads: int | None) -> NDArray[Any]:
    if tensor.dtype != "BF16":
        raise SetupError(f"Cannot convert {tensor.dtype} weights. Name a repository with a GGUF.")
    rows = np.asarray(tensor.mmap_bytes()).view(np.uint16).reshape(-1, tensor.shape[-1])
    if heads:
        # Transformers rotates the two halves of each head; llama.cpp rotates neighbouring pairs.
        rows = rows[np.arange(len(rows)).reshape(heads, 2, -1).transpose(0, 2, 1).ravel()]
    slices = np.array_split(rows, math.ceil(len(rows) / _ROWS_AT_ONCE))
    # A bfloat16 is the upper half of a float32.
    floats = ((part.astype(np.uint32) << 16).view(np.float32) for part in slices)
    return np.concatenate([gguf.quantize(part, quant) for part in floats])


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    for add, key in (
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_vocab_size, "vocab_size"),
    ):
        add(config[key])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, family: _Family) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    numbers = tokenizer["model"]["vocab"]
    kinds = {}
    for token in tokenizer["added_tokens"]:
        numbers[token["content"]] = token["id"]
        kind = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        kinds[token["content"]] = kind
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    vocabulary = gguf.SpecialVocab(folder, load_merges=True)
    vocabulary.add_special_token = {"bos": False}
    vocabulary.add_to_gguf(writer, quiet=True)


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
