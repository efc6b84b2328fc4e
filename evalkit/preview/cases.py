"""A set of cases: what was read, from where, and its first rows."""

from typing import TypedDict

from evalkit.analysis.transcript import last_question
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.cases.labels import answer_column_hint
from evalkit.cases.selection import outgrown_notes, selection_sentences
from evalkit.cases.writing import cell_text
from evalkit.hashing import short
from evalkit.log_columns import FEEDBACK, LAST_REPLY, PASSAGES, TOOL_CALLS
from evalkit.node import Node
from evalkit.placeholders import nested_names
from evalkit.types import Case, as_text
from evalkit.ui.render import MimeBundle, ViewData, render, static_bundle
from evalkit.wording import clip, count, listing

STYLES = ("preview/cases.css",)
_ROWS_SHOWN = 8
_COLUMNS_SHOWN = 7


class Overview(TypedDict):
    name: str
    version: str
    count: int
    held_out: int
    roles: list[tuple[str, str]]
    notes: list[str]
    columns: list[str]
    more_columns: list[str]
    rows: list[list[str]]


def overview(cases: CaseSet, rows_shown: int = _ROWS_SHOWN) -> Overview:
    """What was read and from where, with the first cases that are not held out."""
    origin = cases.origin
    ordinary = [case for case in cases if not is_holdout(case)]
    made_ids = bool(cases) and "id" not in cases[0].roles
    columns = [column for column in cases.columns if column != "holdout" and not (column == "id" and made_ids)]
    shown, is_log = columns[:_COLUMNS_SHOWN], LAST_REPLY in columns
    hint, nested = "" if is_log else answer_column_hint(cases), nested_names(ordinary)
    return {
        "name": " · ".join(filter(None, (origin.source or origin.name, origin.subset))),
        "version": short(cases.version),
        "count": len(ordinary),
        "held_out": len(cases) - len(ordinary),
        "roles": _roles(cases),
        "notes": [
            *selection_sentences(origin.selection),
            *outgrown_notes(cases),
            *origin.notes,
            *([f"No expected answers. {hint}"] if hint else []),
            *([f"Slices and prompts can also name {listing(nested, quote=True, limit=8)}."] if nested else []),
        ],
        "columns": shown,
        "more_columns": columns[len(shown) :],
        "rows": [
            [_asked(case) if column == "input" else clip(_cell(column, case.get(column)), 60) for column in shown]
            for case in ordinary[:rows_shown]
        ],
    }


def _asked(case: Case) -> str:
    """Conversations open alike, so each is shown by its last question."""
    earlier = 0 if isinstance(case.input, str) else sum(message["role"] == "user" for message in case.input) - 1
    return clip(last_question(case), 160) + (f" (after {count(earlier, 'turn')})" if earlier > 0 else "")


def _cell(column: str, value: object) -> str:
    """A log's nested values, in brief."""
    if column in (TOOL_CALLS, PASSAGES) and isinstance(value, list):
        return ", ".join((item["name"] or item["title"] or item["text"] or item).shown for item in Node(value))
    if column in (FEEDBACK, "metadata") and isinstance(value, dict):
        return ", ".join(f"{key}: {as_text(item)}" for key, item in value.items())
    return cell_text(column, value)


def _roles(cases: CaseSet) -> list[tuple[str, str]]:
    """Each role, with the column or columns that it was read from."""
    roles = cases.origin.roles
    several = {"expected": list(roles.parts.values()), "choices": roles.options, "files": roles.files or []}
    found = {role: [header] for role, header in roles.single.items()} | {
        role: headers for role, headers in several.items() if headers
    }
    return [(role, listing(headers, quote=True)) for role, headers in found.items()]


def overview_output(summary: Overview) -> MimeBundle:
    data: ViewData = {"view": "cases", "runs": [], "options": summary}
    return static_bundle(overview_html(summary), _overview_text(summary), data, STYLES)


def overview_html(summary: Overview) -> str:
    return render("preview/cases.html", **summary)


def cases_text(cases: CaseSet) -> str:
    return _overview_text(overview(cases, 0))


def _overview_text(summary: Overview) -> str:
    lines = [f"{summary['name']}: {size_words(summary['count'], summary['held_out'])}, version {summary['version']}"]
    if summary["roles"]:
        lines.append("Read " + "; ".join(f"{role} from {headers}" for role, headers in summary["roles"]) + ".")
    return "\n".join([*lines, *summary["notes"]])


def size_words(cases: int, held_out: int) -> str:
    return count(cases, "case") + (f", and {held_out:,} held out" if held_out else "")
