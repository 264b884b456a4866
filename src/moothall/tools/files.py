"""The files in one folder."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from moothall.config.paths import ExistingPath
from moothall.errors import SetupError
from moothall.formats.documents.extract import artifact_text
from moothall.formats.text import decode, is_document
from moothall.protocol.limits import MB
from moothall.protocol.work.content import Artifact
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.tools.core.tool import Action, Tool

_MOST_LISTED = 500
_MOST_MB = 20


class Files(Tool):
    """List a folder, and read its text, PDF and Word files of up to 20 MB."""

    key: ClassVar[str] = "files"
    folder: ExistingPath = Field(kw_only=False)
    """Nothing outside it can be reached, by a link either, and no hidden file in it."""
    write: bool = False
    """The model may also write text files."""

    async def prepare(self, kit: RunResources) -> None:
        if not self.folder.is_dir():
            raise SetupError(f"{self.folder} is no folder. Give the files tool one.")

    async def actions(self, work: Work) -> Sequence[Action]:
        functions = [self.list_files, self.read_file, *([self.write_file] if self.write else [])]
        return [Action(function, idempotent=True) for function in functions]  # type: ignore[arg-type]

    def list_files(self, folder: str = ".") -> str:
        """List a folder. Folders end with a slash."""
        inside = (path for path in self._path(folder).iterdir() if not path.name.startswith("."))
        names = sorted(f"{path.name}{'/' * path.is_dir()}" for path in islice(inside, _MOST_LISTED))
        return "\n".join(names) + "\n[and perhaps more]" * (len(names) == _MOST_LISTED)

    def read_file(self, path: str) -> str:
        """Read a text file or a document."""
        if not (file := self._path(path)).is_file() or file.stat().st_size > _MOST_MB * MB:
            raise ValueError(f"{path} is no file of at most {_MOST_MB} MB.")
        if is_document(content := file.read_bytes()):
            return artifact_text(Artifact.read(file))
        if (text := decode(content)) is None:
            raise ValueError(f"{path} is not text.")
        return text

    def write_file(self, path: str, text: str) -> str:
        """Write a text file, in place of any that has this path."""
        (file := self._path(path, exists=False)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return f"Wrote {path}."

    def _path(self, given: str, *, exists: bool = True) -> Path:
        root = self.folder.resolve()
        path = (root / given).resolve()
        if not path.is_relative_to(root) or any(p[0] == "." for p in path.relative_to(root).parts):
            raise ValueError(f"{given} is outside the folder, or hidden. Give a path within it.")
        if exists and not path.exists():
            raise ValueError(f"There is no {given}. List the files to see what there is.")
        return path
