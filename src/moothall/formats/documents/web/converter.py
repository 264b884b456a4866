"""Convert cleaned HTML to Markdown: markdownify, with Moothall's tables, lists and form values."""

import re
from collections.abc import Callable
from textwrap import indent
from typing import Any
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from moothall.formats import markdown
from moothall.formats.documents.web.mathml import format_formula
from moothall.formats.text import collapse_spaces

_MAX_SPAN = 100
"""Rows or columns that one cell may cover, so that a small page cannot make a huge table."""
_LIST_MARKERS = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}


def to_markdown(page: BeautifulSoup, address: str | None) -> str:
    """Return the page as Markdown. Links are kept only if it has an address."""
    for ordered_list in page("ol"):
        _label_items(ordered_list)
    text = _Converter(address).convert_soup(page)
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def _label_items(ordered_list: Tag) -> None:
    """Give each item the label that a browser shows, as the attribute `data-label`."""
    items = [item for item in ordered_list("li") if item.find_parent(["ol", "ul"]) is ordered_list]
    is_reversed = ordered_list.has_attr("reversed")
    number = _integer(ordered_list, "start", len(items) if is_reversed else 1)
    for item in items:
        number = _integer(item, "value", number)
        marker = _LIST_MARKERS.get(str(item.get("type") or ordered_list.get("type")), "decimal")
        item["data-label"] = markdown.list_label(marker, number)
        number += -1 if is_reversed else 1


def _integer(tag: Tag, name: str, default: int) -> int:
    found = re.match(r"\s*-?\d{1,9}", str(tag.get(name, "")))
    return int(found[0]) if found else default


def _convert_with(mark: markdown.Mark) -> Callable[..., str]:
    return lambda _converter, _tag, text, parent_tags: mark(text)


class _Converter(MarkdownConverter):
    """markdownify calls `convert_TAG` with each element and the Markdown of its children."""

    def __init__(self, address: str | None) -> None:
        super().__init__(
            heading_style="atx",
            strip=["b", "i", "em", "strong"],
            escape_asterisks=False,
            escape_underscores=False,
        )
        self._address = address

    convert_sup = _convert_with(markdown.superscript)
    convert_sub = _convert_with(markdown.subscript)
    convert_strike = _convert_with(markdown.strikethrough)
    convert_rt = _convert_with(markdown.ruby_reading)

    def get_conv_fn(self, tag_name: str) -> Any:
        """Keep the lines of a table's cell, which markdownify would join with spaces."""
        convert = super().get_conv_fn(tag_name)  # type: ignore[misc]
        if tag_name not in ("br", "p", "div"):
            return convert
        return lambda el, text, parent_tags: (
            f"\n{text}\n" if {"td", "th"} & parent_tags else convert(el, text, parent_tags)
        )

    def convert_li(self, el: Tag, text: str, parent_tags: Any) -> str:
        label = f"{el.get('data-label', '-')} "
        body = indent(text.strip(), " " * len(label)).lstrip()
        return f"{label}{body}\n" if body else "\n"

    def convert_svg(self, el: Tag, text: str, parent_tags: Any) -> str:
        labels = (each.get_text(" ", strip=True) for each in el(["text", "foreignobject"]))
        words = collapse_spaces("; ".join(filter(None, labels)))
        return f"[Picture: {words}]" if words else " "

    def convert_a(self, el: Tag, text: str, parent_tags: Any) -> str:
        target = str(el.get("href", "#"))
        if not (self._address and text.strip()) or target.startswith(("#", "javascript:")):
            return text
        return text.replace(text.strip(), f"[{text.strip()}]({urljoin(self._address, target)})")

    def convert_img(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"[Picture: {el['alt']}]" if el.get("alt") and not el.get("aria-hidden") else ""

    def convert_input(self, el: Tag, text: str, parent_tags: Any) -> str:
        if el.get("type") in ("checkbox", "radio"):
            return f"{markdown.checkbox(el.has_attr('checked'))} "
        return "" if el.get("type") in ("hidden", "password") else f" {el.get('value', '')} "

    def convert_select(self, el: Tag, text: str, parent_tags: Any) -> str:
        chosen = el.select("option[selected]") or el("option", limit=1)
        return f" {', '.join(option.get_text(strip=True) for option in chosen)} "

    def convert_math(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"${format_formula(el)}$"

    def convert_td(self, el: Tag, text: str, parent_tags: Any) -> str:
        el["data-text"] = text  # for `convert_table`, which is given only the cells run together
        return f"\n\n{text}\n\n"

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: Any) -> str:
        return text

    def convert_table(self, el: Tag, text: str, parent_tags: Any) -> str:
        if el.get("role") == "presentation" or (el.find("table") and not el.find("th")):
            return text  # it only lays the page out
        captions = (collapse_spaces(each.get_text()) for each in el("caption", recursive=False))
        return f"\n\n{markdown.paragraphs([*captions, markdown.table(_read_grid(el))])}\n\n"


def _read_grid(table: Tag) -> list[list[str]]:
    """Return the cells' texts by row, with a merged cell in every place that it covers."""
    rows = [row for row in table("tr") if row.find_parent("table") is table]
    grid: list[dict[int, str]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row(["td", "th"], recursive=False):
            while column in grid[number]:
                column += 1
            columns = range(column, column + _span(cell, "colspan"))
            for covered in grid[number : number + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(columns, str(cell.get("data-text", ""))))
    return [[row.get(column, "") for column in range(max(row, default=0) + 1)] for row in grid]


def _span(cell: Tag, name: str) -> int:
    return min(max(_integer(cell, name, 1), 1), _MAX_SPAN)
