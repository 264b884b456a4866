"""Write into an odt or odp file's text what a reader sees and anydoc skips.

That is superscripts and subscripts, ruby, comments, headers and footers. Hidden text is removed,
and hidden slides are marked.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from lxml.etree import QName, SubElement

from moothall.formats import markdown
from moothall.formats.documents.office.package import (
    Element,
    Package,
    attribute,
    mark_for_offset,
    style_chain,
)

_CONTENT = "content.xml"
_STYLES = "styles.xml"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"


def preprocess(package: Package) -> None:
    for part in package.parts(f"{_CONTENT}|{_STYLES}"):  # each has automatic styles of its own
        _apply_styles(part, [*package.find(_STYLES, "style"), *part.iter("{*}style")])
    for section in package.find(_CONTENT, "section"):
        if attribute(section, "display") == "none":
            section.clear(keep_tail=True)
    _mark_hidden_slides(package)
    for reading in package.find(_CONTENT, "ruby-text"):
        reading.text = markdown.ruby_reading(reading.text or "")
    for note in package.find(_CONTENT, "annotation"):
        comment = markdown.comment(note.findtext("{*}creator"), " ".join(_read_lines([note])))
        note.clear(keep_tail=True)
        note.text = comment
    _write_headers_and_footers(package)


def _apply_styles(part: Element, styles: Iterable[Element]) -> None:
    """Hide, raise or lower each text as the nearest span or paragraph that has a say."""
    span_styles: dict[str | None, Element] = {}
    paragraph_styles: dict[str | None, Element] = {}
    for style in styles:
        family = attribute(style, "family")
        if family == "paragraph":
            paragraph_styles[attribute(style, "name")] = style
        elif family in ("text", None):
            span_styles[attribute(style, "name")] = style

    @cache
    def setting(tag: str, style_name: str | None, name: str) -> str | None:
        known = span_styles if tag == "span" else paragraph_styles
        chain = style_chain(style_name, known, lambda each: attribute(each, "parent-style-name"))
        values = (attribute(style.find("{*}text-properties"), name) for style in chain)
        return next(filter(None, values), None)

    def apply(element: Element, display: str | None, offset: str | None) -> None:
        tag = QName(element).localname
        if tag in ("span", "p", "h"):
            style_name = attribute(element, "style-name")
            display = setting(tag, style_name, "display") or display
            offset = setting(tag, style_name, "text-position") or offset
        mark = _hide if display == "none" else mark_for_offset(offset)
        if mark and element.text:
            element.text = mark(element.text)
        for child in element.iterchildren("{*}*"):
            has_own_lines = QName(child).localname in ("note", "annotation", "frame")
            apply(child, display, None if has_own_lines else offset)
            if mark and child.tail:
                child.tail = mark(child.tail)

    apply(part, None, None)


def _hide(_text: str, /) -> str:
    return ""


def _mark_hidden_slides(package: Package) -> None:
    hiding_styles = {
        attribute(properties.getparent(), "name")
        for properties in package.find(_CONTENT, "drawing-page-properties")
        if attribute(properties, "visibility") == "hidden"
    }
    for slide in package.find(_CONTENT, "page"):
        first = next(slide.iter("{*}p", "{*}h"), None)
        if attribute(slide, "style-name") in hiding_styles and first is not None:
            first.text = f"(hidden slide) {first.text or ''}"


def _write_headers_and_footers(package: Package) -> None:
    for body in package.find(_CONTENT, "body"):
        for margin in ("header", "footer"):
            parts = package.find(_STYLES, margin, f"{margin}-first", f"{margin}-left")
            for text in body.iterfind("{*}text"):
                paragraph = SubElement(text, _PARAGRAPH)
                paragraph.text = " · ".join(dict.fromkeys(_read_lines(parts)))
                if margin == "header":
                    text.insert(0, paragraph)


def _read_lines(parts: Iterable[Element]) -> Iterator[str]:
    for part in parts:
        for paragraph in part.iter("{*}p"):
            for gap in paragraph.iter("{*}tab", "{*}s", "{*}line-break"):
                gap.text = " "
            if line := "".join(paragraph.itertext()).strip():
                yield line
