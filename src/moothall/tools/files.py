"""The `files` tool: list, read and optionally write the files in one folder."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from moothall.config.paths import ExistingPath
from moothall.errors import SetupError
from moothall.formats.decoding import decode_strictly, is_document
from moothall.formats.documents.extract import artifact_text
from moothall.protocol.limits import MB
from moothall.protocol.work.content import Artifact
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool

_MAX_LISTED = 500
_MAX_FILE_MB = 20


class Files(Tool):
    """List a folder, and read its text, PDF and Word files of up to 20 MB."""

    key: ClassVar[str] = "files"
    folder: ExistingPath = Field(kw_only=False)
    """The model can reach nothing outside this folder, even by a link, and no hidden file in it."""
    write: bool = False
    """The model may also write text files."""

    async def prepare(self, resources: RunResources) -> None:
        if not self.folder.is_dir():
            raise SetupError(f"{self.folder} is no folder. Give the files tool one.")

    async def actions(self, work: Work) -> Sequence[Action]:
        readers = (self.list_files, self.read_file)
        actions = [Action(reader, idempotent=True, reads_only=True) for reader in readers]
        if self.write:
            actions.append(Action(self.write_file, idempotent=True, exclusive=True))
        return actions

    def list_files(self, folder: str = ".") -> str:
        """List a folder. Folders end with a slash."""
        visible = (path for path in self._find(folder).iterdir() if not path.name.startswith("."))
        listed = islice(visible, _MAX_LISTED)
        lines = sorted(f"{path.name}/" if path.is_dir() else path.name for path in listed)
        if len(lines) == _MAX_LISTED:
            lines.append("[and perhaps more]")
        return "\n".join(lines)

    def read_file(self, path: str) -> str:
        """Read a text file or a document."""
        file = self._find(path)
        if not file.is_file() or file.stat().st_size > _MAX_FILE_MB * MB:
            raise ValueError(f"{path} is no file of at most {_MAX_FILE_MB} MB.")
        content = file.read_bytes()
        if is_document(content):
            return artifact_text(Artifact.read(file))
        text = decode_strictly(path, content)
        if text is None:
            raise ValueError(f"{path} is not text.")
        return text

    def write_file(self, path: str, text: str) -> str:
        """Write a text file, in place of any that has this path."""
        file = self._resolve(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return f"Wrote {path}."

    def _find(self, given: str) -> Path:
        path = self._resolve(given)
        if not path.exists():
            raise ValueError(f"There is no {given}. List the files to see what there is.")
        return path

    def _resolve(self, given: str) -> Path:
        """Return the real path, or raise a ValueError if that is hidden or outside the folder."""
        root = self.folder.resolve()
        path = (root / given).resolve()
        if path.is_relative_to(root):
            is_hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
            if not is_hidden:
                return path
        raise ValueError(f"{given} is outside the folder, or hidden. Give a path within it.")
