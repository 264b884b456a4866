"""Word the text that a sheet has outside its cells, alike for every kind of workbook."""

import re
from collections.abc import Iterable

_PAGE_NUMBER = re.compile(r"(?i)(page|of|\W)*")
_PRINT_CODE = re.compile(r'&(?:(&)|([LCR])|"[^"]*"|K[\w+-]{6}|\d+|\[\w+\]|[A-Z])')
"""In Excel's page headers: an ampersand, the start of a part, or else a font or a field."""


def text_box(text: str) -> list[str]:
    return [f"[Text box: {text.strip()}]"] if text.strip() else []


def chart(titles: Iterable[str | None]) -> list[str]:
    """Return a remark with the titles of a chart and its axes, if it has any."""
    text = "; ".join(filter(None, titles))
    return [f"[Chart: {text}]"] if text else []


def printed(parts: Iterable[str]) -> list[str]:
    """Return a remark for each part of a page's header or footer that is not just its number."""
    telling = (part.strip() for part in parts if not _PAGE_NUMBER.fullmatch(part))
    return [f"[Printed on the page: {part}]" for part in telling]


def printed_by_excel(coded: str) -> list[str]:
    """Return the remarks for a header or footer such as `&LDraft&RPage &P`."""
    plain = _PRINT_CODE.sub(lambda code: "\0" if code[2] else code[1] or "", coded)
    return printed(plain.split("\0"))
