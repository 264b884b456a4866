"""Settings that come from the environment, as MOOTHALL_<NAME>."""

from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import AfterValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

Folder = Annotated[Path, AfterValidator(Path.expanduser)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MOOTHALL_", env_ignore_empty=True)

    home: Folder = Field(default_factory=lambda: platformdirs.user_data_path("moothall", False))
    cache: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("moothall", False))
    model: str | None = None
