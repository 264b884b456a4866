"""Read the sheets of an xlsx, xls or ods file: each cell's value, and the text shown for it."""

import io
import zipfile
from collections.abc import Iterator
from functools import lru_cache

from moothall.errors import SetupError, describe_error
from moothall.formats.archives import MAX_UNPACKED_MB, is_too_large_unpacked
from moothall.formats.tables.sheets import Sheet
from moothall.formats.tables.workbooks.grid import MAX_CELLS, Grid
from moothall.formats.tables.workbooks.ods import read_ods
from moothall.formats.tables.workbooks.xls import read_xls
from moothall.formats.tables.workbooks.xlsx import read_xlsx


@lru_cache(2)  # an attachment is read for its text, and then for its values
def read_sheets(name: str, content: bytes) -> list[Sheet]:
    """Return every sheet, or raise a SetupError with the file's name, the cause and the remedy."""
    sheets = []
    cells_left = MAX_CELLS
    try:
        for grid in _read_grids(content):
            sheet = grid.to_sheet(cells_left)
            cells_left -= sum(map(len, sheet.rows))
            sheets.append(sheet)
    except SetupError as error:
        raise SetupError(f"{name} {error}") from None
    except Exception as error:  # the parsers raise whatever they trip over
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in content:
            raise SetupError(f"{name} is locked with a password. Save it without one.") from None
        cause = f"{describe_error(error):.100}"
        raise SetupError(f"{name} cannot be read ({cause}). Save it as xlsx or CSV.") from None
    return sheets


def _read_grids(content: bytes) -> Iterator[Grid]:
    if not content.startswith(b"PK"):
        return read_xls(content)
    if is_too_large_unpacked(content):
        raise SetupError(f"unpacks to over {MAX_UNPACKED_MB} MB. Save it as CSV.")
    archive = zipfile.ZipFile(io.BytesIO(content))
    return read_ods(archive) if "content.xml" in archive.namelist() else read_xlsx(content)
