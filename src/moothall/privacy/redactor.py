"""Put placeholders into every string of a value that is not declared to be an identifier."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from moothall.privacy.files import redacted_files
from moothall.privacy.finding import Finder
from moothall.privacy.kinds import Kind
from moothall.privacy.placeholders import Original, mapped
from moothall.privacy.vault import Vault, kept_values, names_of
from moothall.protocol.content import Artifact
from moothall.protocol.facts import Given
from moothall.protocol.link import Request
from moothall.protocol.strings import Rewriter, parts_of
from moothall.protocol.values import sha256
from moothall.threads import in_thread

T = TypeVar("T")
AnyRequest = TypeVar("AnyRequest", bound=Request[Any])


class Redactor:
    """For one room."""

    def __init__(self, kinds: Sequence[Kind], vault: Vault, *, recalls: bool = True) -> None:
        """One that `recalls` also hides what has been found in the room before, by any process.

        A room's opening does not, since it must come out the same when it is sent again.
        """
        self.kinds, self.vault, self.finder = kinds, vault, Finder(kinds)
        self._codes: dict[Original, str] = {}
        """Of the originals that are safely kept."""
        self._recalls, self._recalling = recalls, asyncio.Lock()

    async def redact(self, value: T) -> T:
        """A value of the protocol, a prompt, a text or JSON data."""
        return (await self._redact(value, ()))[0]

    async def request(self, request: AnyRequest) -> AnyRequest:
        """With the files that travel beside it, and marked as redacted."""
        blobs = getattr(request, "blobs", ())
        clean, files = await self._redact(request, blobs)
        changes: dict[str, Any] = {"redacted": names_of(self.kinds)}
        if blobs:
            changes["blobs"] = tuple(file.content for file in files)
        return clean.model_copy(update=changes)

    def learn(self, originals: Mapping[str, Original]) -> None:
        """If these turn up again, as in a tool's result, they get the placeholders they had."""
        for code, original in originals.items():
            self.finder.remember(original)
            self._codes.setdefault(original, code)

    def code_of(self, original: Original) -> str | None:
        return self._codes.get(original)

    async def _redact(self, value: T, blobs: Sequence[bytes]) -> tuple[T, list[Artifact]]:
        async with self._recalling:
            if self._recalls:
                await in_thread(self.learn, await kept_values(self.vault))
                self._recalls = False
        redaction = _Redaction(self)
        clean = await in_thread(redaction.of, value, blobs)
        if new := redaction.new:  # before the text goes anywhere, or a crash could lose its meaning
            await self.vault.keep({code: original for original, code in new.items()})
            self._codes |= new
        return clean, [file for files in redaction.files.values() for file in files]


class _Redaction(Rewriter):
    """Of one value."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.new: dict[Original, str] = {}
        self.files: dict[tuple[str, str], list[Artifact]] = {}
        """What each file has become, by its name and digest."""

    def of(self, value: T, blobs: Sequence[bytes]) -> T:
        """Files go first, since a table shows what a value is that stands alone in the goal."""
        contents = {sha256(blob): blob for blob in blobs}
        for file in parts_of(value, Artifact):
            whole = file.holding(contents[file.digest]) if file.digest in contents else file
            if whole.has_content:
                self.files[file.name, file.digest] = redacted_files(whole, self.words)
        return self.rewrite(value)

    def words(self, text: str) -> str:
        parts, end = [], 0
        for start, stop, label in self._redactor.finder.spans(text):
            parts += [text[end:start], f"{label}_{self._code(Original(label, text[start:stop]))}"]
            end = stop
        return "".join([*parts, text[end:]])

    def data(self, value: Any) -> Any:
        if value and isinstance(value, dict | list):
            self._redactor.finder.survey(value)
        return mapped(value, self.words)

    def items(self, item: Any) -> Sequence[Any]:
        file = item.artifact if isinstance(item, Given) else item
        if not (isinstance(file, Artifact) and (files := self.files.get((file.name, file.digest)))):
            return super().items(item)
        if file is item:
            return files
        names = [each.name for each in files]
        if item.name != file.name:
            names[0] = self.rewrite(item).name
        pairs = zip(names, files, strict=True)
        return [item.model_copy(update={"name": name, "artifact": each}) for name, each in pairs]

    def _code(self, original: Original) -> str:
        if code := self._redactor.code_of(original) or self.new.get(original):
            return code
        self.new[original] = self._redactor.vault.code_of(original)
        return self.new[original]
