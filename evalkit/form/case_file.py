"""A workload file's `cases` key, and the layout of the file that it names."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evalkit.cases.caseset import ReadOptions
from evalkit.cases.formats.bad_rows import BadRows
from evalkit.cases.formats.reading import read_file
from evalkit.cases.formats.table import SheetUnclear
from evalkit.cases.formats.ways_round import Avoidable
from evalkit.cases.loading import headers_of
from evalkit.cases.pasted_rows import unfamiliar_cells
from evalkit.errors import EvalkitError
from evalkit.form.problems import Remedy
from evalkit.types import Json, as_text, fold_header
from evalkit.wording import count
from evalkit.workload.file import WorkloadFile

_FOR_ANY_FILE = ("hold_out", "sample", "about", "files_under", "skip_bad_rows")


@dataclass(frozen=True)
class Layout:
    """Known even where the columns are not recognised."""

    headers: Sequence[str] = ()
    sheets: Sequence[str] = ()


def case_options(settings: WorkloadFile | None) -> Json:
    """The key as a mapping, however it is written."""
    value = settings.cases if settings else None
    return dict(value) if isinstance(value, dict) else {"source": value}


def as_written(options: Json) -> object:
    return options.get("source") if set(options) <= {"source"} else options


def file_of(options: Json, folder: Path) -> Path | None:
    source = options.get("source")
    with suppress(RuntimeError):
        return folder / Path(source).expanduser() if isinstance(source, str) and "://" not in source else None
    return None


def layout_of(options: Json, folder: Path) -> Layout:
    with suppress(EvalkitError, ValueError):
        if file := file_of(options, folder):
            reader = ReadOptions(sheet=options.get("sheet"), encoding=options.get("encoding")).reader
            try:
                table = reader.read_partly(read_file(file), file.name)
            except SheetUnclear as unclear:
                return Layout(sheets=unclear.sheets)
            return Layout(headers_of(table), table.sheets)
    return Layout()


def unfamiliar_cells_in(options: Json, folder: Path) -> str | None:
    """The cells of a spreadsheet whose first row is neither known nor chosen as its headers."""
    with suppress(EvalkitError, ValueError):
        if (file := file_of(options, folder)) and not options.get("columns"):
            reader = ReadOptions(sheet=options.get("sheet"), encoding=options.get("encoding")).reader
            return unfamiliar_cells(reader.read(read_file(file), file.name))
    return None


def remedy_for(fault: Avoidable, options: Json) -> Remedy | None:
    """One that keeps every row, if there is one."""
    if (way := fault.way_round) and not way.is_example:
        value = options.get(way.option, {}) | way.value if isinstance(way.value, dict) else way.value
        return Remedy(way.purpose.capitalize(), {"cases": options | {way.option: value}})
    if isinstance(fault, BadRows):
        return Remedy(f"Leave out {count(fault.count, 'row')}", {"cases": options | {"skip_bad_rows": True}})
    return None


def carried_over(options: Json, source: str | None, folder: Path) -> Json:
    """The options for another file, such as a corrected copy: all but those that name what it does not have."""
    kept: Json = {"source": source}
    layout = layout_of(kept, folder)
    if fold_header(as_text(options.get("sheet"))) in map(fold_header, layout.sheets):
        kept["sheet"] = options["sheet"]
        layout = layout_of(kept, folder)
    if not (layout.headers or layout.sheets):
        # It can't be read yet, perhaps for a slip in its name, so nothing is known not to apply.
        return kept if "://" in f"{source}{as_text(options.get('source'))}" else options | {"source": source}
    known = {*map(fold_header, layout.headers), "input", "expected"}

    def is_there(names: object) -> bool:
        listed = list(names.values()) if isinstance(names, dict) else names if isinstance(names, list) else [names]
        return all(
            known & {fold_header(str(name)), fold_header(str(name).partition(".")[0])} for name in listed if name
        )

    given = options.get("columns")
    if isinstance(given, dict) and (columns := {role: names for role, names in given.items() if is_there(names)}):
        kept["columns"] = columns
    kept |= {key: options[key] for key in _FOR_ANY_FILE if key in options}
    for step in ("hold_out", "sample"):
        if isinstance(draw := kept.get(step), dict) and not is_there(draw.get("by")):
            kept[step] = {key: value for key, value in draw.items() if key not in ("by", "equal")}
    return kept
