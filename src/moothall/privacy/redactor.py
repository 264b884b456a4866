"""Put placeholders into every string of a value that is not declared to be an identifier."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from moothall.privacy.detection.finder import Finder
from moothall.privacy.detection.kinds import CUSTOM_PATTERNS, RedactionKind
from moothall.privacy.escaping import unescape
from moothall.privacy.files import redact_file
from moothall.privacy.placeholders import Original, find_codes, map_strings, restore
from moothall.privacy.vault import Lookup, Vault, kind_names, load_values, look_up_originals
from moothall.protocol.log.facts import Given
from moothall.protocol.requests import Request
from moothall.protocol.strings import Rewriter, parts_of, words_in
from moothall.protocol.values import sha256
from moothall.protocol.work.content import Artifact
from moothall.threads import run_in_thread

T = TypeVar("T")
AnyRequest = TypeVar("AnyRequest", bound=Request[Any])


class Redactor:
    """For one room."""

    def __init__(
        self,
        kinds: Sequence[RedactionKind],
        vault: Vault,
        *,
        recalls: bool = True,
        at_hub: Lookup | None = None,
    ) -> None:
        """One that `recalls` also hides what has been found in the room before, by any process.

        A room's opening does not, since it must come out the same when it is sent again.
        """
        self.kinds, self.vault, self.finder = kinds, vault, Finder(kinds)
        self.lookups = (vault.find, at_hub) if at_hub else (vault.find,)
        self._codes: dict[Original, str] = {}
        self._kept: set[str] = set()
        """The codes that are safely kept for this room."""
        self._met: set[str] = set()
        """The codes that need no looking up."""
        self._spared: set[str] = set()
        self._for_the_asker: dict[str, Original] = {}
        self._recalls, self._recalling = recalls, asyncio.Lock()

    async def redact(self, value: T) -> T:
        """A value of the protocol, a prompt, a text or JSON data."""
        return await self._redact(_Redaction(self), value)

    async def redact_request(self, request: AnyRequest) -> AnyRequest:
        """With the files that travel beside it, and marked as redacted."""
        blobs = getattr(request, "blobs", ())
        redaction = _Redaction(self, blobs, self._for_the_asker)
        clean = await self._redact(redaction, request)
        done = [
            name
            for name in kind_names(self.kinds)
            if name == CUSTOM_PATTERNS or not redaction.has_left_any
        ]
        changes: dict[str, Any] = {"redacted": tuple(done)}
        if blobs:
            changes["blobs"] = tuple(f.content for each in redaction.files.values() for f in each)
        return clean.model_copy(update=changes)

    async def leave_to_hub(self, text: str) -> None:
        """From now on, requests hold what is found in this text in the clear.

        The hub then redacts it, and so can restore it for an asker who is on another machine.
        Secrets stay here, and so does what our own patterns find, which the hub may not know.
        """
        redaction = _Redaction(self)
        await self._redact(redaction, text)
        ours = {"SECRET", *(kind.name.upper() for kind in self.kinds if kind.pattern)}
        theirs = {code: each for each, code in redaction.used.items() if each.label not in ours}
        self._for_the_asker = self._for_the_asker | theirs

    def exempt_names(self, names: Iterable[str]) -> None:
        """A member that is called Maria must still be found by that name."""
        self._spared.update(name.casefold() for name in names)

    def is_exempt(self, original: Original) -> bool:
        return original.label == "NAME" and original.value.casefold() in self._spared

    def learn(self, originals: Mapping[str, Original]) -> None:
        """If these turn up again, as in a tool's result, they get the placeholders they had."""
        for code, original in originals.items():
            self.finder.remember(original)
            self._codes[original] = code
        self._met.update(originals)

    def known_code(self, original: Original) -> str | None:
        return self._codes.get(original)

    async def _redact(self, redaction: "_Redaction", value: T) -> T:
        async with self._recalling:
            if self._recalls:
                await run_in_thread(self.learn, kept := await load_values(self.vault))
                self._kept.update(kept)
                self._recalls = False
            # Placeholders from an earlier room, or from the hub, show what else is to be hidden.
            files = (blob.decode("latin-1") for blob in redaction.blobs)
            if strange := find_codes(" ".join([*words_in(value), *files])) - self._met:
                await run_in_thread(self.learn, await look_up_originals(strange, self.lookups))
                self._met |= strange
        clean: T = await run_in_thread(redaction.of, value)
        if new := {code: each for each, code in redaction.used.items() if code not in self._kept}:
            await self._keep(new)  # before the text goes anywhere, in case of a crash
        return clean

    async def _keep(self, new: Mapping[str, Original]) -> None:
        """Those that the hub made stay with the hub."""
        ours = {
            code: each
            for code, each in new.items()
            if each not in self._codes or code == self.vault.code_of(each)
        }
        if ours:
            await self.vault.save(ours)
        self._kept.update(new)
        self._met.update(new)


class _Redaction(Rewriter):
    """Of one value."""

    def __init__(
        self,
        redactor: Redactor,
        blobs: Sequence[bytes] = (),
        left: Mapping[str, Original] | None = None,
    ) -> None:
        """What is `left` stays in the clear, or is put back."""
        self._redactor, self._finder = redactor, redactor.finder
        self.blobs, self._left = blobs, left or {}
        self.has_left_any = False
        self.used: dict[Original, str] = {}
        self.files: dict[tuple[str, str], list[Artifact]] = {}
        """What each file has become, by its name and digest."""

    def of(self, value: T) -> T:
        if isinstance(value, Request):
            self._look_over(value)
        contents = {sha256(blob): blob for blob in self.blobs}
        for file in parts_of(value, Artifact):
            whole = file.with_content(contents[file.digest]) if file.digest in contents else file
            if whole.has_content:
                self.files[file.name, file.digest] = redact_file(whole, self.rewrite_words)
        return self.rewrite(value)

    def rewrite_words(self, text: str, language: str = "") -> str:
        parts, end = [], 0
        for start, stop, label in self._finder.find_spans(text):
            original = Original(label, unescape(text[start:stop], language))
            if not self._redactor.is_exempt(original):
                parts += [text[end:start], f"{label}_{self._code(original)}"]
                end = stop
        clean = "".join([*parts, text[end:]])
        sent: str = restore(clean, self._left)
        self.has_left_any |= sent != clean
        return sent

    def rewrite_data(self, value: Any) -> Any:
        if value and isinstance(value, dict | list):
            self._finder.scan_data(value)
        return map_strings(value, self.rewrite_words, self._finder.may_be_sensitive)

    def rewrite_item(self, item: Any) -> Sequence[Any]:
        file = item.artifact if isinstance(item, Given) else item
        if not (isinstance(file, Artifact) and (files := self.files.get((file.name, file.digest)))):
            return super().rewrite_item(item)
        if file is item:
            return files
        names = [each.name for each in files]
        if item.name != file.name:
            names[0] = self.rewrite(item).name
        pairs = zip(names, files, strict=True)
        return [item.model_copy(update={"name": name, "artifact": each}) for name, each in pairs]

    def _look_over(self, request: Request[Any]) -> None:
        """One part may show what a value is that stands alone in another, earlier or later."""
        for given in parts_of(request, Given):
            if given.text:
                self._finder.scan_data({given.name: given.text})
        if len(texts := [text for text in words_in(request) if text]) > 1:
            for text in texts:
                list(self._finder.find_spans(text))

    def _code(self, original: Original) -> str:
        if original not in self.used:
            known = self._redactor.known_code(original)
            self.used[original] = known or self._redactor.vault.code_of(original)
        return self.used[original]
