"""Write into a Word file's text what a reader sees and anydoc skips.

That is superscripts and subscripts, ruby, symbols, headers and footers, comments, and what was
chosen in a form. Hidden text and deleted rows are removed.
"""

import re
from collections.abc import Iterator

from lxml.etree import QName

from moothall.formats import markdown
from moothall.formats.documents.office.package import (
    FALSE_VALUES,
    Element,
    Package,
    add_child,
    attribute,
    mark_for_offset,
    mark_runs,
    style_chain,
)
from moothall.formats.documents.office.symbol_fonts import SYMBOL_FONTS, translate_symbols

_TEXT_PARTS = r"word/(document|header|footer|footnotes|endnotes)\d*\.xml"
_MARKS: dict[str | None, markdown.Mark] = {
    "superscript": markdown.superscript,
    "subscript": markdown.subscript,
}


def preprocess(package: Package) -> None:
    _remove_deleted_rows(package)
    _write_symbols(package)
    _write_ruby(package)
    _apply_styles(package)
    _write_comments(package)
    _write_form_choices(package)
    _write_headers_and_footers(package)


def _remove_deleted_rows(package: Package) -> None:
    for change in package.find(_TEXT_PARTS, "del"):
        for row in change.xpath("parent::*[local-name() = 'trPr']/.."):
            row.getparent().remove(row)


def _write_symbols(package: Package) -> None:
    for fonts in package.find(_TEXT_PARTS, "rFonts"):
        font = attribute(fonts, "ascii")
        if font in SYMBOL_FONTS:
            for words in fonts.xpath("../../*[local-name() = 't']"):
                words.text = translate_symbols(words.text or "", font)
    for hyphen in package.find(_TEXT_PARTS, "noBreakHyphen"):
        _insert_text_before(hyphen, "-")
    for symbol in package.find(_TEXT_PARTS, "sym"):
        letter = chr(int(attribute(symbol, "char") or "20", 16))
        _insert_text_before(symbol, translate_symbols(letter, attribute(symbol, "font")))


def _write_ruby(package: Package) -> None:
    for ruby in package.find(_TEXT_PARTS, "ruby"):
        base, reading = (
            "".join(words.text or "" for words in ruby.iterfind(f"{{*}}{part}//{{*}}t"))
            for part in ("rubyBase", "rt")
        )
        _insert_text_before(ruby, base + markdown.ruby_reading(reading))
        ruby.clear()


class _Styles:
    """Finds a run's formatting: its own, else its character style's, else its paragraph style's."""

    def __init__(self, package: Package) -> None:
        styles = package.find("word/styles.xml", "style")
        self._by_id = {attribute(style, "styleId"): style for style in styles}
        self._inherited: dict[tuple[str | None, str], str | None] = {}

    def is_hidden(self, run: Element) -> bool:
        return self._setting(run, "vanish") not in (None, *FALSE_VALUES)

    def mark_of(self, run: Element) -> markdown.Mark | None:
        offset = self._setting(run, "position") or ""  # in half points; a few only adjust the line
        by_offset = None if re.fullmatch("-?[0-4]", offset) else mark_for_offset(offset)
        return _MARKS.get(self._setting(run, "vertAlign"), by_offset)

    def _setting(self, run: Element, name: str) -> str | None:
        paragraph = next(run.iterancestors("{*}p"))
        return (
            _own_setting(run, name)
            or self._from_style(run.find("{*}rPr/{*}rStyle"), name)
            or self._from_style(paragraph.find("{*}pPr/{*}pStyle"), name)
        )

    def _from_style(self, reference: Element | None, name: str) -> str | None:
        style_id = attribute(reference, "val")
        if (style_id, name) not in self._inherited:
            chain = style_chain(style_id, self._by_id, _parent_style)
            settings = (_own_setting(style, name) for style in chain)
            self._inherited[style_id, name] = next(filter(None, settings), None)
        return self._inherited[style_id, name]


def _parent_style(style: Element) -> str | None:
    return attribute(style.find("{*}basedOn"), "val")


def _own_setting(holder: Element, name: str) -> str | None:
    setting = holder.find(f"{{*}}rPr/{{*}}{name}")
    if setting is None:
        return None
    return attribute(setting, "val") or "on"


def _apply_styles(package: Package) -> None:
    styles = _Styles(package)
    for paragraph in package.find(_TEXT_PARTS, "p"):
        runs = list(_find_runs(paragraph))
        for run in runs:
            if styles.is_hidden(run):
                run.clear()
        mark_runs(runs, styles.mark_of)


def _find_runs(holder: Element) -> Iterator[Element]:
    """Yield runs at any depth of links, changes and content controls, but none of an equation."""
    for child in holder.iterchildren(f"{{{QName(holder).namespace}}}*"):
        if QName(child).localname == "r":
            yield child
        elif QName(child).localname != "p":
            yield from _find_runs(child)


def _write_comments(package: Package) -> None:
    comments = {
        attribute(each, "id"): each for each in package.find("word/comments.xml", "comment")
    }
    for reference in package.find(_TEXT_PARTS, "commentReference"):
        comment = comments.get(attribute(reference, "id"))
        if comment is not None:
            text = " ".join(_read_lines(comment))
            _insert_text_before(reference, markdown.comment(attribute(comment, "author"), text))


def _write_form_choices(package: Package) -> None:
    for field in package.find(_TEXT_PARTS, "fldChar"):
        checkbox = field.find("{*}ffData/{*}checkBox")
        if checkbox is not None:
            states = [*checkbox.iter("{*}checked"), *checkbox.iter("{*}default")]
            is_checked = bool(states) and attribute(states[0], "val") not in FALSE_VALUES
            _insert_text_before(field, markdown.checkbox(is_checked))
        elif entries := field.findall("{*}ffData/{*}ddList/{*}listEntry"):
            index = int(attribute(field.find(".//{*}result"), "val") or 0)
            chosen = entries[min(index, len(entries) - 1)]
            _insert_text_before(field, attribute(chosen, "val") or "")


def _write_headers_and_footers(package: Package) -> None:
    for body in package.find(r"word/document\d*\.xml", "body"):
        for margin in ("header", "footer"):
            parts = package.parts(rf"word/{margin}\d*\.xml")
            if lines := dict.fromkeys(line for part in parts for line in _read_lines(part)):
                paragraph = add_child(body, "p")
                add_child(paragraph, "r", "t").text = " · ".join(lines)
                if margin == "header":
                    body.insert(0, paragraph)


def _read_lines(part: Element) -> Iterator[str]:
    for paragraph in part.iter("{*}p"):
        pieces = paragraph.iter("{*}t", "{*}tab", "{*}br")
        if line := "".join(piece.text or " " for piece in pieces).strip():
            yield line


def _insert_text_before(element: Element, text: str) -> None:
    words = element.makeelement(QName(QName(element).namespace, "t").text)
    words.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    words.text = text
    element.addprevious(words)
