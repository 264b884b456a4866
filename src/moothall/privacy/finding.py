"""What is to be redacted in the texts of one room."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from moothall.privacy.kinds import Kind
from moothall.privacy.placeholders import PLACEHOLDER, Original

_MOST_KNOWN = 1000


class Finder:
    """Some values are recognised only by what stands around them, and may later stand alone.

    So a finder remembers what it has found.
    """

    def __init__(self, kinds: Sequence[Kind]) -> None:
        self._detectors = [pair for kind in kinds for pair in kind.detectors.items()]
        self._known: dict[str, None] = {}

    def spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        """In order. Those that overlap are joined, so that no part of either is left."""
        found = [(*span, label) for label, detect in self._detectors for span in detect(text)]
        if found and (placed := [match.span() for match in PLACEHOLDER.finditer(text)]):
            covered = {place for start, stop in placed for place in range(start, stop)}
            found = [each for each in found if not covered.issuperset(range(*each[:2]))]
        for start, stop, label in found:
            self.remember(Original(label, text[start:stop]))
        for secret in [secret for secret in self._known if secret in text]:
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

    def survey(self, data: Any) -> None:
        """Look at JSON data as a whole, since a key may show what its value is."""
        list(self.spans(json.dumps(data, ensure_ascii=False, default=str)))

    def remember(self, original: Original) -> None:
        if original.label == "SECRET" and not original.value.isalpha():  # or it is found all over
            self._known[original.value] = None
        if len(self._known) > _MOST_KNOWN:
            del self._known[next(iter(self._known))]
