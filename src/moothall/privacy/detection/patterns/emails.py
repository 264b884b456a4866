"""Find e-mail addresses."""

import re
from collections.abc import Iterator

from moothall.privacy.detection.matching import Span, normalize

_EMAIL = re.compile(r"\w[\w.%+'-]{0,63}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")


def find_emails(text: str) -> Iterator[Span]:
    if "@" not in text:
        return
    text = normalize(text)
    end = 0
    for sign in re.finditer("@", text):
        # Searching only as far as an address can reach keeps a long text quick.
        if match := _EMAIL.search(text, max(sign.start() - 64, end), sign.end() + 540):
            end = match.end()
            yield match.span()
