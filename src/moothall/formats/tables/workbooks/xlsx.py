"""Read the worksheets of an xlsx file, with their comments and drawings, with openpyxl."""

import io
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any
from zipfile import ZipFile

from lxml import etree
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.packaging.relationship import get_dependents
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import coordinate_to_tuple
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from moothall.errors import SetupError
from moothall.formats import markdown
from moothall.formats.tables.sheets import Mark
from moothall.formats.tables.workbooks import remarks
from moothall.formats.tables.workbooks.display import (
    Font,
    Run,
    format_code,
    formatted_cell,
    join_runs,
    plain_cell,
)
from moothall.formats.tables.workbooks.grid import Grid

_SHIFTS = {"superscript": 1, "subscript": -1}
_TRUE = ("1", "true")

warnings.filterwarnings("ignore", module="openpyxl")  # of what it could not save again


class _SheetParser(WorkSheetParser):
    """openpyxl's own, which gives cells and merges in one pass and keeps no object for a cell."""

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        is_empty = cell["value"] is None and cell["data_type"] == "n"
        if is_empty and element.find(FORMULA_TAG) is not None:
            raise SetupError(
                f"cannot be read: the formula in {element.get('r')} has no saved result. "
                "Open it in a spreadsheet program, and save it."
            )
        return cell


def read_xlsx(content: bytes) -> Iterator[Grid]:
    reader: Any = ExcelReader(io.BytesIO(content), read_only=True, keep_links=False, rich_text=True)
    reader.read()
    for sheet, part in reader.parser.find_sheets():
        if part.target not in reader.valid_files:
            continue
        grid = Grid(sheet.name, sheet.state != "visible")
        if "chartsheet" not in part.Type:
            _read_cells(reader.wb[sheet.name], grid)
        for path in _related(reader.archive, part.target, "comments"):
            grid.comments += _comments(_parse(reader.archive, path))
        for path in _related(reader.archive, part.target, "drawing"):
            grid.remarks += dict.fromkeys(_drawn_text(reader.archive, path))
        yield grid


def _read_cells(sheet: Any, grid: Grid) -> None:
    @cache
    def style(number: int) -> tuple[str, Font]:
        cell: Any = ReadOnlyCell(sheet, 0, 0, None, style_id=number)
        return format_code(cell.style_array.numFmtId, cell.number_format), _font(cell.font)

    strings = sheet._shared_strings
    parser: Any = _SheetParser(sheet._get_source(), strings, data_only=True, rich_text=True)
    for cell in (cell for _, cells in parser.parse() for cell in cells):
        code, font = style(cell["style_id"] or 0)
        if isinstance(cell["value"], CellRichText):
            shown = plain_cell(_rich_text(cell["value"], font))
        else:
            shown = formatted_cell(cell["value"], code, sheet.parent.epoch).in_font(font)
        grid.put(cell["row"], cell["column"], shown)

    for merge in parser.merged_cells.mergeCell if parser.merged_cells else ():
        left, top, right, bottom = merge.bounds
        grid.merges.append((range(top, bottom + 1), range(left, right + 1)))
    for number, row in parser.row_dimensions.items():
        if row.get("hidden") in _TRUE:
            grid.hidden_rows.append(range(int(number), int(number) + 1))
    for column in parser.column_dimensions.values():
        if column.get("hidden") in _TRUE:
            grid.hidden_columns.append(range(int(column["min"]), int(column["max"]) + 1))
    if hasattr(parser, "HeaderFooter"):
        grid.remarks += dict.fromkeys(_printed_text(parser.HeaderFooter))


def _font(font: Any) -> Font:
    return Font(bool(font.strike), _SHIFTS.get(font.vertAlign, 0))


def _rich_text(runs: Any, cell_font: Font) -> str:
    return join_runs(
        (run, cell_font) if isinstance(run, str) else (run.text, _font(run.font)) for run in runs
    )


def _printed_text(margins: Any) -> Iterator[str]:
    for name in margins.__elements__:
        if margin := getattr(margins, name):
            yield from remarks.printed_by_excel(str(margin))


def _comments(root: Any) -> Iterator[Mark]:
    authors = {number: author.text for number, author in enumerate(root.iter("{*}author"))}
    for comment in root.iter("{*}comment"):
        row, column = coordinate_to_tuple(comment.get("ref").partition(":")[0])
        author = authors.get(int(comment.get("authorId", 0)))
        text = _rich_text(CellRichText.from_tree(comment.find("{*}text")), Font())
        yield Mark(row, column, markdown.comment(author, text))


def _drawn_text(archive: ZipFile, path: str) -> Iterator[str]:
    """Yield the text of a drawing's shapes, and the titles of its charts and their axes."""
    for shape in _parse(archive, path).iter("{*}txBody"):
        yield from remarks.text_box(_paragraphs(shape))
    for chart in _related(archive, path, "chart"):
        titles = _parse(archive, chart).iter("{*}title")
        texts = (_paragraphs(title) or title.findtext(".//{*}v") for title in titles)
        yield from remarks.chart(texts)


def _paragraphs(element: Any) -> str:
    lines = (join_runs(map(_drawn_run, paragraph)) for paragraph in element.iter("{*}p"))
    return "\n".join(lines).strip()


def _drawn_run(run: Any) -> Run:
    text = "\n" if run.tag.endswith("}br") else run.findtext("{*}t", "")
    style: Any = next(run.iter("{*}rPr"), {})
    is_struck = style.get("strike", "noStrike") != "noStrike"
    return text, Font(is_struck, float(style.get("baseline", "0").rstrip("%")))


def _related(archive: ZipFile, path: str, kind: str) -> list[str]:
    """Return the paths of the parts of this kind that the part at `path` refers to."""
    names = archive.namelist()
    folder, _, name = path.rpartition("/")
    relations = f"{folder}/_rels/{name}.rels"
    if relations not in names:
        return []
    parts: Any = get_dependents(archive, relations)
    return [p.target for p in parts if p.Type.endswith(f"/{kind}") and p.target in names]


def _parse(archive: ZipFile, path: str) -> Any:
    return etree.fromstring(archive.read(path))
