"""Read the text boxes, chart titles and page headers of an Excel 97 file, which xlrd skips.

The records are described in Microsoft's [MS-XLS].
"""

import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from xlrd import biffh

from moothall.formats.markdown import PICTURE
from moothall.formats.tables.workbooks import remarks
from moothall.formats.tables.workbooks.display import Font, join_runs

_BEGIN = 0x809
_END = 0xA
_SHEET = 0x85
_MARGINS = (0x14, 0x15)
_MORE_MARGINS = 0x89C
_OBJECT = 0x5D
_TEXT = 0x1B6
_CONTINUE = 0x3C
_CHART_TEXT = 0x100D
_CHART_LINK = 0x1027

_CHART_PART = 0x20
_PICTURE_OBJECT = 8
_COMMENT_OBJECT = 0x19
_TITLE_LINKS = (1, 2, 3, 7)
"""The chart itself, and its three axes."""
_SHIFTS = {1: 1, 2: -1}


class _Record(NamedTuple):
    kind: int
    data: bytes
    more: list[bytes]
    """The data of the records that continue it."""


def read_remarks(book: Any) -> dict[str, list[str]]:
    """Return the remarks of every sheet by its name, including sheets that are only a chart."""
    if book.biff_version < 80:  # before Excel 97
        return {}
    found = {}
    for kind, data, _ in _records(book.mem, book.base):
        if kind == _SHEET:
            start = book.base + int.from_bytes(data[:4], "little")
            texts = _sheet_remarks(book, _records(book.mem, start))
            found[biffh.unpack_unicode(data, 6, lenlen=1)] = list(dict.fromkeys(texts))
    return found


def font_at(book: Any, index: int) -> Font:
    if index >= len(book.font_list):
        return Font()
    font = book.font_list[index]
    return Font(bool(font.struck_out), _SHIFTS.get(font.escapement, 0))


def _records(stream: bytes, position: int) -> Iterator[_Record]:
    """Yield the records of the sheet that begins here, with those of the charts on it."""
    depth = 0
    record = None
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        position += 4 + size
        data = stream[position - size : position]
        if record and kind == _CONTINUE:
            record.more.append(data)
            continue
        if record:
            yield record
        record = _Record(kind, data, [])
        depth += (kind == _BEGIN) - (kind == _END)
        if depth == 0:
            yield record
            return


def _sheet_remarks(book: Any, records: Iterator[_Record]) -> Iterator[str]:
    object_kind = 0
    chart_text = ""
    titles = []
    for kind, data, more in records:
        if kind in _MARGINS and data:
            yield from remarks.printed_by_excel(biffh.unpack_unicode(data, 0))
        elif kind == _MORE_MARGINS:
            yield from _even_and_first_margins(data)
        elif kind == _OBJECT:
            object_kind = _number_at(data, 4)
            if object_kind == _PICTURE_OBJECT:
                yield PICTURE
        elif kind == _BEGIN and _number_at(data, 2) == _CHART_PART:
            yield PICTURE
        elif kind == _TEXT and object_kind != _COMMENT_OBJECT:
            yield from remarks.text_box(_box_text(book, data, more))
        elif kind == _CHART_TEXT:
            chart_text = biffh.unpack_unicode(data, 2, lenlen=1)
        elif kind == _CHART_LINK and _number_at(data, 0) in _TITLE_LINKS:
            titles.append(chart_text)
            chart_text = ""
        elif kind == _END:
            yield from remarks.chart(titles)
            titles = []


def _even_and_first_margins(data: bytes) -> Iterator[str]:
    """Yield the remarks for even pages and the first page. Four texts follow their lengths."""
    position = 38
    for length_at in range(30, position, 2):
        if _number_at(data, length_at):
            coded, position = biffh.unpack_unicode_update_pos(data, position)
            yield from remarks.printed_by_excel(coded)


def _box_text(book: Any, data: bytes, more: list[bytes]) -> str:
    """Return a text box's text. The records after it hold its characters, and then its fonts."""
    length = _number_at(data, 10)
    parts = iter(more)
    wide = b""
    while len(wide) < 2 * length and (part := next(parts, b"")):
        wide += part[1:] if part[0] & 1 else part[1:].decode("latin-1").encode("utf-16-le")
    fonts = b"".join(parts)[: _number_at(data, 12)]
    runs = ((_number_at(fonts, at), _number_at(fonts, at + 2)) for at in range(0, len(fonts), 8))
    changes = [(0, 0), *runs, (length, 0)]
    return join_runs(
        (wide[2 * start : 2 * end].decode("utf-16-le", "replace"), font_at(book, font))
        for (start, font), (end, _) in pairwise(changes)
        if start < end
    )


def _number_at(data: bytes, position: int) -> int:
    return int.from_bytes(data[position : position + 2], "little")
