"""PDF files. PDFium finds each character and its place, and `layout` makes text of them."""

import ctypes
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from moothall.errors import SetupError
from moothall.reading.formats import markdown
from moothall.reading.formats.layout import Layout, Piece

MOST_PAGES = 500
_STAMP = 40
"""Characters. A scanner's own stamp on a page has no more."""
_FRAME = 20
"""Shapes. A blank page's background and border have no more."""
_LARGEST_STRUCK = 100
"""Points."""
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe in threads

Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""


@contextmanager
def opened(content: bytes) -> Iterator[Any]:
    with _ONE_AT_A_TIME:
        try:
            document = pdfium.PdfDocument(content)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise SetupError("is locked with a password. Save it without one.") from None
            raise
        with closing(document):
            yield document


def is_blank(content: bytes) -> bool:
    """Whether nothing at all is drawn or noted on any page."""
    with opened(content) as document:
        for number in range(len(document)):
            with closing(document[number]) as page:
                if raw.FPDFPage_CountObjects(page) or raw.FPDFPage_GetAnnotCount(page):
                    return False
        return not document.count_attachments()


def read(content: bytes) -> str:
    with opened(content) as document:
        if (count := len(document)) > MOST_PAGES:
            raise SetupError(f"has over {MOST_PAGES} pages. Give a part of it.")
        document.init_forms()
        layout, parts, scans, has_pictures = Layout(), [], 0, False
        for number in range(count):
            with closing(document[number]) as page:
                pictures = _boxes(page, raw.FPDF_PAGEOBJ_IMAGE)
                drawings = _boxes(page, raw.FPDF_PAGEOBJ_PATH)
                text = layout.page(list(_pieces(page, drawings)), list(_filled_in(page)))
                is_covered = 2 * sum(map(_area, pictures)) > math.prod(page.get_size())
            is_drawn = bool(pictures) or len(drawings) > _FRAME
            is_scan = len(text) < _STAMP if is_covered else is_drawn and not text
            if is_scan:
                text = markdown.paragraphs([text, "[This page is a picture, and is left out.]"])
            scans += is_scan
            has_pictures |= is_scan or bool(pictures)
            parts += [f"# Page {number + 1}" * (count > 1 and bool(text)), text]
    if scans and 2 * scans >= count:
        raise SetupError(
            f"is a scan: {scans} of its {count} pages hold no text. Run OCR on it first, or attach "
            "it for a model that can see."
        )
    return markdown.paragraphs([*parts, markdown.PICTURES_LEFT_OUT * has_pictures])


def _boxes(page: Any, kind: int) -> list[Box]:
    return [found.get_bounds() for found in page.get_objects([kind])]


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _pieces(page: Any, drawings: list[Box]) -> Iterator[Piece]:
    """A piece for each character, turned so that its line runs from left to right."""
    strokes: dict[int, list[Box]] = {}
    for stroke in (*(box for box in drawings if box[3] - box[1] < 3), *_struck_out(page)):
        strokes.setdefault(round((stroke[1] + stroke[3]) / 2), []).append(stroke)
    box, matrix = raw.FS_RECTF(), raw.FS_MATRIX()
    x, y = ctypes.c_double(), ctypes.c_double()
    with closing(page.get_textpage()) as characters:
        handle, before, end = characters.raw, "", 0.0
        for index in range(characters.count_chars()):
            code = raw.FPDFText_GetUnicode(handle, index)
            text = "-" if code in (2, 0xFFFE) else chr(min(code, 0x10FFFF))  # at a line's end
            if text.isspace() or text < " ":
                before += text
                continue
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            raw.FPDFText_GetMatrix(handle, index, matrix)
            size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
            turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
            left, right, base = (
                (box.left, box.right, y.value),
                (box.bottom, box.top, -x.value),
                (-box.right, -box.left, -y.value),
                (-box.top, -box.bottom, x.value),
            )[turn]
            is_struck = not turn and _is_crossed((left + right) / 2, base, size, strokes)
            # PDFium also sees a new line where text is only raised.
            is_spaced = bool(before.strip("\r\n") or (before and left - end > 0.15 * size))
            yield Piece(" " * is_spaced + text, left, right, base, size or 1, turn, is_struck)
            before, end = "", right


def _is_crossed(middle: float, base: float, size: float, strokes: dict[int, list[Box]]) -> bool:
    """By a thin line, of which `strokes` has those at each height."""
    if not strokes or size > _LARGEST_STRUCK:
        return False
    heights = range(round(base + size * 0.2), round(base + size * 0.45) + 1)
    near = (stroke for height in heights for stroke in strokes.get(height, ()))
    return any(left < middle < right and right - left > size / 3 for left, _, right, _ in near)


def _annotations(page: Any) -> Iterator[tuple[Any, int, Box]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        try:
            raw.FPDFAnnot_GetRect(note, box)
            if not raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                bottom, top = sorted((box.bottom, box.top))
                yield note, raw.FPDFAnnot_GetSubtype(note), (box.left, bottom, box.right, top)
        finally:
            raw.FPDFPage_CloseAnnot(note)


def _struck_out(page: Any) -> Iterator[Box]:
    """The lines that a reviewer drew through words."""
    points = raw.FS_QUADPOINTSF()
    for note, kind, _ in _annotations(page):
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            for index in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, index, points)
                yield points.x1, points.y3, points.x2, points.y1


def _filled_in(page: Any) -> Iterator[Piece]:
    """What was typed into a form or written on the page, and comments."""
    form = page.formenv
    for note, kind, (left, bottom, right, top) in _annotations(page):
        if kind == raw.FPDF_ANNOT_WIDGET:
            field = raw.FPDFAnnot_GetFormFieldType(form, note) if form else None
            if field in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
                text = markdown.box(raw.FPDFAnnot_IsChecked(form, note))
            elif form:
                text = _string(raw.FPDFAnnot_GetFormFieldValue, form, note)
            else:
                text = _string(raw.FPDFAnnot_GetStringValue, note, b"V")
        elif kind in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            continue
        elif text := _string(raw.FPDFAnnot_GetStringValue, note, b"Contents"):
            author = _string(raw.FPDFAnnot_GetStringValue, note, b"T")
            text = text if kind == raw.FPDF_ANNOT_FREETEXT else markdown.comment(author, text)
        if text := " ".join(text.split()):
            yield Piece(text, left, right, max(bottom, top - 24) / 2 + top / 2 - 4, 12)


def _string(get: Callable[..., int], *arguments: object) -> str:
    buffer = ctypes.create_string_buffer(size := get(*arguments, None, 0))
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
