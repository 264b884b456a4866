"""Find or fetch the GGUF file for `local` and `local:SOURCE`.

A file appears in the cache only when it is whole, and a lock makes a second first run wait for the
first. So an interrupted download is picked up again, and never mistaken for a model.
"""

import hashlib
import logging
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from moothall.errors import SetupError, describe
from moothall.settings import Settings

log = logging.getLogger("moothall")

DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_PUBLISHED = f"{DEFAULT}-GGUF/smollm2-1.7b-instruct-q4_k_m.gguf"
_SAFETENSORS = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_QUANTS = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")


def cached_at(source: str) -> Path:
    return Settings().cache / "models" / f"{source.removesuffix('.gguf').replace('/', '--')}.gguf"


def sample_digest(path: Path) -> str:
    """Of pieces from all over a file, since reading gigabytes would delay each start."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for piece in range(1000):
            file.seek(size * piece // 1000)
            digest.update(file.read(1024))
    return digest.hexdigest()


def obtain(source: str) -> Path:
    if (path := Path(source).expanduser()).is_file():
        return path
    if source.startswith((".", "/", "~")) or source.count("/") < 1 + source.endswith(".gguf"):
        raise SetupError(
            f"There is no file {source}. After local: give a GGUF file, a Hugging Face repository "
            "(OWNER/NAME), or a file in one (OWNER/NAME/FILE.gguf)."
        )
    target = cached_at(source)
    if target.exists():
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _acquire(FileLock(target.with_suffix(".lock"))):
            if not target.exists():
                staging = target.with_suffix(".download")
                _fetch(source, staging).replace(target)
                shutil.rmtree(staging)
    except SetupError:
        raise
    except Exception as error:
        raise SetupError(
            f"Cannot get {source} from Hugging Face ({describe(error):.160}). Check the name, the "
            "network and the disk, or give a file with local:PATH.gguf."
        ) from None
    return target


def _acquire(lock: FileLock) -> AbstractContextManager[object]:
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        log.info("Another process is fetching this model. Waiting for it.")
        return lock.acquire()


def _fetch(source: str, staging: Path) -> Path:
    from huggingface_hub import errors, list_repo_files

    if source == DEFAULT:
        try:
            return _fetch(_PUBLISHED, staging)
        except (errors.HfHubHTTPError, errors.EntryNotFoundError):
            log.info(
                "The publisher's GGUF file is not to be had, so its weights will be converted."
            )
    owner, name, *file = source.split("/", 2)
    repository = f"{owner}/{name}"
    files = file or list_repo_files(repository)
    if ggufs := [f for f in files if f.endswith(".gguf") and "mmproj" not in f]:
        chosen = next((f for quant in _QUANTS for f in ggufs if quant in f.lower()), ggufs[0])
        _download(repository, (chosen,), staging)
        return staging / chosen

    from moothall.models.local import convert

    if not set(_SAFETENSORS) <= set(files):
        raise SetupError(f"{repository} has no GGUF file. Name a repository that has one.")
    _download(repository, _SAFETENSORS[:-1], staging)
    convert.require_known_layout(staging, repository)
    _download(repository, _SAFETENSORS[-1:], staging)
    return convert.to_gguf(staging)


def _download(repository: str, files: tuple[str, ...], staging: Path) -> None:
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    plans = [hf_hub_download(repository, f, local_dir=staging, dry_run=True) for f in files]
    size = sum(plan.file_size or 0 for plan in plans if plan.will_download)
    needed, free = size * 3 // 2, shutil.disk_usage(staging.parent).free
    if needed > free:
        raise SetupError(
            f"{repository} needs {needed / 1e9:.1f} GB in {staging.parent}, which has "
            f"{free / 1e9:.1f} GB free. Make room, or set MOOTHALL_CACHE."
        )
    if size > 10e6:
        log.warning("Downloading %s (%.2f GB) into %s.", repository, size / 1e9, staging.parent)
    for file in files:
        hf_hub_download(repository, file, local_dir=staging)
