"""Writing a run to a file, in the form that its extension names."""

from collections.abc import Callable, Sequence
from pathlib import Path

from evalkit.analysis.criteria import assess_criteria
from evalkit.analysis.doubts import Doubts, doubt_sentences, doubts_in_brief, doubts_of
from evalkit.analysis.exports import standing
from evalkit.analysis.other_runs import tried_sentences
from evalkit.analysis.rating_words import rating_sentences
from evalkit.analysis.record_values import NOT_REPORTED, eleven_values
from evalkit.analysis.review_columns import review_columns
from evalkit.analysis.rows import current_rows
from evalkit.analysis.score import score_sentence
from evalkit.bulk import in_bulk
from evalkit.cases.formats.delimited import csv_bytes
from evalkit.cases.formats.workbooks import continued, xlsx_bytes
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import bundle_bytes
from evalkit.evidence.outgoing import Outgoing, Receipt, tell_what_is_left
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.report.summary import bundle_holds, report_summary
from evalkit.evidence.report.view import contents, report_markdown, report_page
from evalkit.files import json_bytes, shown_path
from evalkit.interop.every_eval_ever_export import eee_files
from evalkit.runs.exports import log_export
from evalkit.runs.stored import StoredRun
from evalkit.wording import listing

_TABLE = ["a row for each case and attempt, with its reply, its grade and the case's columns"]
_HOLDS = {
    ".html": ["the figures", "the cases with their replies", "the run details"],
    ".json": ["the record, with no case or reply"],
    ".md": ["a summary, with no case or reply"],
    ".xlsx": _TABLE,
    ".csv": _TABLE,
    ".eee": _TABLE,
}
_ENDINGS = (".zip", *_HOLDS)


class ExportReceipt(Receipt):
    id: str
    run: str
    path: str
    holds: list[str]


@in_bulk()
def export_run(
    stored: StoredRun, path: Path, *, redact: Sequence[str] = (), holdout: bool = False, scores_only: bool = False
) -> Path:
    tell_what_is_left(write_export(stored, path, Withhold(redact, holdout, scores_only)))
    return path.expanduser()


def write_export(stored: StoredRun, path: Path, withhold: Withhold) -> ExportReceipt:
    path, suffix = path.expanduser(), path.suffix.lower()
    if suffix not in _ENDINGS:
        raise EvalkitError(
            f"The extension picks the form of an export. End {path.name} in {listing(_ENDINGS, last='or')}."
        )
    if stored.path and path.resolve().is_relative_to(stored.path.resolve()):
        raise EvalkitError(f"{shown_path(path)} is inside the run's own folder. Export it to another place.")
    outgoing = Outgoing([stored], withhold)
    [frozen] = outgoing.runs
    receipt = outgoing.write(eee_files(frozen, path) if suffix == ".eee" else {path: _WRITERS[suffix](frozen)})
    remember(stored, frozen)
    export = frozen.record["export"]
    holds = _HOLDS.get(suffix) or bundle_holds(frozen)
    return {
        "id": export["id"],
        "run": stored.id,
        "path": shown_path(path),
        "holds": holds,
        **receipt,
    }


def remember(stored: StoredRun, frozen: StoredRun) -> None:
    export = frozen.record["export"]
    log_export(stored, {"id": export["id"], "time": export["time"], **standing(stored, current_rows(stored))})


def bundle_report(frozen: StoredRun) -> str:
    return report_page(frozen, bundle_holds(frozen))


def bundle_of(frozen: StoredRun) -> bytes:
    return bundle_bytes(frozen, bundle_report(frozen), bundle_holds(frozen))


def _page(frozen: StoredRun) -> bytes:
    return report_page(frozen, _HOLDS[".html"]).encode("utf-8")


def _record(frozen: StoredRun) -> bytes:
    export = frozen.record["export"] | {"holds": _HOLDS[".json"], "doubts": _doubts(frozen)}
    export["criteria"] = assess_criteria(frozen, current_rows(frozen))
    return json_bytes(frozen.record | {"export": export}, indent=2)


def _doubts(frozen: StoredRun) -> Doubts:
    return doubts_of(frozen, current_rows(frozen))


def _summary(frozen: StoredRun) -> bytes:
    return report_markdown(report_summary(frozen)).encode("utf-8")


def _results(frozen: StoredRun) -> tuple[list[str], list[Sequence[object]]]:
    table = review_columns(frozen.cases, current_rows(frozen))
    return list(table), list(zip(*table.values(), strict=True))


def _csv(frozen: StoredRun) -> bytes:
    """A CSV file has no place for a note, so the last columns carry the id, what was withheld, any mean and doubts."""
    export, (headers, rows) = frozen.record["export"], _results(frozen)
    about = {
        "export_id": export["id"],
        "export_withheld": " ".join(export["withheld"]),
        "export_rating": "".join(rating_sentences(export["score"].get("rating"))),
        "export_score": score_sentence(export["score"]) if "blind_grades" in export["score"] else "",
        "export_doubts": doubts_in_brief(_doubts(frozen)),
    }
    about = {name: value for name, value in about.items() if value and name not in headers}
    return csv_bytes([*headers, *about], [[*row, *about.values()] for row in rows])


def _workbook(frozen: StoredRun) -> bytes:
    export = frozen.record["export"]
    about = [
        ("Score", score_sentence(export["score"])),
        *(("Rating", sentence) for sentence in rating_sentences(export["score"].get("rating"))),
        *(("Doubt", sentence) for sentence in doubt_sentences(_doubts(frozen))),
        ("Objective", frozen.record.get("objective")),
        ("Export", f"{export['id']}, of run {frozen.id}, made at {export['time']}"),
        ("Contents", contents(_TABLE, export["withheld"])),
        ("What else was tried", " ".join(tried_sentences(export["tried"]))),
        *((value["label"], "\n".join(value["lines"]) or NOT_REPORTED) for value in eleven_values(frozen.record)),
    ]
    return xlsx_bytes({"Results": continued(*_results(frozen)), "About": continued(["Item", "Value"], about)})


_WRITERS: dict[str, Callable[[StoredRun], bytes]] = {
    ".zip": bundle_of,
    ".html": _page,
    ".json": _record,
    ".md": _summary,
    ".xlsx": _workbook,
    ".csv": _csv,
}
