"""Replace sensitive values with placeholders, in requests, prompts, files and JSON data.

Every string is redacted unless its type declares it an identifier. An original is saved in the
vault before its placeholder is returned, so that a crash leaves no placeholder without one.
"""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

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
    """Redacts the values of one room, and remembers what it has found."""

    def __init__(
        self,
        kinds: Sequence[RedactionKind],
        vault: Vault,
        *,
        recalls: bool = True,
        at_hub: Lookup | None = None,
    ) -> None:
        """With `recalls`, also hide what any process has found in the room before.

        A room's opening does without that, since it must come out the same when it is sent again.
        """
        from moothall.privacy.detection.finder import Finder  # slow to import

        self.kinds = kinds
        self.vault = vault
        self.finder = Finder(kinds)
        self.lookups = (vault.find, at_hub) if at_hub else (vault.find,)
        self._codes: dict[Original, str] = {}
        self._saved_codes: set[str] = set()
        """The codes whose originals are stored for this room."""
        self._known_codes: set[str] = set()
        """The codes that need no looking up."""
        self._exempt_names: set[str] = set()
        self._left_to_hub: dict[str, Original] = {}
        self._must_recall = recalls
        self._lock = asyncio.Lock()

    async def redact(self, value: T) -> T:
        """Redact a value of the protocol, a prompt, a text or JSON data."""
        return await self._redact(_Redaction(self), value)

    async def redact_request(self, request: AnyRequest) -> AnyRequest:
        """Redact a request with the files that travel beside it, and mark it as redacted."""
        blobs = getattr(request, "blobs", ())
        redaction = _Redaction(self, blobs, self._left_to_hub)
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
        """Leave the values that are found in this text unredacted in later requests.

        The hub then redacts them, and so can restore them for an asker who is on another machine.
        Secrets stay here, and so does what custom patterns find, which the hub may not know.
        """
        redaction = _Redaction(self)
        await self._redact(redaction, text)
        ours = {"SECRET", *(kind.name.upper() for kind in self.kinds if kind.pattern)}
        theirs = {code: each for each, code in redaction.used.items() if each.label not in ours}
        self._left_to_hub = self._left_to_hub | theirs

    def exempt_names(self, names: Iterable[str]) -> None:
        """Never redact these names, so that a member called Maria can still be addressed."""
        self._exempt_names.update(name.casefold() for name in names)

    def is_exempt(self, original: Original) -> bool:
        return original.label == "NAME" and original.value.casefold() in self._exempt_names

    def learn(self, originals: Mapping[str, Original]) -> None:
        """Give these values the placeholders that they had, if they turn up again."""
        for code, original in originals.items():
            self.finder.remember(original)
            self._codes[original] = code
        self._known_codes.update(originals)

    def known_code(self, original: Original) -> str | None:
        """Return the code that `learn` was given for this value, if any."""
        return self._codes.get(original)

    async def _redact(self, redaction: "_Redaction", value: T) -> T:
        async with self._lock:
            await self._learn_from_vaults(value, redaction.blobs)
        clean: T = await run_in_thread(redaction.apply, value)
        new = {code: each for each, code in redaction.used.items() if code not in self._saved_codes}
        await self._save(new)  # before the text goes anywhere, in case of a crash
        return clean

    async def _learn_from_vaults(self, value: object, blobs: Sequence[bytes]) -> None:
        if self._must_recall:
            saved = await load_values(self.vault)
            await run_in_thread(self.learn, saved)
            self._saved_codes.update(saved)
            self._must_recall = False
        # Placeholders from an earlier room, or from the hub, show what else is to be hidden.
        files = (blob.decode("latin-1") for blob in blobs)
        unknown = find_codes(" ".join([*words_in(value), *files])) - self._known_codes
        if unknown:
            await run_in_thread(self.learn, await look_up_originals(unknown, self.lookups))
            self._known_codes |= unknown

    async def _save(self, new: Mapping[str, Original]) -> None:
        """Save new originals in the vault. Those whose codes the hub made stay with the hub."""
        ours = {
            code: each
            for code, each in new.items()
            if each not in self._codes or code == self.vault.code_of(each)
        }
        if ours:
            await self.vault.save(ours)
        self._saved_codes.update(new)
        self._known_codes.update(new)


class _Redaction(Rewriter):
    """One pass of a redactor over one value."""

    def __init__(
        self,
        redactor: Redactor,
        blobs: Sequence[bytes] = (),
        left: Mapping[str, Original] | None = None,
    ) -> None:
        """The originals in `left` stay unredacted, or are put back."""
        self._redactor = redactor
        self._finder = redactor.finder
        self._left = left or {}
        self.blobs = blobs
        self.has_left_any = False
        self.used: dict[Original, str] = {}
        """The code of each value that was redacted."""
        self.files: dict[tuple[str, str], list[Artifact]] = {}
        """What each file has become, by its name and digest."""

    def apply(self, value: T) -> T:
        if isinstance(value, Request):
            self._scan_request(value)
        contents = {sha256(blob): blob for blob in self.blobs}
        for file in parts_of(value, Artifact):
            whole = file.with_content(contents[file.digest]) if file.digest in contents else file
            if whole.has_content:
                self.files[file.name, file.digest] = redact_file(whole, self.rewrite_words)
        return self.rewrite(value)

    def rewrite_words(self, text: str, language: str = "") -> str:
        parts = []
        end = 0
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
        """Replace a file, or an input that holds one, with each of the files that it became."""
        file: Any = item.artifact if isinstance(item, Given) else item
        files = self.files.get((file.name, file.digest)) if isinstance(file, Artifact) else None
        if not files:
            return super().rewrite_item(item)
        if file is item:
            return files
        names = [each.name for each in files]
        if item.name != file.name:
            names[0] = self.rewrite(item).name
        pairs = zip(names, files, strict=True)
        return [item.model_copy(update={"name": name, "artifact": each}) for name, each in pairs]

    def _scan_request(self, request: Request[Any]) -> None:
        """Scan the whole request first, since one part may reveal a value in another."""
        for given in parts_of(request, Given):
            if given.text:
                self._finder.scan_data({given.name: given.text})
        texts = [text for text in words_in(request) if text]
        if len(texts) > 1:
            for text in texts:
                list(self._finder.find_spans(text))

    def _code(self, original: Original) -> str:
        if original not in self.used:
            known = self._redactor.known_code(original)
            self.used[original] = known or self._redactor.vault.code_of(original)
        return self.used[original]
