"""Put the originals back into results, files and messages, for a reader who may have them."""

from collections.abc import Mapping
from typing import Any, TypeVar

from moothall.formats.decoding import decode_artifact
from moothall.privacy.escaping import restore_escaped
from moothall.privacy.files import restore_file
from moothall.privacy.placeholders import Original, find_codes, map_strings, restore
from moothall.privacy.redactor import Redactor
from moothall.privacy.vault import Lookup, look_up_originals
from moothall.protocol.strings import Rewriter, words_in
from moothall.protocol.views.results import Restoration, Result
from moothall.protocol.work.content import Artifact

T = TypeVar("T")


class Restorer:
    """Restores the placeholders that its lookups know. A `redactor` learns what they find."""

    def __init__(self, *lookups: Lookup, redactor: Redactor | None = None) -> None:
        self._lookups = lookups
        self._redactor = redactor

    async def find_originals(self, text: str) -> dict[str, Original]:
        """Return the known originals of the text's placeholders, by their codes."""
        originals = await look_up_originals(find_codes(text), self._lookups)
        if self._redactor:
            self._redactor.learn(originals)
        return originals

    async def restore(self, value: T, language: str = "txt") -> T:
        """Restore a protocol value, a text or JSON data, whose strings are in this language."""
        originals = await self.find_originals(" ".join(words_in(value)))
        return _OriginalsRewriter(originals, language).rewrite(value) if originals else value

    async def restore_file(self, file: Artifact) -> Artifact:
        return restore_file(file, await self.find_originals(f"{file.name} {decode_artifact(file)}"))

    async def restore_result(self, result: Result) -> Result:
        """Restore what was delivered and what is asked. Drafts and verdicts stay redacted."""
        files = [(file.name, decode_artifact(file)) for file in result.artifacts]
        originals = await self.find_originals(str([result.answer, result.data, *files]))
        changes = {"data": restore(result.data, originals)}
        changes["answer"] = result.answer and restore_escaped(result.answer, originals)
        changes["artifacts"] = [restore_file(file, originals) for file in result.artifacts]
        changes["questions"] = [await self.restore(question) for question in result.questions]
        changes["reason"] = await self.restore(result.reason)
        whole = result.model_copy(update=changes)
        if originals:
            whole._restoration = Restoration(result.answer or "", result.artifacts, dict(originals))
        return whole


class _OriginalsRewriter(Rewriter):
    def __init__(self, originals: Mapping[str, Original], language: str) -> None:
        self._originals = originals
        self._language = language

    def rewrite_words(self, text: str) -> str:
        return restore_escaped(text, self._originals, self._language)

    def rewrite_data(self, value: Any) -> Any:
        return map_strings(value, self.rewrite_words)
