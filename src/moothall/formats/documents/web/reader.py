"""Web pages and EPUB books: their content, without markup and menus."""

import io
import posixpath
import re
from collections.abc import Callable
from itertools import pairwise
from textwrap import indent
from typing import Any
from urllib.parse import unquote, urljoin
from zipfile import ZipFile

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from moothall.errors import SetupError
from moothall.formats import markdown
from moothall.formats.documents.web.styles import apply_styles
from moothall.formats.text import decode

_UNREAD = {"head", "title", "script", "style", "template", "datalist", "rp"}
_MENUS = {"navigation", "search", "menu", "menubar"}
_MOST_SPANNED = 100
_MATH = {
    "msup": "{}^({})",
    "msub": "{}_({})",
    "msubsup": "{}_({})^({})",
    "mover": "{}^({})",
    "munder": "{}_({})",
    "munderover": "{}_({})^({})",
    "mfrac": "({})/({})",
    "mroot": "({})^(1/({}))",
}
_MARKERS = {"a": "lower_alpha", "A": "upper_alpha", "i": "lower_roman", "I": "upper_roman"}


def read_page(html: str, address: str | None = None) -> str:
    """Links are kept only if the page has an address, for a reader that can follow them."""
    page = _parsed(html)
    title = " ".join(page.title.get_text().split()) if page.title else ""
    text = _content(page, address)
    is_titled = not title or f"# {title}" in text.split("\n")
    return text if is_titled or not text else f"# {title}\n\n{text}"


def read_book(content: bytes) -> str:
    with ZipFile(io.BytesIO(content)) as book:
        container = BeautifulSoup(book.read("META-INF/container.xml"), "xml")
        path = str(container("rootfile")[0]["full-path"])
        package = BeautifulSoup(book.read(path), "xml")
        files = {item["id"]: unquote(str(item["href"])) for item in package("item")}
        parts = [f"# {title.get_text()}" for title in package("title", limit=1)]
        parts += [author.get_text() for author in package("creator")]
        for chapter in dict.fromkeys(each["idref"] for each in package("itemref")):
            name = posixpath.join(posixpath.dirname(path), files[chapter])
            if (
                html := decode(book.read(posixpath.normpath(name)), is_page=True)
            ) is None or "<" not in html:
                raise SetupError("is locked against copying. Give a copy without DRM.")
            parts.append(_content(_parsed(html), None))
    return markdown.paragraphs(parts)


def _parsed(html: str) -> BeautifulSoup:
    # XHTML's <title/> would be taken to hold the whole page.
    closed = re.sub(r"<(title|script|style)\b[^<>]*/>|\A\s*<\?xml[^>]*>", "", html)
    return BeautifulSoup(f"<!doctype html>{closed}", "lxml")


def _content(page: BeautifulSoup, address: str | None) -> str:
    has_main = page.find("main") is not None
    apply_styles(page, lambda tag: _is_unread(tag, has_main))
    for items in page("ol"):
        _number(items)
    try:
        text = _Converter(address).convert_soup(page)
    except RecursionError:
        raise SetupError("is nested too deeply. Save it as text.") from None
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def _is_unread(tag: Tag, has_main: bool) -> bool:
    if tag.name in _UNREAD or tag.name == "nav" or tag.get("role") in _MENUS:
        return True
    if tag.name == "li" and (link := tag.a) and link.get("hreflang") and link.get("lang"):
        return link.get_text(strip=True) == tag.get_text(strip=True)  # in a menu of languages
    if tag.name == "header" and has_main and not tag.find_parent(["main", "article"]):
        return tag.find("h1") is None  # the site's banner
    if tag.name == "math" or tag.find("math", recursive=False):  # hidden for a picture of it
        return False
    is_hidden = tag.get("hidden") not in (None, "until-found")
    return is_hidden and tag.name not in ("html", "body")


def _number(items: Tag) -> None:
    listed = [item for item in items("li") if item.find_parent(["ol", "ul"]) is items]
    step = -1 if items.has_attr("reversed") else 1
    number = _integer(items, "start", 1 if step > 0 else len(listed))
    for item in listed:
        number = _integer(item, "value", number)
        marker = _MARKERS.get(str(item.get("type") or items.get("type")), "decimal")
        item["data-label"] = markdown.list_label(marker, number)
        number += step


def _integer(tag: Tag, name: str, default: int) -> int:
    found = re.match(r"\s*-?\d{1,9}", str(tag.get(name, "")))
    return int(found[0]) if found else default


def _marking(mark: markdown.Mark) -> Callable[..., str]:
    return lambda _converter, _tag, text, parent_tags: mark(text)


class _Converter(MarkdownConverter):
    def __init__(self, address: str | None) -> None:
        super().__init__(
            heading_style="atx",
            strip=["b", "i", "em", "strong"],
            escape_asterisks=False,
            escape_underscores=False,
        )
        self._address = address

    convert_sup, convert_sub = _marking(markdown.superscript), _marking(markdown.subscript)
    convert_strike = _marking(markdown.strikethrough)
    convert_rt = _marking(markdown.ruby_reading)

    def get_conv_fn(self, tag_name: str) -> Any:
        """A cell keeps its lines, which would be run together with spaces."""
        convert = super().get_conv_fn(tag_name)  # type: ignore[misc]
        if tag_name not in ("br", "p", "div"):
            return convert
        return lambda el, text, parent_tags: (
            f"\n{text}\n" if {"td", "th"} & parent_tags else convert(el, text, parent_tags)
        )

    def convert_li(self, el: Tag, text: str, parent_tags: Any) -> str:
        label = f"{el.get('data-label', '-')} "
        return (
            f"{label}{indent(text.strip(), ' ' * len(label)).lstrip()}\n" if text.strip() else "\n"
        )

    def convert_svg(self, el: Tag, text: str, parent_tags: Any) -> str:
        labels = (each.get_text(" ", strip=True) for each in el(["text", "foreignobject"]))
        words = " ".join("; ".join(filter(None, labels)).split())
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
        source = el.find("annotation", encoding="application/x-tex")
        return f"${el.get('alttext') or (source.get_text() if source else _formula(el))}$"

    def convert_td(self, el: Tag, text: str, parent_tags: Any) -> str:
        el["data-text"] = text
        return f"\n\n{text}\n\n"

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: Any) -> str:
        return text

    def convert_table(self, el: Tag, text: str, parent_tags: Any) -> str:
        if el.get("role") == "presentation" or (el.find("table") and not el.find("th")):
            return text  # it only lays the page out
        rows = [row for row in el("tr") if row.find_parent("table") is el]
        grid: list[dict[int, str]] = [{} for _ in rows]
        for number, row in enumerate(rows):
            column = 0
            for cell in row(["td", "th"], recursive=False):
                while column in grid[number]:
                    column += 1
                columns = range(column, column + _span(cell, "colspan"))
                for covered in grid[number : number + _span(cell, "rowspan")]:
                    covered.update(dict.fromkeys(columns, str(cell.get("data-text", ""))))
        cells = ([row.get(n, "") for n in range(max(row, default=0) + 1)] for row in grid)
        captions = (" ".join(each.get_text().split()) for each in el("caption", recursive=False))
        return f"\n\n{markdown.paragraphs([*captions, markdown.table(cells)])}\n\n"


def _span(cell: Tag, name: str) -> int:
    return min(max(_integer(cell, name, 1), 1), _MOST_SPANNED)


def _formula(element: Tag) -> str:
    parts = [_formula(child) for child in element.find_all(True, recursive=False)]
    if (form := _MATH.get(element.name)) and form.count("{}") == len(parts):
        return form.format(*parts)
    match element.name:
        case "mtable":
            return f"[{'; '.join(parts)}]"
        case "mtr" | "mlabeledtr":
            return ", ".join(parts)
        case "mfenced":
            between = str(element.get("separators", ",")).strip()[:1]
            inner = f"{between} ".join(parts)
            return f"{element.get('open', '(')}{inner}{element.get('close', ')')}"
        case "mphantom" | "annotation" | "annotation-xml":
            return ""
    spaced = (
        " " * (a[-1:].isdecimal() and b[:1].isdecimal()) + b
        for a, b in pairwise(["", *filter(None, parts)])
    )
    text = "".join(spaced) if parts else element.get_text(strip=True)
    return f"√({text})" if element.name == "msqrt" else text
