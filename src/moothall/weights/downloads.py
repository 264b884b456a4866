"""Download a model's files from Hugging Face, in the same way for every kind of model."""

import logging
import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from moothall.errors import SetupError

log = logging.getLogger("moothall")


def build_once(target: Path, build: Callable[[Path], Path]) -> Path:
    """Return `target`, a file or a folder in the cache, and build it first if it is missing.

    `build` is given a folder to work in, and returns what it has made there. That becomes the
    target only when it is whole, and a lock makes a second first run wait for the first. So an
    interrupted download is picked up again, and never mistaken for a model.
    """
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with _acquire(FileLock(target.with_suffix(".lock"))):
        if not target.exists():
            staging = target.with_suffix(".download")
            build(staging).replace(target)
            shutil.rmtree(staging)
    return target


def is_local_folder(source: str) -> bool:
    """Return whether the source names a folder, and not a repository (OWNER/NAME)."""
    return source.count("/") != 1 or source.startswith((".", "/", "~")) or Path(source).is_dir()


def cache_name(source: str, files: Sequence[str], what: str, remedy: str) -> str:
    """Return the source's name in the cache. A folder's changes with the last of its `files`.

    Raise SetupError, worded with `what` and `remedy`, if a folder lacks one of the files.
    """
    if not is_local_folder(source):
        return source.replace("/", "--")
    folder = Path(source).expanduser().resolve()
    if not all((folder / file).is_file() for file in files):
        raise SetupError(
            f"There is no {what} in {source}. {remedy} a Hugging Face repository (OWNER/NAME), "
            f"or a folder with {', '.join(files[:-1])} and {files[-1]}."
        )
    changed = (folder / files[-1]).stat().st_mtime_ns
    return sha256(f"{folder} {changed}".encode()).hexdigest()[:16]


def download(
    repository: str, files: Sequence[str], folder: Path, *, will_convert: bool = True
) -> None:
    """Put these files into the folder, if the disk has room. A large download is announced."""
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    folder.mkdir(parents=True, exist_ok=True)
    plans = [hf_hub_download(repository, file, local_dir=folder, dry_run=True) for file in files]
    size = sum(plan.file_size or 0 for plan in plans if plan.will_download)
    needed = size * 7 // 4 if will_convert else size  # the converted copy lies beside it
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise SetupError(
            f"{repository} needs {needed / 1e9:.1f} GB in {folder.parent}, which has "
            f"{free / 1e9:.1f} GB free. Make room, or set MOOTHALL_CACHE."
        )
    if size > 10e6:
        log.warning("Downloading %s (%.2f GB) into %s.", repository, size / 1e9, folder.parent)
    for file in files:
        hf_hub_download(repository, file, local_dir=folder)


def _acquire(lock: FileLock) -> AbstractContextManager[object]:
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        log.info("Another process is fetching this model. Waiting for it.")
        return lock.acquire()
