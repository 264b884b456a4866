"""Writes into a file's text what a reader sees and anydoc passes over.

That is raised and lowered text, symbols, headers and footers, comments, what was chosen in a form,
and the numbers of slides. Hidden text is taken out.
"""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from zipfile import ZipFile

from lxml.etree import QName, SubElement, XMLParser, fromstring, tostring
from lxml.etree import _Element as Element

from moothall.reading.formats.markdown import Mark, box, comment, lowered, raised
from moothall.reading.formats.symbol_fonts import FONTS, as_drawn

_SHIFTS: dict[str | None, Mark] = {"superscript": raised, "subscript": lowered}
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


def spelt_out(content: bytes) -> bytes:
    package = _Package(content)
    _in_word(package)
    _in_slides(package)
    _in_open_document(package)
    return package.packed()


def _in_word(package: _Package) -> None:
    styles = {_get(style, "styleId"): style for style in package.find("word/styles.xml", "style")}
    comments = {_get(each, "id"): each for each in package.find("word/comments.xml", "comment")}
    written = r"word/(document|header|footer|footnotes|endnotes)\d*\.xml"

    def setting(run: Element, name: str) -> str | None:
        style = next(run.iter("{*}rStyle"), None)
        for holder in (run, None if style is None else styles.get(_get(style, "val"))):
            for look in () if holder is None else holder.iterchildren("{*}rPr"):
                for found in look.iterchildren(f"{{*}}{name}"):
                    return _get(found, "val") or "on"
        return None

    def shift(run: Element) -> Mark | None:
        height = setting(run, "position") or ""  # in half points; a few only adjust the line
        by_hand = None if re.fullmatch("-?[0-4]", height) else _shift(height)
        return _SHIFTS.get(setting(run, "vertAlign"), by_hand)

    _write_signs(package.find(written, "rFonts", "sym", "noBreakHyphen"))
    for paragraph in package.find(written, "p"):
        runs = paragraph.xpath("w:r | */w:r", namespaces={"w": QName(paragraph).namespace or ""})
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
            _precede(field, box(bool(states) and _get(states[0], "val") not in _OFF))
        elif entries := field.findall("{*}ffData/{*}ddList/{*}listEntry"):
            chosen = int(_get(field.find(".//{*}result"), "val") or 0)
            _precede(field, _get(entries[min(chosen, len(entries) - 1)], "val") or "")
    for body in package.find(r"word/document\d*\.xml", "body"):
        for margin, is_first in (("header", True), ("footer", False)):
            parts = package.parts(rf"word/{margin}\d*\.xml")
            if lines := dict.fromkeys(line for part in parts for line in _word_lines(part)):
                paragraph = _add(body, "p", is_first=is_first)
                _add(_add(paragraph, "r"), "t").text = " · ".join(lines)


def _write_signs(elements: Iterable[Element]) -> None:
    for element in elements:
        match QName(element).localname:
            case "noBreakHyphen":
                _precede(element, "-")
            case "sym":
                letter = chr(int(_get(element, "char") or "20", 16))
                _precede(element, as_drawn(letter, _get(element, "font")))
            case _ if (font := _get(element, "ascii")) in FONTS:
                for words in element.xpath("../../*[local-name() = 't']"):
                    words.text = as_drawn(words.text or "", font)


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
            _number(shapes, f"Slide {number}")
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
        styles = {
            _get(style, "name"): style.find("{*}text-properties")
            for style in (*package.find("styles.xml", "style"), *part.iter("{*}style"))
        }
        for span in list(part.iter("{*}span")):
            look = styles.get(_get(span, "style-name"))
            if _get(look, "display") == "none":
                span.clear(keep_tail=True)
            elif span.text and (mark := _shift(_get(look, "text-position"))):
                span.text = mark(span.text)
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
    return lowered if position.startswith(("sub", "-")) else raised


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
