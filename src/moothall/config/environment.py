"""Read the settings that come from environment variables, each named MOOTHALL_<FIELD>."""

import re
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from moothall.errors import SetupError

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


def _read_seconds(given: object) -> float:
    if not re.fullmatch(r"\d+(\.\d*)?", str(given).strip()):
        raise SetupError(f"MOOTHALL_KEEP_MODEL_SECONDS is '{given}'. Set it to a number, or 0.")
    return float(str(given))


class Settings(BaseSettings):
    """Where this machine keeps its data, which hub it talks to, and its default models."""

    model_config = SettingsConfigDict(env_prefix="MOOTHALL_", env_ignore_empty=True)

    home: UserPath = Field(default_factory=lambda: platformdirs.user_data_path("moothall", False))
    cache: UserPath = Field(default_factory=lambda: platformdirs.user_cache_path("moothall", False))
    model: str | None = None
    keep_model_seconds: Annotated[float, BeforeValidator(_read_seconds)] = 300
    db: str | None = None
    hub: str | None = None
    token: str | None = None
    ca_file: UserPath | None = None
    encryption_key: SecretStr | None = None
    redaction_key_file: UserPath = Path("~/.config/moothall/redaction.key")
    sandbox_image: str | None = None
    embeddings: str = "Xenova/all-MiniLM-L6-v2"
    embeddings_multilingual: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    entailment: str = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
    entailment_multilingual: str = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
    names_model: str = "dslim/bert-base-NER"

    @property
    def passphrase(self) -> str | None:
        """The key that encrypts the store, if one is set."""
        return self.encryption_key.get_secret_value() if self.encryption_key else None

    @property
    def postgres_url(self) -> str | None:
        """The store's URL if it is in PostgreSQL, and otherwise None."""
        if not (self.db and self.db.startswith(("postgresql://", "postgres://"))):
            return None
        if re.search(r"[/?#@].*@", self.db.partition("://")[2], re.DOTALL):
            raise unreadable_url_error()  # a part of the password would be taken for the host
        return self.db

    @property
    def store_path(self) -> Path:
        """The SQLite file. For PostgreSQL, the path that local lock files are named after."""
        if self.postgres_url:
            digest = sha256(without_password(self.postgres_url).encode()).hexdigest()
            return self.home / digest[:12]
        if self.db is None:
            return self.home / "moothall.db"
        if re.search(r"(?:^| )(?:host|dbname|password)=", self.db):
            raise unreadable_url_error()  # libpq's other form, which may hold a password
        path = self.db.removeprefix("sqlite:///")
        if "://" in path:
            kind = path.partition(":")[0]
            raise SetupError(f"The store cannot be {kind}. Give a path, or a postgresql:// URL.")
        return Path(path).expanduser()


def unreadable_url_error() -> SetupError:
    """Return an error that quotes neither the URL nor its parser, which may show a password."""
    return SetupError(
        "The store's URL cannot be read. Write postgresql://USER@HOST:PORT/DATABASE, and either "
        "set PGPASSWORD or percent-encode the password."
    )


def without_password(url: str) -> str:
    """Return a URL without its user, password and query."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"
