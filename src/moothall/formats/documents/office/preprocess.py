"""Writes into a file's text what a reader sees and anydoc passes over.

That is raised and lowered text, ruby, symbols, headers and footers, comments, what was chosen in a
form, and the numbers of slides. Hidden text and deleted rows are taken out.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from zipfile import ZipFile

from lxml.etree import QName, SubElement, XMLParser, fromstring, tostring
from lxml.etree import _Element as Element

from moothall.formats.documents.office.symbol_fonts import SYMBOL_FONTS, translate_symbols
from moothall.formats.markdown import Mark, checkbox, comment, ruby_reading, subscript, superscript

_SHIFTS: dict[str | None, Mark] = {"superscript": superscript, "subscript": subscript}
_OFF = ("0", "false", "off")


class _Package:
    """Names are matched in any namespace, since Strict Open XML has its own."""

    def __init__(self, content: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(content))
        self._parsed: dict[str, Element] = {}

    def parts(self, pattern: str) -> Iterator[Element]:
        for name in sorted(filter(re.compile(pattern).fullmatch, self._archive.namelist())):
            if name not in self._parsed:
                parser = XMLParser(resolve_entities=False)
                self._parsed[name] = fromstring(self._archive.read(name), parser)
            yield self._parsed[name]

    def find(self, pattern: str, *tags: str) -> list[Element]:
        names = [f"{{*}}{tag}" for tag in tags]
        return [element for part in self.parts(pattern) for element in part.iter(*names)]

    def packed(self) -> bytes:
        with ZipFile(packed := io.BytesIO(), "w") as archive:
            for name in dict.fromkeys(self._archive.namelist()):
                part = self._parsed.get(name)
                archive.writestr(name, self._archive.read(name) if part is None else tostring(part))
        return packed.getvalue()


def preprocess(content: bytes) -> bytes:
    package = _Package(content)
    _in_word(package)
    _in_slides(package)
    _in_open_document(package)
    return package.packed()


def _in_word(package: _Package) -> None:
    styles = {_get(style, "styleId"): style for style in package.find("word/styles.xml", "style")}
    comments = {_get(each, "id"): each for each in package.find("word/comments.xml", "comment")}
    written = r"word/(document|header|footer|footnotes|endnotes)\d*\.xml"

    @cache
    def inherited(style: str | None, name: str) -> str | None:
        lineage = _lineage(style, styles, lambda each: _get(each.find("{*}basedOn"), "val"))
        return next(filter(None, (_own_setting(each, name) for each in lineage)), None)

    def setting(run: Element, name: str) -> str | None:
        paragraph = next(run.iterancestors("{*}p"))
        return (
            _own_setting(run, name)
            or inherited(_get(run.find("{*}rPr/{*}rStyle"), "val"), name)
            or inherited(_get(paragraph.find("{*}pPr/{*}pStyle"), "val"), name)
        )

    def shift(run: Element) -> Mark | None:
        height = setting(run, "position") or ""  # in half points; a few only adjust the line
        by_hand = None if re.fullmatch("-?[0-4]", height) else _shift(height)
        return _SHIFTS.get(setting(run, "vertAlign"), by_hand)

    for change in package.find(written, "del"):
        for row in change.xpath("parent::*[local-name() = 'trPr']/.."):
            row.getparent().remove(row)
    _write_signs(package.find(written, "rFonts", "sym", "noBreakHyphen"))
    for ruby in package.find(written, "ruby"):
        _write_ruby(ruby)
    for paragraph in package.find(written, "p"):
        runs = list(_runs(paragraph))
        for run in runs:
            if setting(run, "vanish") not in (None, *_OFF):
                run.clear()
        _mark((shift(run), run) for run in runs)
    for reference in package.find(written, "commentReference"):
        if (said := comments.get(_get(reference, "id"))) is not None:
            _precede(reference, comment(_get(said, "author"), " ".join(_word_lines(said))))
    for field in package.find(written, "fldChar"):
        if (tick := field.find("{*}ffData/{*}checkBox")) is not None:
            states = [*tick.iter("{*}checked"), *tick.iter("{*}default")]
            _precede(field, checkbox(bool(states) and _get(states[0], "val") not in _OFF))
        elif entries := field.findall("{*}ffData/{*}ddList/{*}listEntry"):
            chosen = int(_get(field.find(".//{*}result"), "val") or 0)
            _precede(field, _get(entries[min(chosen, len(entries) - 1)], "val") or "")
    for body in package.find(r"word/document\d*\.xml", "body"):
        for margin, is_first in (("header", True), ("footer", False)):
            parts = package.parts(rf"word/{margin}\d*\.xml")
            if lines := dict.fromkeys(line for part in parts for line in _word_lines(part)):
                paragraph = _add(body, "p", is_first=is_first)
                _add(_add(paragraph, "r"), "t").text = " · ".join(lines)


def _own_setting(holder: Element, name: str) -> str | None:
    found = holder.find(f"{{*}}rPr/{{*}}{name}")
    return None if found is None else _get(found, "val") or "on"


def _runs(holder: Element) -> Iterator[Element]:
    """At any depth of links, changes and content controls. Equations have runs of another kind."""
    for child in holder.iterchildren(f"{{{QName(holder).namespace}}}*"):
        if QName(child).localname == "r":
            yield child
        elif QName(child).localname != "p":
            yield from _runs(child)


def _write_ruby(ruby: Element) -> None:
    base, reading = (
        "".join(words.text or "" for words in ruby.iterfind(f"{{*}}{part}//{{*}}t"))
        for part in ("rubyBase", "rt")
    )
    _precede(ruby, base + ruby_reading(reading))
    ruby.clear()


def _write_signs(elements: Iterable[Element]) -> None:
    for element in elements:
        match QName(element).localname:
            case "noBreakHyphen":
                _precede(element, "-")
            case "sym":
                letter = chr(int(_get(element, "char") or "20", 16))
                _precede(element, translate_symbols(letter, _get(element, "font")))
            case _ if (font := _get(element, "ascii")) in SYMBOL_FONTS:
                for words in element.xpath("../../*[local-name() = 't']"):
                    words.text = translate_symbols(words.text or "", font)


def _word_lines(part: Element) -> Iterator[str]:
    for paragraph in part.iter("{*}p"):
        pieces = paragraph.iter("{*}t", "{*}tab", "{*}br")
        if line := "".join(piece.text or " " for piece in pieces).strip():
            yield line


def _precede(element: Element, text: str) -> None:
    element.addprevious(words := element.makeelement(_named(element, "t")))
    words.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    words.text = text


def _in_slides(package: _Package) -> None:
    for paragraph in package.find(r"ppt/(slides|notesSlides)/[^/]*\.xml", "p"):
        runs = paragraph.findall("{*}r")
        _mark((_shift(_get(run.find("{*}rPr"), "baseline")), run) for run in runs)
    links = package.find("ppt/_rels/presentation.xml.rels", "Relationship")
    files = {link.get("Id"): link.get("Target", "").rpartition("/")[2] for link in links}
    for number, slide in enumerate(package.find("ppt/presentation.xml", "sldId"), 1):
        file = next((files.get(v) for name, v in slide.items() if name.endswith("}id")), None)
        for shapes in package.find(f"ppt/slides/{re.escape(file or '')}", "spTree"):
            is_hidden = shapes.getroottree().getroot().get("show") in _OFF
            _number(shapes, f"Slide {number} (hidden)" if is_hidden else f"Slide {number}")
            for said in _comments_on(package, file or ""):
                _add_shape(shapes, said)


def _comments_on(package: _Package, slide: str) -> Iterator[str]:
    for link in package.find(rf"ppt/slides/_rels/{re.escape(slide)}\.rels", "Relationship"):
        if link.get("Type", "").endswith("/comments"):
            file = re.escape(link.get("Target", "").rpartition("/")[2])
            for said in package.find(f"ppt/comments/{file}", "cm"):
                yield comment(None, " ".join(t.text or "" for t in said.iter("{*}text", "{*}t")))


def _number(shapes: Element, label: str) -> None:
    for shape in shapes.iterfind("{*}sp"):
        is_title = _get(shape.find(".//{*}ph"), "type") in ("title", "ctrTitle")
        if is_title and (words := shape.find(".//{*}t")) is not None:
            words.text = f"{label}: {words.text or ''}"
            shapes.insert(0, shape)
            return
    shapes.insert(0, title := _add_shape(shapes, label))
    _add(_add(_add(title, "nvSpPr"), "nvPr"), "ph").set("type", "title")


def _add_shape(shapes: Element, text: str) -> Element:
    shape = _add(shapes, "sp")
    drawing = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
    _add(_add(SubElement(_add(shape, "txBody"), f"{drawing}p"), "r"), "t").text = text
    return shape


def _in_open_document(package: _Package) -> None:
    written = r"(content|styles)\.xml"
    for part in package.parts(written):  # each has automatic styles of its own
        _write_looks(part, [*package.find("styles.xml", "style"), *part.iter("{*}style")])
    for section in package.find("content.xml", "section"):
        if _get(section, "display") == "none":
            section.clear(keep_tail=True)
    _mark_hidden_open_slides(package)
    for reading in package.find("content.xml", "ruby-text"):
        reading.text = ruby_reading(reading.text or "")
    for note in package.find("content.xml", "annotation"):
        said = comment(note.findtext("{*}creator"), " ".join(_open_lines([note])))
        note.clear(keep_tail=True)
        note.text = said
    for body in package.find("content.xml", "body"):
        for margin, is_first in (("header", True), ("footer", False)):
            parts = package.find("styles.xml", margin, f"{margin}-first", f"{margin}-left")
            for text in body.iterfind("{*}text"):
                paragraph = SubElement(text, "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p")
                paragraph.text = " · ".join(dict.fromkeys(_open_lines(parts)))
                if is_first:
                    text.insert(0, paragraph)


def _mark_hidden_open_slides(package: _Package) -> None:
    hiding = {
        _get(look.getparent(), "name")
        for look in package.find("content.xml", "drawing-page-properties")
        if _get(look, "visibility") == "hidden"
    }
    for slide in package.find("content.xml", "page"):
        first = next(slide.iter("{*}p", "{*}h"), None)
        if _get(slide, "style-name") in hiding and first is not None:
            first.text = f"(hidden slide) {first.text or ''}"


def _write_looks(part: Element, styles: Iterable[Element]) -> None:
    """Each piece of text has the look of the nearest span or paragraph that sets one."""
    families: dict[bool, dict[str | None, Element]] = {True: {}, False: {}}
    for style in styles:
        if (family := _get(style, "family")) in ("text", "paragraph", None):
            families[family != "paragraph"][_get(style, "name")] = style

    @cache
    def inherited(is_span: bool, style: str | None, name: str) -> str | None:
        lineage = _lineage(style, families[is_span], lambda each: _get(each, "parent-style-name"))
        looks = (each.find("{*}text-properties") for each in lineage)
        return next(filter(None, (_get(look, name) for look in looks)), None)

    def write(element: Element, display: str | None, position: str | None) -> None:
        if (kind := QName(element).localname) in ("span", "p", "h"):
            style = _get(element, "style-name")
            display = inherited(kind == "span", style, "display") or display
            position = inherited(kind == "span", style, "text-position") or position
        mark: Mark | None = (lambda _: "") if display == "none" else _shift(position)
        if mark and element.text:
            element.text = mark(element.text)
        for child in element.iterchildren("{*}*"):
            is_apart = QName(child).localname in ("note", "annotation", "frame")
            write(child, display, None if is_apart else position)
            if mark and child.tail:
                child.tail = mark(child.tail)

    write(part, None, None)


def _lineage(
    name: str | None, styles: dict[str | None, Element], parent: Callable[[Element], str | None]
) -> Iterator[Element]:
    """A style, and then those that it is based on."""
    seen = set()
    while name and name in styles and name not in seen:
        seen.add(name)
        yield styles[name]
        name = parent(styles[name])


def _open_lines(parts: Iterable[Element]) -> Iterator[str]:
    for paragraph in (paragraph for part in parts for paragraph in part.iter("{*}p")):
        for gap in paragraph.iter("{*}tab", "{*}s", "{*}line-break"):
            gap.text = " "
        if line := "".join(paragraph.itertext()).strip():
            yield line


def _shift(position: str | None) -> Mark | None:
    """From a height such as "super 58%", "-33%" or "30000"."""
    if not position or re.match(r"-?0+(%|$)", position):
        return None
    return subscript if position.startswith(("sub", "-")) else superscript


def _mark(runs: Iterable[tuple[Mark | None, Element]]) -> None:
    """Neighbours are marked as one, since editors cut a word into runs anywhere."""
    for mark, group in groupby(runs, lambda pair: pair[0]):
        if mark and (texts := [text for _, run in group for text in run.iterfind("{*}t")]):
            whole = "".join(text.text or "" for text in texts)
            for text in texts:
                text.text = ""
            texts[0].text = mark(whole)


def _get(element: Element | None, attribute: str) -> str | None:
    items = () if element is None else element.items()
    return next((value for name, value in items if name.rpartition("}")[2] == attribute), None)


def _named(like: Element, name: str) -> str:
    return QName(QName(like).namespace, name).text


def _add(parent: Element, name: str, *, is_first: bool = False) -> Element:
    child = SubElement(parent, _named(parent, name))
    if is_first:
        parent.insert(0, child)
    return child
