"""Setting cells in a workbook's own XML, so that its formulas, charts and macros stay exactly as they are."""

import io
import posixpath
import zipfile
from collections.abc import Collection, Mapping
from datetime import date, datetime, time, timedelta
from xml.dom.minidom import Document, Element, parseString

from openpyxl.utils.cell import coordinate_to_tuple

from evalkit.cases.formats.cell_values import CellValue
from evalkit.errors import EvalkitError

_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def with_cells(
    content: bytes, title: str, values: Mapping[str, CellValue], merged: Collection[str], epoch: datetime
) -> bytes:
    """`values` are by cell, as in `B2`. Only the blocks in `merged` stay merged."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    book = parseString(archive.read(_BOOK))
    part = _sheet_part(book, parseString(archive.read(_LINKS)), title)
    sheet = parseString(archive.read(part))
    [data] = _all(sheet, "sheetData")
    for name in sorted(values, key=coordinate_to_tuple):
        cell = _cell(data, name)
        if _all(cell, "f"):
            raise EvalkitError(f"Cell {name} holds a formula, so it was left as it is. Change it in your spreadsheet.")
        _fill(cell, values[name], epoch)
    for stale in [
        *_all(sheet, "dimension"),
        *(m for m in _all(sheet, "mergeCell") if m.getAttribute("ref") not in merged),
    ]:
        _remove(stale)
    for blocks in _all(sheet, "mergeCells"):
        blocks.setAttribute("count", str(len(merged)))
        if not merged:
            _remove(blocks)
    _recalculate_on_opening(book)
    changed, stream = {_BOOK: book, part: sheet}, io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as written:
        for name in archive.namelist():
            written.writestr(name, changed[name].toxml("UTF-8") if name in changed else archive.read(name))
    return stream.getvalue()


def _sheet_part(book: Document, links: Document, title: str) -> str:
    sheet = next(sheet for sheet in _all(book, "sheet") if sheet.getAttribute("name") == title)
    wanted = next(value for name, value in sheet.attributes.items() if name.endswith(":id"))
    link = next(link for link in _all(links, "Relationship") if link.getAttribute("Id") == wanted)
    return posixpath.normpath(posixpath.join("/xl", link.getAttribute("Target"))).lstrip("/")


def _cell(data: Element, name: str) -> Element:
    """A new cell is styled like the one above it."""
    number, column = coordinate_to_tuple(name)
    rows = _numbered(data)
    if number not in rows:
        rows[number] = _insert(data, "row", str(number), rows, number)
    row, cells = rows[number], _numbered(rows[number])
    if column in cells:
        return cells[column]
    if row.hasAttribute("spans"):
        row.removeAttribute("spans")
    cell = _insert(row, "c", name, cells, column)
    if number - 1 in rows and (above := _numbered(rows[number - 1]).get(column)) and above.hasAttribute("s"):
        cell.setAttribute("s", above.getAttribute("s"))
    return cell


def _numbered(parent: Element) -> dict[int, Element]:
    """Rows by number, or cells by column. One that does not state its place follows the one before it."""
    found, number = {}, 0
    for child in parent.childNodes:
        if isinstance(child, Element):
            place = child.getAttribute("r")
            number = int(place) if place.isdecimal() else coordinate_to_tuple(place)[1] if place else number + 1
            found[number] = child
    return found


def _insert(parent: Element, tag: str, place: str, siblings: Mapping[int, Element], number: int) -> Element:
    element = _new(parent, tag)
    element.setAttribute("r", place)
    parent.insertBefore(element, next((child for at, child in siblings.items() if at > number), None))
    return element


def _fill(cell: Element, value: CellValue, epoch: datetime) -> None:
    for child in list(cell.childNodes):
        cell.removeChild(child)
    cell.setAttribute("t", "inlineStr" if isinstance(value, str) else "b" if isinstance(value, bool) else "n")
    if value is None:
        return
    if isinstance(value, str):
        holder = cell.appendChild(_new(cell, "is")).appendChild(_new(cell, "t"))
        holder.setAttribute("xml:space", "preserve")
    else:
        holder = cell.appendChild(_new(cell, "v"))
        value = str(_serial(value, epoch) if isinstance(value, date | time) else value + 0)
    assert cell.ownerDocument is not None
    holder.appendChild(cell.ownerDocument.createTextNode(value))


def _serial(moment: date | time, epoch: datetime) -> float:
    """A spreadsheet keeps a date as days since its epoch, and a time of day as part of one day."""
    if not isinstance(moment, datetime):
        moment = datetime.combine(epoch, moment) if isinstance(moment, time) else datetime.combine(moment, time())
    return (moment - epoch) / timedelta(days=1)


def _recalculate_on_opening(book: Document) -> None:
    """A formula's saved result may rest on a cell that has changed."""
    if not (settings := _all(book, "calcPr")):
        [root] = _all(book, "workbook")
        parts = [part for part in root.childNodes if isinstance(part, Element)]
        last = max(at for at, part in enumerate(parts) if part.localName in _BEFORE_CALCULATION)
        settings = [_new(root, "calcPr")]
        root.insertBefore(settings[0], next(iter(parts[last + 1 :]), None))
    settings[0].setAttribute("fullCalcOnLoad", "1")


def _new(beside: Element, tag: str) -> Element:
    assert beside.ownerDocument is not None
    return beside.ownerDocument.createElementNS(beside.namespaceURI, f"{beside.prefix}:{tag}" if beside.prefix else tag)


def _all(parent: Document | Element, tag: str) -> list[Element]:
    return list(parent.getElementsByTagNameNS("*", tag))


def _remove(element: Element) -> None:
    if isinstance(parent := element.parentNode, Element):
        parent.removeChild(element)
