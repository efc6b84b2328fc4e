"""Hugging Face data sets, in and out."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evalkit.cases.attachments import media_type_of
from evalkit.cases.case_table import case_rows
from evalkit.cases.caseset import CaseSet, Origin, ReadOptions
from evalkit.cases.formats.limits import MAX_ROWS
from evalkit.cases.formats.records import arrow_table, table_from_records
from evalkit.cases.formats.table import Table
from evalkit.cases.formats.ways_round import Avoidable, WayRound
from evalkit.cases.hub_session import SCHEME, explained_for_hub, library_module, offline_if_out_of_reach, repository_of
from evalkit.cases.loading import from_table
from evalkit.errors import EvalkitError
from evalkit.hashing import digest_bytes, short
from evalkit.schema import HubPlace, SampleStep
from evalkit.types import Json, as_text
from evalkit.wording import count, did_you_mean, listing

SHUFFLED_ROWS = 10_000

_USUAL_SPLITS = ("test", "validation", "dev")


@dataclass(frozen=True)
class HubOptions:
    subset: str | None = None
    split: str | None = None
    revision: str | None = None
    take: int | None = None
    seed: int = 0


def is_data_set(source: object) -> bool:
    """Whether the source is the `datasets` library's to read: a hub address, a data set's folder or its own type."""
    if isinstance(source, str) and source.startswith(SCHEME):
        return True
    if isinstance(source, str | os.PathLike):
        return os.path.isfile(Path(source) / "README.md")  # noqa: PTH113  Path.is_file raises on pasted text.
    library = sys.modules.get("datasets")
    kinds = ("Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict")
    return library is not None and isinstance(source, tuple(getattr(library, kind) for kind in kinds))


def load_data_set(
    source: Any, hub: HubOptions, options: ReadOptions, prepare: Callable[[Json], Json] | None = None
) -> CaseSet:
    """`prepare` reshapes each row before its columns are given their roles."""
    if hub.take is not None and (type(hub.take) is not int or not 0 < hub.take <= MAX_ROWS):
        raise EvalkitError(f"take= must be a whole number from 1 to {MAX_ROWS:,}, not {hub.take!r}.")
    named = isinstance(source, str | os.PathLike)
    with explained_for_hub(str(source) if named else "The data set"), offline_if_out_of_reach(source):
        data, origin = _open(source, hub) if named else _given(source, hub)
        if hub.take is not None:
            data, drawn = _draw(data, hub.take, hub.seed)
            origin = replace(origin, selection=origin.selection | {"samples": [drawn]})
        table = _table(data, origin.source or "The data set", prepare)
    table.notes += origin.notes
    return from_table(table, replace(origin, options=options))


def to_dataset(cases: CaseSet) -> Any:
    library = library_module()
    headers, rows = case_rows(cases)
    images = {column for case in cases for column, file in case.files.items() if file.media_type.startswith("image/")}
    images -= {
        column for case in cases for column, file in case.files.items() if not file.media_type.startswith("image/")
    }
    data = library.Dataset(arrow_table(headers, rows, as_text).replace_schema_metadata(None))
    for column in sorted(images - {"input"}):
        files = (case.files.get(column) for case in cases)
        stored = [file and {"path": file.name, "bytes": file.content} for file in files]
        data = data.remove_columns(column).add_column(column, stored).cast_column(column, library.Image())
    return data


def _open(source: str | os.PathLike[str], hub: HubOptions) -> tuple[Any, Origin]:
    library, address = library_module(), str(source)
    on_hub, repository = address.startswith(SCHEME), repository_of(address)
    if on_hub and not repository:
        raise EvalkitError(
            f'{address} is not a data set\'s address. Write "hf://owner/name", and give any subset apart.'
        )
    path = repository or str(Path(source).resolve())
    shown = SCHEME + path if on_hub else Path(path).name
    if on_hub and Path(path).exists():
        raise EvalkitError(f"A folder here is also called {path}, and would be read instead of {shown}. Rename it.")
    if hub.revision and not on_hub:
        raise EvalkitError(f"{shown} is a folder, which has no revisions. Leave out revision=.")
    builder = _builder(path, shown, hub)
    commit = builder.hash if on_hub else None
    notes = _cache_notes(shown, hub, commit) if type(builder).__name__ == "Cache" else []
    splits = list(map(str, builder.config.data_files or builder.info.splits))
    split = _choose_split(splits, shown, hub.split, notes)
    if hub.take is None and (size := (builder.info.splits or {}).get(split)):
        _check_size(shown, size.num_examples)
    if builder.name == "csv" and builder.info.features is None:
        # Left to infer types, the library turns 0042 into 42 and NA into a blank.
        headers = next(iter(builder.as_streaming_dataset(split)))
        texts = library.Features({header: library.Value("string") for header in headers})
        builder = library.load_dataset_builder(path, hub.subset, revision=commit, features=texts, keep_default_na=False)
    if hub.take is not None and type(builder).__name__ != "Cache":
        data = builder.as_streaming_dataset(split)
    else:
        builder.download_and_prepare()
        data = builder.as_dataset(split)
    subset = None if builder.config.name == "default" else builder.config.name
    place: HubPlace = {"subset": subset, "split": split, "revision": hub.revision, "commit": commit}
    part = "/".join(filter(None, (subset, split)))
    return data, Origin(Path(path).name, shown, subset=part, selection={"hub": place}, notes=notes)


def _builder(path: str, shown: str, hub: HubOptions) -> Any:
    library = library_module()
    try:
        return library.load_dataset_builder(path, hub.subset, revision=hub.revision)
    except ValueError as error:
        if "Couldn't find cache" in str(error) or "multiple" in str(error):
            raise ConnectionError from None
        if "onfig" not in str(error):
            raise
    subsets = library.get_dataset_config_names(path, revision=hub.revision)
    if hub.subset is not None:
        raise EvalkitError(f"{shown} has no subset '{hub.subset}'. {did_you_mean(hub.subset, subsets)}")
    raise Avoidable(
        f"{shown} has several subsets: {listing(subsets, limit=60)}. Choose one.",
        WayRound("name it", "subset", subsets[0], is_example=True),
    )


def _cache_notes(shown: str, hub: HubOptions, commit: str | None) -> list[str]:
    """Without the hub, the library takes its newest copy whatever revision was asked for."""
    if hub.revision and not str(commit).startswith(hub.revision):
        raise EvalkitError(
            f"The hub is offline or out of reach, and the copy of {shown} here is commit {short(str(commit))}, not "
            f"revision '{hub.revision}'. Connect and try again, or leave out revision= to use that copy."
        )
    return [f"The hub could not be reached, so this is the copy downloaded earlier (commit {short(str(commit))})."]


def _choose_split(splits: list[str], shown: str, wanted: str | None, notes: list[str]) -> str:
    if wanted is not None:
        if wanted not in splits:
            hint = "Name a whole split, and sample from it." if "[" in wanted else did_you_mean(wanted, splits)
            raise EvalkitError(f"{shown} has no split '{wanted}'. {hint}")
        return wanted
    split = next((usual for usual in _USUAL_SPLITS if usual in splits), splits[0])
    if len(splits) > 1:
        notes.append(f"Read the split '{split}', and not {listing((s for s in splits if s != split), quote=True)}.")
    return split


def _given(data: Any, hub: HubOptions) -> tuple[Any, Origin]:
    if hub.subset or hub.revision:
        raise EvalkitError(
            "subset= and revision= choose what to download, and this data set is loaded. Leave them out."
        )
    notes: list[str] = []
    if isinstance(data, dict):
        data = data[_choose_split(list(map(str, data)), "The data set", hub.split, notes)]
    return data, Origin(data.info.dataset_name or "cases", subset=data.split and str(data.split), notes=notes)


def _check_size(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise EvalkitError(
            f"{name} is too large: the limit is {count(MAX_ROWS, 'row')}. Stream a sample with take=200."
        )


def _draw(data: Any, size: int, seed: int) -> tuple[Any, SampleStep]:
    if hasattr(data, "__len__"):
        drawn = data.shuffle(seed=seed, keep_in_memory=True).select(range(min(size, len(data))))
        return drawn, {"method": "random", "n": len(drawn), "from": len(data), "seed": seed}
    splits = data.info.splits or {}
    total = splits[str(data.split)].num_examples if str(data.split) in splits else None
    buffer = max(SHUFFLED_ROWS, size)
    step: SampleStep = {"method": "streamed", "n": size, "from": total or None, "seed": seed, "buffer": buffer}
    return data.shuffle(seed=seed, buffer_size=buffer).take(size), step


def _table(data: Any, name: str, prepare: Callable[[Json], Json] | None) -> Table:
    library = library_module()
    if hasattr(data, "__len__"):
        _check_size(name, len(data))
    features = dict(data.features or {})
    files = [column for column, kind in features.items() if type(kind).__name__ in ("Image", "Pdf")]
    for column in files:
        data = data.cast_column(column, type(features[column])(decode=False))
    contents: dict[str, bytes] = {}
    records = []
    for row in data.with_format(None):
        named = {column: _with_names(value, features.get(column), library.ClassLabel) for column, value in row.items()}
        named |= {column: _keep_file(row[column], contents) for column in files}
        records.append(prepare(named) if prepare else named)
        _check_size(name, len(records))
    if not records:
        raise EvalkitError(f"{name} holds no cases. Choose another subset or split.")
    return replace(table_from_records(name, records, unit="row"), contents=contents)


def _with_names(value: Any, feature: Any, class_label: type[Any]) -> Any:
    """Class labels as their names, at any depth. A label of -1 means that there is none."""
    if isinstance(feature, class_label):
        return None if value is None or value < 0 else feature.int2str(value)
    if isinstance(feature, dict) and isinstance(value, dict):
        return {key: _with_names(item, feature.get(key), class_label) for key, item in value.items()}
    if hasattr(feature, "feature") and isinstance(value, Iterable):
        return [_with_names(item, feature.feature, class_label) for item in value]
    return value


def _keep_file(stored: Json | None, contents: dict[str, bytes]) -> str | None:
    """Put an image's or a PDF's bytes in `contents`, under a name that can't give the answer away."""
    if not stored or not stored.get("bytes"):
        return (stored and stored["path"]) or None  # A path is read by the same rules as one in a spreadsheet.
    content = stored["bytes"]
    name = f"{short(digest_bytes(content))}.{media_type_of('An image in it', content).partition('/')[2]}"
    contents[name] = content
    return name
