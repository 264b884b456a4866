"""What prompts and completions carry: text, JSON data and artifacts."""

import re
from collections.abc import Iterable
from dataclasses import field
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, NonNegativeInt, PrivateAttr
from pydantic.dataclasses import dataclass

from moothall.errors import MoothallError, SetupError
from moothall.protocol.limits import MAX_FILE_MB, MB
from moothall.protocol.strings import Identifier
from moothall.protocol.values import STRICT, Digest, Json, Value, digest_of, sha256
from moothall.protocol.work.media_types import MEDIA_SIGNATURES, media_type_of


def is_file_name(name: str) -> bool:
    """Whether `name` stays inside whichever folder it is written to, on any platform."""
    return len(name.encode(errors="replace")) <= 255 and all(
        part.strip(". ") and not re.search(r"[\x00-\x1f\x7f\\:]", part) for part in name.split("/")
    )


def _require_file_name(name: str) -> str:
    if not is_file_name(name):
        raise ValueError(f"{name!r} is not a plain relative file name, such as 'src/app.py'")
    return name


FileName = Annotated[str, AfterValidator(_require_file_name)]


class Artifact(Value):
    """A file. Events name it by its digest, and its bytes are sent and stored separately."""

    name: FileName
    """A relative path, such as `src/app.py`."""
    digest: Digest
    """The SHA-256 of its content."""
    size: NonNegativeInt
    """In bytes."""
    media_type: Identifier
    """Such as `image/png`. It is told from the content where possible, and else from the name."""
    _content: bytes | None = PrivateAttr(None)

    @classmethod
    def of(cls, name: str, content: bytes | str, media_type: str | None = None) -> Self:
        """Return an artifact with this name and content."""
        data = content.encode() if isinstance(content, str) else content
        media_type = media_type_of(name, data, media_type)
        artifact = cls(name=name, digest=sha256(data), size=len(data), media_type=media_type)
        return artifact.with_content(data)

    @classmethod
    def read(cls, path: str | PathLike[str], name: str = "") -> Self:
        """Return an artifact with the content of the file at `path`, and by default its name."""
        try:
            if Path(path).stat().st_size > MAX_FILE_MB * MB:
                raise SetupError(f"{path} is over {MAX_FILE_MB} MB. Give a part of it.")
            content = Path(path).read_bytes()
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        return cls.of(re.sub(r"[\x00-\x1f\x7f\\:]", "_", name or Path(path).name), content)

    @property
    def content(self) -> bytes:
        """The file's bytes. Raises MoothallError if this artifact only names the file."""
        if self._content is None:
            raise MoothallError(
                f"This only names {self.name}. Its content comes with a Work, a Draft or the "
                "Result that delivers it."
            )
        return self._content

    @property
    def has_content(self) -> bool:
        """Whether the file's bytes are here, and not only its name and digest."""
        return self._content is not None

    @property
    def is_media(self) -> bool:
        """Whether this is a picture or document that a model can be shown as it is."""
        return self.media_type in MEDIA_SIGNATURES

    def with_content(self, content: bytes) -> Self:
        """Return a copy that carries the file's bytes."""
        copy = self.model_copy()
        copy._content = content
        return copy


@dataclass(frozen=True, config=STRICT)
class Completion:
    """What an agent hands back for a task: text, JSON data and files, in any combination."""

    text: str = ""
    """The answer in words."""
    data: Json = None
    """The answer as JSON data."""
    artifacts: tuple[Artifact, ...] = ()
    """The files that come with it, each with a name of its own."""
    type: Literal["completion"] = field(default="completion", repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if len({artifact.name for artifact in self.artifacts}) < len(self.artifacts):
            raise ValueError("two artifacts have the same name")

    @property
    def is_blank(self) -> bool:
        return not self.text.strip() and self.data is None and not self.artifacts

    @property
    def digest(self) -> str:
        """Tells whether two drafts are the same, whatever the order of their files."""
        return digest_of([self.text, self.data, sorted((a.name, a.digest) for a in self.artifacts)])


def contents_by_name(artifacts: Iterable[Artifact]) -> dict[str, bytes]:
    return {artifact.name: artifact.content for artifact in artifacts}


class Message(Value):
    """One entry in the history of a room, as its members see it."""

    speaker: Identifier
    text: str
    kind: Literal["goal", "say", "task", "answer", "question", "reply", "notice"]
    to: Identifier | None = None
    """For a task, the member that it was assigned to."""
    task: Identifier | None = None
    """The task on the board that it sets, answers or reports on."""
