"""Write into a PowerPoint file's text what anydoc skips: numbers, comments and superscripts."""

import re
from collections.abc import Iterator

from lxml.etree import SubElement

from moothall.formats import markdown
from moothall.formats.documents.office.package import (
    FALSE_VALUES,
    Element,
    Package,
    add_child,
    attribute,
    mark_for_offset,
    mark_runs,
)

_PARAGRAPH = "{http://schemas.openxmlformats.org/drawingml/2006/main}p"


def preprocess(package: Package) -> None:
    for paragraph in package.find(r"ppt/(slides|notesSlides)/[^/]*\.xml", "p"):
        mark_runs(paragraph.findall("{*}r"), _mark_of)
    for number, file in enumerate(_list_slide_files(package), 1):
        for shapes in package.find(f"ppt/slides/{re.escape(file)}", "spTree"):
            is_hidden = shapes.getroottree().getroot().get("show") in FALSE_VALUES
            _label_slide(shapes, f"Slide {number} (hidden)" if is_hidden else f"Slide {number}")
            for comment in _read_comments(package, file):
                _add_text_shape(shapes, comment)


def _mark_of(run: Element) -> markdown.Mark | None:
    return mark_for_offset(attribute(run.find("{*}rPr"), "baseline"))


def _list_slide_files(package: Package) -> Iterator[str]:
    """Yield the slides' file names in the order of the show."""
    links = package.find("ppt/_rels/presentation.xml.rels", "Relationship")
    files = {link.get("Id"): _target_file(link) for link in links}
    for slide in package.find("ppt/presentation.xml", "sldId"):
        # The link's id has a namespace, unlike the slide's own.
        link_id = next((value for name, value in slide.items() if name.endswith("}id")), None)
        yield files.get(link_id, "")


def _target_file(link: Element) -> str:
    return link.get("Target", "").rpartition("/")[2]


def _read_comments(package: Package, slide_file: str) -> Iterator[str]:
    for link in package.find(rf"ppt/slides/_rels/{re.escape(slide_file)}\.rels", "Relationship"):
        if link.get("Type", "").endswith("/comments"):
            for comment in package.find(f"ppt/comments/{re.escape(_target_file(link))}", "cm"):
                texts = (each.text or "" for each in comment.iter("{*}text", "{*}t"))
                yield markdown.comment(None, " ".join(texts))


def _label_slide(shapes: Element, label: str) -> None:
    """Put the label before the slide's title, or make it the title, and move the title first."""
    for shape in shapes.iterfind("{*}sp"):
        is_title = attribute(shape.find(".//{*}ph"), "type") in ("title", "ctrTitle")
        words = shape.find(".//{*}t")
        if is_title and words is not None:
            words.text = f"{label}: {words.text or ''}"
            shapes.insert(0, shape)
            return
    title = _add_text_shape(shapes, label)
    add_child(title, "nvSpPr", "nvPr", "ph").set("type", "title")
    shapes.insert(0, title)


def _add_text_shape(shapes: Element, text: str) -> Element:
    shape = add_child(shapes, "sp")
    paragraph = SubElement(add_child(shape, "txBody"), _PARAGRAPH)
    add_child(paragraph, "r", "t").text = text
    return shape
