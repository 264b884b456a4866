"""Fetch a transformer encoder, convert it to ONNX, and open the result on ONNX Runtime."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moothall.weights.downloads import download, is_local_folder

if TYPE_CHECKING:
    from moothall.weights.onnx_encoder import EncoderBuilder

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
_GRAPH = "model.onnx"


def convert_encoder(
    source: str,
    tokenizer_file: str,
    builder_for: Callable[[str, dict[str, Any]], "EncoderBuilder"],
    staging: Path,
) -> Path:
    """Return a new folder in `staging`, with the source's graph, config and tokenizer.

    `builder_for` takes the source and its config. It may raise before the weights are fetched.
    """
    is_remote = not is_local_folder(source)
    published = staging if is_remote else Path(source).expanduser()
    if is_remote:
        download(source, [CONFIG], staging)
    builder = builder_for(source, read_config(published))
    if is_remote:
        download(source, [tokenizer_file, WEIGHTS], staging)
    converted = staging / "converted"
    shutil.rmtree(converted, ignore_errors=True)  # an interrupted run may have left a part
    converted.mkdir(parents=True)
    builder.convert(published / WEIGHTS, converted / _GRAPH)
    for file in (CONFIG, tokenizer_file):
        shutil.copyfile(published / file, converted / file)
    return converted


def read_config(folder: Path) -> Any:
    return json.loads((folder / CONFIG).read_bytes())


def open_session(folder: Path) -> Any:
    """Return an ONNX Runtime session, on the CPU, for the converted encoder in the folder."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Threads that spin while they wait make a busy machine several times slower.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(
        folder / _GRAPH, options, providers=["CPUExecutionProvider"]
    )
