"""How cases were chosen: the file that says so beside a saved set, and the same in words."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from evalkit.cases.caseset import CaseSet
from evalkit.cases.formats.records import plain
from evalkit.cases.formats.table import numbered
from evalkit.errors import EvalkitError
from evalkit.files import explained, json_bytes, write_atomically
from evalkit.hashing import short
from evalkit.schema import SelectionRecord, SkippedRows, StrataMix, TaskSetRecord
from evalkit.types import as_text
from evalkit.wording import count, did_you_mean, listing, percent

ABOUT = {"source": "Source", "period": "Period", "labelled_by": "Labelled by", "filter": "Filter"}
NOTABLE_SHIFT = 0.1
"""The share of cases that would have to change slice for the mix to match the source's."""


def selection_path(path: Path) -> Path:
    """The file beside a saved set that says how its cases were chosen."""
    return path.with_name(f"{path.name}.about.json")


def read_selection(path: Path) -> SelectionRecord:
    beside = selection_path(path)
    with explained("read", beside):
        if not beside.is_file():
            return {}
        try:
            selection = json.loads(beside.read_bytes())
        except ValueError:
            selection = None
    if not isinstance(selection, dict):
        raise EvalkitError(f"{beside.name}, which says how the cases were chosen, is damaged. Restore or delete it.")
    return cast(SelectionRecord, selection)


def save_selection(path: Path, selection: SelectionRecord) -> None:
    if selection:
        write_atomically(selection_path(path), json_bytes(selection, indent=2))
    else:
        with explained("remove", selection_path(path)):
            selection_path(path).unlink(missing_ok=True)


def with_about(cases: CaseSet, about: object) -> CaseSet:
    """Add what only the user knows about where the cases came from."""
    if not isinstance(about, Mapping):
        raise EvalkitError('about= says where the cases came from, as in about={"period": "March 2026"}.')
    for key in about:
        if key not in ABOUT:
            raise EvalkitError(f"about= has no entry called '{key}'. {did_you_mean(str(key), ABOUT)}")
    selection = cases.origin.selection
    told = selection.get("about", {}) | {key: as_text(plain(value)) for key, value in about.items()}
    origin = replace(cases.origin, selection=selection | {"about": told})
    return cases.revised(cases, origin)


def selection_warnings(task_set: TaskSetRecord) -> list[str]:
    """Why a score on these cases may not hold for their source."""
    selection = task_set.get("selection") or {}
    warnings = _mix_warnings(selection["mix"]) if selection.get("mix") else []
    if skipped := selection.get("skipped"):
        warnings.append(f"{_skipped_sentence(skipped)} They may differ from the rest.")
    for step in selection.get("samples", ()):
        if step.get("method") == "streamed" and (step.get("from") or float("inf")) > step["buffer"]:
            warnings.append(
                f"These cases were drawn from about the first {step['buffer']:,} rows streamed. "
                "If the data set is longer and sorted, they are not typical of it."
            )
        if step.get("method") == "disagreement":
            warnings.append(
                "These cases were chosen for being hard: two runs differed on them. Expect better on others."
            )
        if step.get("method") == "rows":
            warnings.append(
                f"These are {step['n']:,} of {count(step['from'] or 0, 'row')} taken by position, not at random."
            )
    return warnings


def selection_sentences(selection: SelectionRecord) -> list[str]:
    """How the cases were chosen, in words."""
    sentences = [f"{ABOUT.get(key, key)}: {value}." for key, value in selection.get("about", {}).items()]
    if "hub" in selection and (commit := selection["hub"].get("commit")):
        sentences.append(f"Hub commit {short(commit)}.")
    if skipped := selection.get("skipped"):
        sentences.append(_skipped_sentence(skipped))
    steps = [("Drew", step) for step in selection.get("samples", ())]
    if split := selection.get("holdout"):
        steps.insert(split.get("after_samples", 0), ("Held out", split))
    for verb, step in steps:
        words = [f"{verb} {step['n']:,}" + (f" of {step['from']:,}" if step.get("from") else " cases")]
        if where := step.get("where"):
            words.append(f"where {listing(f'{column} is {either(value)}' for column, value in where.items())}")
        slices = listing(step.get("by", ()))
        how = {
            "rows": "by position",
            "disagreement": "from those on which two runs differed",
            "equal": f"equally from each {slices}",
            "stratified": f"in proportion by {slices}",
        }
        words.append(how.get(step["method"], "at random"))
        sentences.append(" ".join(words) + (f" (seed {step['seed']})." if "seed" in step else "."))
    return sentences


def outgrown_notes(cases: CaseSet) -> list[str]:
    """A saved sample's file may since have been edited, or replaced by another export."""
    origin = cases.origin
    steps = origin.selection.get("samples")
    if origin.path is None or not steps or steps[-1]["n"] == len(cases):
        return []
    return [
        f"The file has changed since that sample was taken, and now holds {count(len(cases), 'case')}. If they are "
        f"other cases altogether, delete {selection_path(origin.path).name}."
    ]


def _skipped_sentence(skipped: SkippedRows) -> str:
    where = numbered(skipped["unit"], skipped["numbers"])
    return f"Left out {skipped['count']:,} that could not be read ({where}), and kept {skipped['kept']:,}."


def either(wanted: Any) -> str:
    return listing((as_text(item) or "blank" for item in (wanted if isinstance(wanted, list) else [wanted])), last="or")


def _mix_warnings(mix: StrataMix) -> list[str]:
    source, here = mix["source"], mix["cases"]
    if not sum(here.values()) or not sum(source.values()):
        return []
    shares = {
        name: (here.get(name, 0) / sum(here.values()), source.get(name, 0) / sum(source.values()))
        for name in {**source, **here}
    }
    if sum(abs(ours - theirs) for ours, theirs in shares.values()) / 2 < NOTABLE_SHIFT:
        return []
    name = max(shares, key=lambda name: abs(shares[name][0] - shares[name][1]))
    return [
        f"The mix of {listing(mix['by'])} differs from the source's: '{name}' is {percent(shares[name][0])} of these "
        f"cases but {percent(shares[name][1])} of the source. Read the score by slice, not overall."
    ]
