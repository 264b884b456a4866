"""Paths in settings. In a file they are relative to that file; in Python, to the working folder."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo


def folder_of(info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "."))


def _existing(path: Path, info: ValidationInfo) -> Path:
    # Not resolved: a virtual environment's interpreter is a link, and must be called as one.
    whole = (folder_of(info) / path.expanduser()).absolute()
    if not whole.exists():
        raise ValueError(f"{whole} does not exist. Check the path")
    return whole


ExistingPath = Annotated[Path, AfterValidator(_existing)]
