"""Convert a SmolLM2 model from safetensors to GGUF, a slice at a time and without PyTorch."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray
from tqdm import tqdm

from moothall.errors import SetupError

Quant = gguf.GGMLQuantizationType

_VOCABULARY = 49152
_ROWS_AT_ONCE = 64
_SMALL = 1e9
"""Models with fewer weights than this lose too much at four bits."""


def require_known_layout(folder: Path, repository: str) -> None:
    config = _json(folder / "config.json")
    if (config.get("model_type"), config.get("vocab_size")) != ("llama", _VOCABULARY):
        raise SetupError(
            f"{repository} has no GGUF file, and only SmolLM2 models can be converted. "
            "Name a repository that has one; their names often end in -GGUF."
        )


def to_gguf(folder: Path) -> Path:
    config, output = _json(folder / "config.json"), folder / "converted.gguf"
    tensors = SafetensorsLocal(folder / "model.safetensors").tensors
    small = sum(np.prod(tensor.shape) for tensor in tensors.values()) < _SMALL
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])

    writer = gguf.GGUFWriter(output, "llama")
    _describe_network(writer, config)
    _describe_tokenizer(writer, folder)
    plan = []
    for original, tensor in tensors.items():
        name = str(names.get_name(original, try_suffixes=(".weight",)))
        quant = Quant.Q8_0 if small or name == "token_embd.weight" else Quant.Q4_0
        quant = Quant.F32 if len(tensor.shape) == 1 else quant
        packed = gguf.quant_shape_to_byte_shape(tensor.shape, quant)
        writer.add_tensor_info(name, packed, np.dtype(np.uint8), int(np.prod(packed)), quant)
        plan.append((name, tensor, quant))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    for name, tensor, quant in tqdm(plan, "Converting", unit="tensor", disable=None):
        writer.write_tensor_data(_packed(tensor, quant, heads.get(name.split(".")[-2])))
    writer.close()
    return output


def _packed(tensor: LocalTensor, quant: Quant, heads: int | None) -> NDArray[Any]:
    if tensor.dtype != "BF16":
        raise SetupError(f"Cannot convert {tensor.dtype} weights. Name a repository with a GGUF.")
    rows = np.asarray(tensor.mmap_bytes()).view(np.uint16).reshape(-1, tensor.shape[-1])
    if heads:
        # Transformers rotates the two halves of each head; llama.cpp rotates neighbouring pairs.
        rows = rows[np.arange(len(rows)).reshape(heads, 2, -1).transpose(0, 2, 1).ravel()]
    slices = np.array_split(rows, -(-len(rows) // _ROWS_AT_ONCE))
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


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    vocabulary = gguf.SpecialVocab(folder, load_merges=True)
    vocabulary.add_special_token = {"bos": False}
    vocabulary.add_to_gguf(writer, quiet=True)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
