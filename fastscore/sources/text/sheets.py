"""Mending the sheets of an .xlsx file where fastexcel would misread them, fail, or fill the memory."""

import io
import re
import zipfile

from fastscore.errors import DataError

_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)\d+"[^>]*(?<!/)>')
_LAST_ROW = re.compile(rb'.*<c r="[A-Z]+(\d+)"[^>]*(?<!/)>', re.DOTALL)
_UNCALCULATED = re.compile(
    rb'<c (r="\w+")(?![^>]*t="str"[^>]*><f[^<]*(?:</f>)?<v)[^>]*><f(?:[^>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_NEW_ERROR = re.compile(
    rb'(t="e"[^>]*>(?:<f[^<]*(?:</f>)?)?<v>)#(?!(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)<)[^<]*'
)
_MOST_EMPTY_CELLS = 5_000_000  # fastexcel makes room for the whole rectangle from A1 to the last cell
_MOST_EMPTY_FOR_EACH = 50


def mended(name: str, content: bytes) -> bytes:
    """A formula with no stored value, and an error such as #SPILL! that fastexcel does not know, become #VALUE!."""
    try:
        book = zipfile.ZipFile(io.BytesIO(content))
        sheets = {path: book.read(path) for path in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", path)}
    except zipfile.BadZipFile:  # .xls, or a fault that fastexcel names
        return content
    changed: dict[str, bytes] = {}
    for path, sheet in sheets.items():
        _refuse_far_cell(name, sheet)
        new = _UNCALCULATED.sub(rb'<c \1 t="e"><v>#VALUE!</v></c>', sheet) if b"<f" in sheet else sheet
        new = _NEW_ERROR.sub(rb"\1#VALUE!", new) if b't="e"' in new else new
        changed |= {path: new} if new != sheet else {}
    if not changed:
        return content
    with zipfile.ZipFile(whole := io.BytesIO(), "w") as copy:
        for path in book.namelist():
            copy.writestr(path, changed.get(path) or book.read(path))
    return whole.getvalue()


def _refuse_far_cell(name: str, sheet: bytes) -> None:
    columns = _FILLED_CELL.findall(sheet)
    if not columns:
        return
    count, last_column = len(columns), max(set(columns), key=lambda column: (len(column), column))
    last_row = next(_LAST_ROW.finditer(sheet))[1]
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last_column)))
    if width * int(last_row) > _MOST_EMPTY_CELLS + _MOST_EMPTY_FOR_EACH * count:
        raise DataError(
            f"{name}: a sheet reaches to cell {last_column.decode()}{last_row.decode()}, but only {count:,} "
            "of its cells hold anything; clear the stray cells far from the table, or save the table as CSV"
        )
