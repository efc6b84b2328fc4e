"""Cases from whatever a user or a workload file names."""

from collections.abc import Mapping
from typing import Any

from evalkit.cases import hub
from evalkit.cases.caseset import CaseSet, ReadOptions
from evalkit.cases.columns import Columns, check_columns
from evalkit.cases.formats.bad_rows import BadRows
from evalkit.cases.loading import load
from evalkit.cases.selection import with_about
from evalkit.cases.snapshots import keep_cases
from evalkit.errors import EvalkitError
from evalkit.files import PathLike, optional_path


def read_cases(
    source: object,
    *,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    files_under: PathLike | None = None,
    skip_bad_rows: bool = False,
    about: Mapping[str, Any] | None = None,
    subset: str | None = None,
    split: str | None = None,
    revision: str | None = None,
    take: int | None = None,
    seed: int = 0,
) -> CaseSet:
    """The options are those of `load_cases`, and also the keys under `cases` in a workload file."""
    check_columns({} if columns is None else columns)
    if not isinstance(skip_bad_rows, bool):
        raise EvalkitError(f"skip_bad_rows must be true or false, not {skip_bad_rows!r}.")
    options = ReadOptions(dict(columns or {}), sheet, encoding, optional_path(files_under), skip_bad_rows)
    try:
        cases = _read(source, options, hub.HubOptions(subset, split, revision, take, seed))
    except BadRows as error:
        offer = "To leave out what can't be read, add skip_bad_rows=True (in a workload file, skip_bad_rows: true)."
        raise BadRows(error.problem, error.count, error.way_round, offer) from None
    if cases is not source:
        keep_cases(cases)
    return cases if about is None else with_about(cases, about)


def _read(source: object, options: ReadOptions, on_hub: hub.HubOptions) -> CaseSet:
    if hub.is_data_set(source):
        return hub.load_data_set(source, on_hub, options)
    if on_hub != hub.HubOptions():
        raise EvalkitError(
            "The options subset, split, revision, take and seed are for Hugging Face data sets, so leave them out. "
            "For part of a file, choose a sheet or draw a sample."
        )
    return load(source, options)


def read_examples(examples: object) -> CaseSet:
    """As any cases, or as `(input, answer)` pairs."""
    if isinstance(examples, list | tuple):
        pair = ("input", "expected")
        examples = [dict(zip(pair, e, strict=False)) if isinstance(e, list | tuple) else e for e in examples]
    return CaseSet() if examples is None else read_cases(examples)
