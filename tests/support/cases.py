"""Small case files for tests."""

import io
from pathlib import Path

import openpyxl
from PIL import Image


def write(name, content, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def workbook(name, rows, *, change=None, **other_sheets):
    """A workbook whose first sheet is 'Cases'. `change` is given that sheet before it is saved."""
    book = openpyxl.Workbook()
    book.active.title = "Cases"
    for title, lines in {"Cases": rows, **other_sheets}.items():
        sheet = book["Cases"] if title == "Cases" else book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    if change:
        change(book["Cases"])
    book.save(name)
    return Path(name)


def png(colour="red"):
    stream = io.BytesIO()
    Image.new("RGB", (4, 4), colour).save(stream, "PNG")
    return stream.getvalue()


def pairs(cases):
    return [(case.input, case.expected) for case in cases]
