"""Text with placeholders, and back."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from moothall.privacy.finding import Finder
from moothall.privacy.kinds import Kind
from moothall.privacy.placeholders import Original, code_of, codes_in, mapped, restore


class Keeper(Protocol):
    """Holds the map from placeholders to what they stand for."""

    @property
    def key(self) -> bytes: ...

    def keep(self, scope: str, originals: Mapping[str, Original]) -> None: ...

    def find(self, scope: str, codes: Sequence[str]) -> dict[str, Original]: ...


class Redactor:
    def __init__(self, kinds: Sequence[Kind], keeper: Keeper, scope: str = "") -> None:
        """One scope's placeholders mean nothing in another. Each other asker has their own."""
        self.kinds, self.keeper, self._scope = kinds, keeper, scope
        self._finder = Finder(kinds)
        self._kept: set[str] = set()
        self._scoped = {scope: self}

    def scoped(self, scope: str) -> "Redactor":
        if scope not in self._scoped:
            self._scoped[scope] = Redactor(self.kinds, self.keeper, scope)
        return self._scoped[scope]

    def text(self, text: str) -> str:
        parts, new, end = [], dict[str, Original](), 0
        for start, stop, label in self._finder.spans(text):
            original = Original(label, text[start:stop])
            code = code_of(original, self.keeper.key, self._scope)
            parts += [text[end:start], f"{label}_{code}"]
            end = stop
            if code not in self._kept:
                new[code] = original
        if new:  # before the text goes anywhere, or a crash could lose what it stood for
            self.keeper.keep(self._scope, new)
            self._kept.update(new)
        return "".join([*parts, text[end:]]) if parts else text

    def data(self, value: Any) -> Any:
        if value and isinstance(value, dict | list):
            self._finder.survey(value)
        return mapped(value, self.text)

    def restored(self, value: Any) -> Any:
        """Text or JSON data, with what the placeholders in it stand for."""
        return restore(value, self.originals_in(str(value)))

    def originals_in(self, text: str) -> dict[str, Original]:
        """What the text's placeholders stand for, by their codes, as far as it is known here."""
        codes = codes_in(text)
        originals = self.keeper.find(self._scope, sorted(codes)) if codes else {}
        for original in originals.values():
            self._finder.remember(original)
        return originals
