"""`TextFile`: show a file as plain lines, and change some of them while every other byte stays."""

import codecs
import re
import string
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from statistics import mode
from typing import Self

_LINE_END = re.compile(r"\r\n|\n|\r")
_DECLARED_ENCODING = re.compile(rb"""\A(?:.*\n)?\s*(?:#|<\?xml).*?coding[:=]\s*["']?([-\w.]+)""")
_ENCODINGS_BY_MARK = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, with which it begins
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_STRAY_BYTES = "surrogateescape"
"""Carries a byte that is not valid in the encoding through the text and back."""


@dataclass(frozen=True)
class TextFile:
    """A file's text, with what it takes to write the same bytes again."""

    raw: str
    """The text with the line ends that the file has."""
    encoding: str = "utf-8"
    byte_order_mark: bytes = b""

    @classmethod
    def decode(cls, content: bytes) -> Self | None:
        """Return the file, or None if it is binary."""
        mark = next((each for each in _ENCODINGS_BY_MARK if content.startswith(each)), b"")
        body = content[len(mark) :]
        if not mark and b"\0" in body:
            return None
        likely = filter(_extends_ascii, _likely_encodings(body))
        for encoding in [_ENCODINGS_BY_MARK[mark]] if mark else likely:
            with suppress(UnicodeError):
                raw = body.decode(encoding, _STRAY_BYTES)
                if raw.encode(encoding, _STRAY_BYTES) == body:
                    return cls(raw, encoding, mark)
        return None

    @property
    def text(self) -> str:
        """The text, with a plain newline for each line end."""
        return with_plain_line_ends(self.raw)

    def replace(self, starts: Sequence[int], old: str, new: str) -> bytes:
        """Return the file's bytes with `new` for the `old` at each of these places in `text`.

        Raise a ValueError if the file's encoding lacks one of the new characters.
        """
        text = self.text
        ends = _LINE_END.findall(self.raw)
        usual_end = mode(ends or ["\n"])
        pieces = []
        new_ends = []
        position = 0
        line = 0
        for start in starts:
            first = line + text.count("\n", position, start)
            after = first + old.count("\n")
            own_end = ends[first] if first < len(ends) else usual_end
            pieces += [text[position:start], new]
            new_ends += [*ends[line:first], *_ends_for(old, new, ends[first:after], own_end)]
            position = start + len(old)
            line = after
        lines = "".join([*pieces, text[position:]]).split("\n")
        all_ends = [*new_ends, *ends[line:], ""]
        return self._encode("".join(map("".join, zip(lines, all_ends, strict=True))))

    def rewrite(self, text: str) -> bytes:
        """Return the bytes for a whole new text, in the file's encoding and with its line ends."""
        return self.replace([0], self.text, with_plain_line_ends(text))

    def _encode(self, raw: str) -> bytes:
        try:
            return self.byte_order_mark + raw.encode(self.encoding, _STRAY_BYTES)
        except UnicodeEncodeError as error:
            raise ValueError(
                f"The file is in {self.encoding}, which has no {raw[error.start]!r}. "
                "Write that character as an escape, or leave it out."
            ) from None


def with_plain_line_ends(text: str) -> str:
    return _LINE_END.sub("\n", text) if "\r" in text else text


def _likely_encodings(content: bytes) -> Iterator[str]:
    """Yield encodings to try, best first. The last can hold any bytes."""
    if declared := _DECLARED_ENCODING.match(content[:400]):
        yield declared[1].decode()
    try:
        content.decode()
    except UnicodeDecodeError:
        import chardet  # slow to import

        if guess := chardet.detect(content, prefer_superset=True)["encoding"]:
            yield guess
    yield "utf-8"


@cache
def _extends_ascii(encoding: str) -> bool:
    """Whether the encoding is known and reads ASCII as such, as any without a mark must."""
    try:
        return string.printable.encode().decode(encoding) == string.printable
    except (LookupError, UnicodeError):
        return False


def _ends_for(old: str, new: str, old_ends: list[str], default: str) -> list[str]:
    """Return the line ends for `new`. Each line keeps the end of the one that it replaces."""
    new_lines = new.split("\n")[:-1]
    if len(set(old_ends)) <= 1:
        return [default] * len(new_lines)
    ends = []
    matcher = SequenceMatcher(None, old.split("\n")[:-1], new_lines)
    for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        nearest = max(old_stop - 1, 0)
        ends += [old_ends[min(old_start + step, nearest)] for step in range(new_stop - new_start)]
    return ends
