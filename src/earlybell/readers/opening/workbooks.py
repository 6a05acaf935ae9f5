"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Callable, Set

import polars.selectors as cs

from earlybell.readers.opening import delimited, grids
from earlybell.readers.opening.files import File, refuse_oversize, refusing_damage
from earlybell.readers.sheet import Sheet

# How a zip archive and an old Excel file begin.
SIGNATURES = (b"PK", b"\xd0\xcf\x11\xe0")
# Moodle takes a name such as "=Eve" for a formula. In xlsx it then has no value and would read as
# empty; in ods it leaves half a tag, which would shift the row. Each has a sign, fault and repair.
REPAIRS = [
    (
        b"</f></c>",
        rb'<c r="(\w+)"[^<>]*><f>([^<]*)</f></c>',
        rb'<c r="\1" t="inlineStr"><is><t>=\2</t></is></c>',
    ),
    # A spreadsheet program does the same, and gives it an error for a value.
    (
        b"</f><v",
        rb'<c r="(\w+)"[^<>]*><f>([^<(\d]+ [^<(\d]+)</f><v ?(?:/>|>(?:#NAME\?|0)?</v>)</c>',
        rb'<c r="\1" t="inlineStr"><is><t>=\2</t></is></c>',
    ),
    (b'"<table:table-cell', rb'"<table:table-cell', rb'"/><table:table-cell'),
]

Repair = tuple[bytes, bytes | Callable[[re.Match[bytes]], bytes]]


def sheets_in(file: File, headers: Set[str]) -> list[Sheet]:
    import fastexcel

    content = file.load()
    # Blackboard calls its tab-separated text .xls.
    if not content.strip() or (file.suffix == ".xls" and not content.startswith(SIGNATURES)):
        return delimited.sheets_in(file, headers)
    damaged = (
        f"{file.name} is damaged, has a password or is not a workbook. "
        "Download it again, or save it as CSV."
    )
    with refusing_damage(damaged, fastexcel.FastExcelError):
        book = fastexcel.read_excel(_mended(file.name, content))
        pages = [
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            for title in book.sheet_names
        ]
        for page in pages:
            grids.refuse_too_wide(file.name, page.width)
        cells = {page.name: page.to_polars() for page in pages if page.height}
    sheets = []
    for title, grid in cells.items():
        position = grids.header_in(grid.head(grids.ROWS_ABOVE_HEADER).rows(), headers)[1]
        table = grid.slice(position + 1)
        table.columns = grids.column_names(grid.row(position))
        # A workbook stores a plain date as its midnight.
        midnight = " 00:00:00"
        dates = [column.name for column in table if column.str.ends_with(midnight).all()]
        table = table.with_columns(cs.by_name(dates).str.strip_suffix(midnight))
        name = f"{file.name} [{title}]" if len(cells) > 1 else file.name
        sheets.append(grids.under_header(table, name, first_row=position + 2))
        sheets[-1].above = grids.by_column(grid.head(position).rows(), table.columns)
    return sheets


def _mended(name: str, content: bytes) -> bytes:
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        refuse_oversize(name, sum(part.file_size for part in book.infolist()))
        parts = {part: book.read(part) for part in book.namelist()}
    repairs: list[Repair] = [
        (fault, repair)
        for sign, fault, repair in REPAIRS
        if any(sign in xml for xml in parts.values())
    ]
    repairs += _percentages(parts)
    if not repairs:
        return content
    mended = io.BytesIO()
    with zipfile.ZipFile(mended, "w") as book:
        for part, xml in parts.items():
            for fault, repair in repairs:
                xml = re.sub(fault, repair, xml)
            book.writestr(part, xml)
    return mended.getvalue()


def _percentages(parts: dict[str, bytes]) -> list[Repair]:
    """A cell that shows 82% holds 0.82, and the library drops the format that tells so."""
    if b'value-type="percentage"' in parts.get("content.xml", b""):
        return [
            (
                rb'office:value-type="percentage" office:value="[^"]*"',
                rb'office:value-type="string"',
            )
        ]
    styles = parts.get("xl/styles.xml", b"")
    custom = re.findall(rb'<numFmt (?=[^>]*formatCode="[0#.,]+\\? ?%)[^>]*numFmtId="(\d+)"', styles)
    formats = re.findall(rb'<xf (?:[^>]*numFmtId="(\d+)")?', styles.partition(b"<cellXfs")[2])
    numbers = [b"%d" % n for n, each in enumerate(formats) if each in (b"9", b"10", *custom)]
    cell = rb'<c r="(\w+)" s="(?:%s)"(?: t="n")?>(?:<f[^<]*(?:</f>)?)?'
    cell += rb"<v>(-?[\d.]+(?:[eE][+-]?\d+)?)</v></c>"

    def as_shown(found: re.Match[bytes]) -> bytes:
        shown = b"%.10g%%" % (100 * float(found[2]))
        return b'<c r="%s" t="inlineStr"><is><t>%s</t></is></c>' % (found[1], shown)

    return [(cell % b"|".join(numbers), as_shown)] if numbers else []
