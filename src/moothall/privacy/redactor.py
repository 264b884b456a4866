"""Text with placeholders, and back.

A placeholder is a keyed hash of its value, so it is the same in every room and process and says
nothing to anyone without the key. It has no digit, bracket or vowel, so that it is never taken for
a figure, a citation or a word.
"""

import hmac
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from moothall.privacy.kinds import Kind

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_LENGTH = 10
# In any case, and as Markdown escapes it.
_ENDING = re.compile(rf"\\?_([{_LETTERS}]{{{_LENGTH}}})", re.IGNORECASE | re.ASCII)
_PLACEHOLDER = re.compile(rf"[A-Z][A-Z0-9_]{{0,30}}_[{_LETTERS}]{{{_LENGTH}}}")
_MOST_KNOWN = 1000


class Original(NamedTuple):
    label: str
    value: str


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
        self._detectors = [pair for kind in kinds for pair in kind.detectors.items()]
        self._kept: set[str] = set()
        self._secrets: dict[str, None] = {}
        """Some are recognised only by the words before them, and may later stand alone."""
        self._scoped = {scope: self}

    def scoped(self, scope: str) -> "Redactor":
        if scope not in self._scoped:
            self._scoped[scope] = Redactor(self.kinds, self.keeper, scope)
        return self._scoped[scope]

    def text(self, text: str) -> str:
        parts, new, end = [], dict[str, Original](), 0
        for start, stop, label in self._spans(text):
            code = self._code(original := Original(label, text[start:stop]))
            parts += [text[end:start], f"{label}_{code}"]
            end = stop
            if code not in self._kept:
                new[code] = original
        if new:  # before the text goes anywhere, or a crash could lose what it stood for
            self.keeper.keep(self._scope, new)
            self._kept.update(new)
        return "".join([*parts, text[end:]]) if parts else text

    def data(self, value: Any) -> Any:
        if value and isinstance(value, dict | list):  # a key may show its value to be a secret
            list(self._spans(json.dumps(value, ensure_ascii=False, default=str)))
        return _mapped(value, self.text)

    def restored(self, value: Any) -> Any:
        """Text or JSON data, with what the placeholders in it stand for."""
        return restore(value, self.originals_in(str(value)))

    def originals_in(self, text: str) -> dict[str, Original]:
        """What the text's placeholders stand for, by their codes, as far as it is known here."""
        codes = codes_in(text)
        originals = self.keeper.find(self._scope, sorted(codes)) if codes else {}
        for label, value in originals.values():
            if label == "SECRET":
                self._note(value)
        return originals

    def _spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        """In order. Those that overlap are joined, so that no part of either is left."""
        found = [(*span, label) for label, detect in self._detectors for span in detect(text)]
        if found and (placed := [match.span() for match in _PLACEHOLDER.finditer(text)]):
            covered = {place for start, stop in placed for place in range(start, stop)}
            found = [each for each in found if not covered.issuperset(range(*each[:2]))]
        for start, stop, label in found:
            if label == "SECRET":
                self._note(text[start:stop])
        for secret in [secret for secret in self._secrets if secret in text]:
            found += [(*match.span(), "SECRET") for match in re.finditer(re.escape(secret), text)]

        current = None
        for start, stop, label in sorted(found, key=lambda each: (each[0], -each[1])):
            if current and start < current[1]:
                current = (current[0], max(current[1], stop), current[2])
                continue
            if current:
                yield current
            current = (start, stop, label)
        if current:
            yield current

    def _note(self, secret: str) -> None:
        if not secret.isalpha():  # a plain word would be found all over
            self._secrets[secret] = None
        if len(self._secrets) > _MOST_KNOWN:
            del self._secrets[next(iter(self._secrets))]

    def _code(self, original: Original) -> str:
        message = "\0".join((self._scope, *original)).encode(errors="replace")
        digest = hmac.digest(self.keeper.key, message, "sha256")
        return "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:_LENGTH])


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text))


def codes_in(text: str) -> set[str]:
    """Those of the text's placeholders, even if a model has changed their case or their label."""
    return {code.upper() for code in _ENDING.findall(text)}


def placeholders_in(text: str, labels: Collection[str]) -> Iterator[tuple[str, str]]:
    """The label and the code of each that has one of these labels."""
    for ending in _ENDING.finditer(text):
        for label in labels:
            if text[max(ending.start() - len(label), 0) : ending.start()].upper() == label:
                yield label, ending[1].upper()


def restore(value: Any, originals: Mapping[str, Original]) -> Any:
    """Text or JSON data, with these originals in place of their placeholders."""

    def restore_text(text: str) -> str:
        parts: list[str] = []
        end = 0
        for ending in _ENDING.finditer(text):
            if original := originals.get(ending[1].upper()):
                before = text[end : ending.start()]
                if before.upper().endswith(original.label):
                    before = before[: -len(original.label)]
                parts += [before, original.value]
                end = ending.end()
        return "".join([*parts, text[end:]])

    return _mapped(value, restore_text) if originals else value


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    match value:
        case str():
            return change(value)
        case int() | float() if abs(value) > 10**6 and value % 1 == 0:  # a card's, or a phone's?
            return value if (text := change(digits := str(int(value)))) == digits else text
        case dict():
            return {change(key): _mapped(item, change) for key, item in value.items()}
        case list() | tuple():
            return type(value)(_mapped(item, change) for item in value)
    return value
