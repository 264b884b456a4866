"""Find or fetch the GGUF file for `local` and `local:SOURCE`."""

import hashlib
import logging
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from moothall.config.environment import Settings
from moothall.errors import SetupError, explain_failure
from moothall.models.local.parts import is_split_part, part_names, part_paths
from moothall.weights.downloads import build_once, download

log = logging.getLogger("moothall")

DEFAULT_SOURCE = "HuggingFaceTB/SmolLM3-3B"
_READY_MADE = {DEFAULT_SOURCE: "ggml-org/SmolLM3-3B-GGUF/SmolLM3-Q4_K_M.gguf"}
"""The GGUF file to try before a repository's own weights, which are three times the size."""
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_CHAT_TEMPLATE = "chat_template.jinja"
_PREFERRED_QUANTS = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")


def cache_path(source: str) -> Path:
    """Return where the source is cached: a file, or a folder for a model in parts."""
    return Settings().cache / "models" / f"{source.removesuffix('.gguf').replace('/', '--')}.gguf"


def is_at_hand(source: str) -> bool:
    """Return whether the source needs no download."""
    return Path(source).expanduser().is_file() or cache_path(source).exists()


def sample_digest(path: Path) -> str:
    """Hash samples from all over a model's files. Reading gigabytes would delay each start."""
    digest = hashlib.sha256()
    for part in part_paths(path):
        size = part.stat().st_size
        digest.update(str(size).encode())
        with part.open("rb") as file:
            for piece in range(1000):
                file.seek(size * piece // 1000)
                digest.update(file.read(1024))
    return digest.hexdigest()


def ensure_weights(source: str) -> Path:
    """Return the file to load, the model's only or first part. Download it if need be."""
    path = Path(source).expanduser()
    if not path.is_file():
        cached = _from_hugging_face(source)
        path = min(cached.glob("*.gguf"), default=cached) if cached.is_dir() else cached
    parts = part_paths(path)
    if missing := next((part for part in parts if not part.exists()), None):
        raise SetupError(
            f"The model is in {len(parts)} parts, and {missing} is missing. Put it there."
        )
    return parts[0]


def _from_hugging_face(source: str) -> Path:
    min_slashes = 2 if source.endswith(".gguf") else 1
    if source.startswith((".", "/", "~")) or source.count("/") < min_slashes:
        raise SetupError(
            f"There is no file {source}. After local: give a GGUF file, a Hugging Face repository "
            "(OWNER/NAME), or a file in one (OWNER/NAME/FILE.gguf)."
        )
    cached = cache_path(source)
    remedy = "Check the name, the network and the disk, or give a file with local:PATH.gguf."
    with explain_failure(f"Cannot get {source} from Hugging Face", remedy):
        if cached.is_file() and is_split_part(cached):  # 0.1.0 fetched one part alone
            cached.unlink(missing_ok=True)
        return build_once(cached, partial(_fetch, source))


def _fetch(source: str, staging: Path) -> Path:
    from huggingface_hub import errors, list_repo_files

    if source in _READY_MADE:
        try:
            return _fetch(_READY_MADE[source], staging)
        except (errors.HfHubHTTPError, errors.EntryNotFoundError):
            log.info("The ready-made GGUF file is unavailable, so the weights will be converted.")
    owner, name, *file = source.split("/", 2)
    repository = f"{owner}/{name}"
    files = file or list_repo_files(repository)
    ggufs = [each for each in files if each.endswith(".gguf") and "mmproj" not in each]
    if ggufs:
        preferred = (each for quant in _PREFERRED_QUANTS for each in ggufs if quant in each.lower())
        return _fetch_parts(repository, part_names(next(preferred, ggufs[0])), staging)
    return _fetch_and_convert(repository, files, staging)


def _fetch_and_convert(repository: str, files: list[str], staging: Path) -> Path:
    from moothall.models.local import convert

    shards = [file for file in files if fnmatch(file, "model*.safetensors")]
    if not (shards and set(_DESCRIPTIONS) <= set(files)):
        raise SetupError(f"{repository} has no GGUF file. Name a repository that has one.")
    descriptions = [file for file in files if file in (*_DESCRIPTIONS, _CHAT_TEMPLATE)]
    download(repository, descriptions, staging)
    convert.require_known_layout(staging, repository)
    download(repository, shards, staging)
    return convert.to_gguf(staging)


def _fetch_parts(repository: str, names: list[str], staging: Path) -> Path:
    """Download a whole file, or a folder of parts under the names that llama.cpp looks for."""
    download(repository, names, staging, will_convert=False)
    if len(names) == 1:
        return staging / names[0]
    folder = staging / "all.parts"
    folder.mkdir(exist_ok=True)
    for name in names:
        (staging / name).replace(folder / Path(name).name)
    return folder
