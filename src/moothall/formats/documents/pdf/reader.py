"""Read a PDF's characters, ruled lines, form values and comments with PDFium."""

import ctypes
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from statistics import mode
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from moothall.errors import SetupError
from moothall.formats import markdown
from moothall.formats.documents.pdf.layout import Layout
from moothall.formats.documents.pdf.lines import Span
from moothall.formats.documents.pdf.tables import Rule, extract_ruled_tables
from moothall.formats.text import collapse_spaces

MAX_PAGES = 500
_MAX_STAMP_LENGTH = 40
"""Characters. A scanner's own stamp on a page has no more."""
_MAX_FRAME_SHAPES = 20
"""A blank page's background and border have no more."""
_MAX_STRUCK_SIZE = 100
"""Points."""
_MAX_LINE_WIDTH = 3
"""Points. A thinner shape is a line."""
_MAX_SEGMENTS = 2000
"""A path with more is a drawing."""
_LINE_END_HYPHENS = (2, 0xFFFE)
_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def upright(self, turn: int) -> "_Box":
        """Return the box as it is seen once text with so many quarter turns is upright."""
        box = self
        for _ in range(turn):
            box = _Box(box.bottom, -box.right, box.top, -box.left)
        return box


@contextmanager
def open_document(content: bytes) -> Iterator[Any]:
    """Open a PDFium document. Raise SetupError if it has a password."""
    with _PDFIUM_LOCK:
        try:
            document = pdfium.PdfDocument(content)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise SetupError("is locked with a password. Save it without one.") from None
            raise
        with closing(document):
            yield document


def is_blank(content: bytes) -> bool:
    """Return whether nothing at all is drawn or noted on any page."""
    with open_document(content) as document:
        for number in range(len(document)):
            with closing(document[number]) as page:
                if raw.FPDFPage_CountObjects(page) or raw.FPDFPage_GetAnnotCount(page):
                    return False
        return not document.count_attachments()


def read(content: bytes) -> str:
    """Return the pages as Markdown. Raise SetupError if at least half of them are scans."""
    layout = Layout()
    parts = []
    scans = 0
    has_pictures = False
    with open_document(content) as document:
        count = len(document)
        if count > MAX_PAGES:
            raise SetupError(f"has over {MAX_PAGES} pages. Give a part of it.")
        document.init_forms()
        for number in range(count):
            with closing(document[number]) as page:
                pictures = _find_boxes(page, raw.FPDF_PAGEOBJ_IMAGE)
                drawings = _find_boxes(page, raw.FPDF_PAGEOBJ_PATH)
                text = _read_page(page, drawings, layout)
                is_scan = _is_scan(page, text, pictures, drawings)
            scans += is_scan
            has_pictures |= is_scan or bool(pictures)
            if count > 1 and (text or is_scan):
                parts.append(f"# Page {number + 1}")
            parts += [markdown.PAGE_LEFT_OUT, text] if is_scan else [text]
    if scans and 2 * scans >= count:
        raise SetupError(
            f"is a scan: {scans} of its {count} pages hold no text. Run OCR on it first, or attach "
            "it for a model that can see."
        )
    return markdown.paragraphs([*parts, markdown.PICTURES_LEFT_OUT if has_pictures else ""])


def _read_page(page: Any, drawings: list[_Box], layout: Layout) -> str:
    spans = [*_read_characters(page, drawings), *_read_annotations(page)]
    turn = mode(span.turn for span in spans) if spans else 0
    lines = [line.upright(turn) for line in _find_straight_lines(page)]
    tables, outside = extract_ruled_tables(
        [span for span in spans if span.turn == turn],
        (Rule(line.bottom, line.left, line.right) for line in lines if line.width > line.height),
        (Rule(line.left, line.bottom, line.top) for line in lines if line.width < line.height),
    )
    if tables:
        spans = [*outside, *(span for span in spans if span.turn != turn)]
    return layout.format_page(spans, tables)


def _is_scan(page: Any, text: str, pictures: list[_Box], drawings: list[_Box]) -> bool:
    covered = sum(picture.width * picture.height for picture in pictures)
    if 2 * covered > math.prod(page.get_size()):
        return len(text) < _MAX_STAMP_LENGTH
    return not text and (bool(pictures) or len(drawings) > _MAX_FRAME_SHAPES)


def _find_boxes(page: Any, kind: int) -> list[_Box]:
    return [_Box(*found.get_bounds()) for found in page.get_objects([kind])]


def _find_straight_lines(page: Any) -> Iterator[_Box]:
    """Yield horizontal and vertical lines, be they stroked or filled as thin rectangles."""
    fill_mode = ctypes.c_int()
    is_stroked = ctypes.c_int()
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
        raw.FPDFPath_GetDrawMode(path, fill_mode, is_stroked)
        for points in _read_subpaths(path):
            # The edge of a shaded area is no rule: stripes would make merged cells of plain rows.
            for stretch in pairwise(points) if is_stroked.value else [points]:
                xs, ys = zip(*stretch, strict=True)
                box = _Box(min(xs), min(ys), max(xs), max(ys))
                if min(box.width, box.height) < _MAX_LINE_WIDTH < max(box.width, box.height):
                    yield box


def _read_subpaths(path: Any) -> list[list[tuple[float, float]]]:
    """Return the points of each unbroken part of a path, in the page's coordinates."""
    count = raw.FPDFPath_CountSegments(path)
    matrix = path.get_matrix()
    form = path.container
    while form:
        matrix = matrix.multiply(form.get_matrix())
        form = form.container
    subpaths: list[list[tuple[float, float]]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(count if count <= _MAX_SEGMENTS else 0):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not subpaths or raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            subpaths.append([])
        subpaths[-1].append(matrix.on_point(x.value, y.value))
    return subpaths


def _read_characters(page: Any, drawings: list[_Box]) -> Iterator[Span]:
    """Yield each character, turned so that its line runs from left to right."""
    strokes: dict[int, list[_Box]] = {}
    thin = (box for box in drawings if box.height < _MAX_LINE_WIDTH)
    for stroke in (*thin, *_find_strikeouts(page)):
        strokes.setdefault(round((stroke.bottom + stroke.top) / 2), []).append(stroke)
    box = raw.FS_RECTF()
    matrix = raw.FS_MATRIX()
    x, y = ctypes.c_double(), ctypes.c_double()
    whitespace = ""
    last_right = 0.0
    with closing(page.get_textpage()) as characters:
        handle = characters.raw
        for index in range(characters.count_chars()):
            code = raw.FPDFText_GetUnicode(handle, index)
            text = "-" if code in _LINE_END_HYPHENS else chr(min(code, 0x10FFFF))
            if text.isspace() or text < " ":
                whitespace += text
                continue
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            raw.FPDFText_GetMatrix(handle, index, matrix)
            size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
            turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
            left, right, baseline = (
                (box.left, box.right, y.value),
                (box.bottom, box.top, -x.value),
                (-box.right, -box.left, -y.value),
                (-box.top, -box.bottom, x.value),
            )[turn]
            # PDFium also sees a new line where text is only raised.
            if whitespace.strip("\r\n") or (whitespace and left - last_right > 0.15 * size):
                text = f" {text}"
            character = Span(text, left, right, baseline, size or 1, turn)
            character.is_struck = _is_crossed(character, strokes)
            yield character
            whitespace = ""
            last_right = right


def _is_crossed(character: Span, strokes_by_height: dict[int, list[_Box]]) -> bool:
    size = character.size
    if not strokes_by_height or character.turn or size > _MAX_STRUCK_SIZE:
        return False
    lowest = round(character.baseline + size * 0.2)
    highest = round(character.baseline + size * 0.45)
    return any(
        stroke.left < character.middle < stroke.right and stroke.width > size / 3
        for height in range(lowest, highest + 1)
        for stroke in strokes_by_height.get(height, ())
    )


def _visible_annotations(page: Any) -> Iterator[tuple[Any, int, _Box]]:
    """Yield each annotation's handle, kind and place."""
    box = raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        try:
            raw.FPDFAnnot_GetRect(note, box)
            if not raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                bottom, top = sorted((box.bottom, box.top))
                yield note, raw.FPDFAnnot_GetSubtype(note), _Box(box.left, bottom, box.right, top)
        finally:
            raw.FPDFPage_CloseAnnot(note)


def _find_strikeouts(page: Any) -> Iterator[_Box]:
    """Yield the lines that a reviewer drew through words."""
    points = raw.FS_QUADPOINTSF()
    for note, kind, _ in _visible_annotations(page):
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            for index in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, index, points)
                yield _Box(points.x1, points.y3, points.x2, points.y1)


def _read_annotations(page: Any) -> Iterator[Span]:
    """Yield what was typed into a form or written on the page, and comments."""
    for note, kind, box in _visible_annotations(page):
        if text := collapse_spaces(_annotation_text(page.formenv, note, kind)):
            baseline = box.top - min(box.height, 24) / 2 - 4
            yield Span(text, box.left, box.right, baseline, size=12, is_annotation=True)


def _annotation_text(form: Any, note: Any, kind: int) -> str:
    if kind in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
        return ""
    if kind != raw.FPDF_ANNOT_WIDGET:
        text = _get_string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        if not text or kind == raw.FPDF_ANNOT_FREETEXT:
            return text
        return markdown.comment(_get_string(raw.FPDFAnnot_GetStringValue, note, b"T"), text)
    if not form:
        return _get_string(raw.FPDFAnnot_GetStringValue, note, b"V")
    field = raw.FPDFAnnot_GetFormFieldType(form, note)
    if field in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return markdown.checkbox(raw.FPDFAnnot_IsChecked(form, note))
    return _get_string(raw.FPDFAnnot_GetFormFieldValue, form, note)


def _get_string(getter: Callable[..., int], *arguments: object) -> str:
    """Call one of PDFium's getters twice: for the string's size, then for the string."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
