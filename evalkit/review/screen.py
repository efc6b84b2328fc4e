"""A desk as HTML, one region at a time. Only the page in view is drawn, however large the run."""

from functools import partial

from evalkit.analysis.agreement import every_agreement, judges_in
from evalkit.analysis.people import is_reviewed, tag_counts, tags_of
from evalkit.analysis.record_values import model_name
from evalkit.analysis.rows import Row
from evalkit.analysis.score import expectation, headline
from evalkit.analysis.slices import CAUSE
from evalkit.files import shown_path
from evalkit.review.attachments import file_previews
from evalkit.review.blind import USUAL_SIZE
from evalkit.review.desk import PAGE, Desk
from evalkit.review.detail import LONGEST, opinions_detail, outcome_words, reply_detail, rubric_of
from evalkit.review.weak_slices import ALL, NOT_PASSED, slice_name
from evalkit.runs.reviews import reviews_path
from evalkit.types import Json, as_text
from evalkit.ui.render import render
from evalkit.wording import clip

SLICES_SHOWN = 6
BY_CAUSE = (f"({CAUSE})",)
"""The cut that stands for evalkit's own causes, apart from any column of that name."""
_MARKS_SHOWN = 8
_OUTCOME_NAMES = {
    **{NOT_PASSED: "Not passed", "pass": "Passed", ALL: "All"},
    **{"fail": "Failed", "error": "Errors", "ungraded": "Not graded", "pending": "To grade"},
}


def screen(desk: Desk, problem: str = "") -> Json:
    """Each region's HTML, and what the browser needs in order to open an editor without asking."""
    draw = partial(_draw, desk)
    row = desk.row
    regions = {
        "head": draw("head", head=head_summary(desk)),
        "find": "" if desk.blind else draw("find", **_find(desk)),
        "filters": "" if desk.blind else draw("filters", **_filters(desk)),
        "list": draw("list", **_list(desk)),
        "detail": draw("detail", **_detail(desk)),
        "actions": draw("actions", **_actions(desk), problem=problem),
    }
    return {
        "regions": regions,
        "editors": _editors(desk, row) if row else {},
        "search": desk.filters.search,
        "blind": desk.blind,
        "showing": desk.index,
    }


def head_summary(desk: Desk) -> Json:
    ledger = desk.ledger
    head = {"workload": ledger.stored.workload, "model": model_name(ledger.stored.record), "by": desk.by}
    if desk.blind:
        done = sum(desk.is_done(ledger.rows[index]) for [index] in desk.selection.indexes.values())
        return head | {"done": done, "of": len(desk.listed), "objective": ledger.stored.record.get("objective")}
    score = desk.finder.score()
    reviewed = ledger.reviewed()
    return head | {
        "headline": headline(score),
        "expectation": expectation(score, ledger.rows if score["errors"] == score["total"] else ()).replace(
            " in run.review()", ""
        ),
        "done": sum(map(is_reviewed, reviewed)),
        "changed": sum(row.grader_outcome not in ("pending", row.outcome) for row in reviewed),
        "disputed": sum(row.disputed for row in reviewed),
    }


def _editors(desk: Desk, row: Row) -> dict[str, str]:
    """The text that each opens with. The likeliest right answer is the one that the model gave."""
    texts = {"note": desk.held(row)["note"]}
    if not desk.blind:
        texts["expected"] = as_text(row.case.expected if row.passed or row.answer is None else row.answer)
    return {name: text.encode("utf-8", "replace").decode("utf-8") for name, text in texts.items()}


def _draw(desk: Desk, region: str, **context: object) -> str:
    return render(f"review/{region}.html", desk=desk, **context)


def _find(desk: Desk) -> Json:
    record, reviewed = desk.ledger.stored.record, desk.ledger.reviewed()
    tabs = {"slices": "Slices", "mixups": "Confusion matrix", "tags": "Your tags"}
    tabs["check"] = (
        "Check the judge" if judges_in(record) else "Check the grader" if record.get("graders") else "Agreement"
    )
    if desk.mixups.grader is None:
        del tabs["mixups"]
    context: Json = {"tabs": tabs, "by_cause": BY_CAUSE, "overall": desk.finder.score()["value"]}
    if desk.tab == "tags":
        return context | {"tags": tag_counts(reviewed)}
    if desk.tab == "check":
        blind_size = min(USUAL_SIZE, len(desk.ledger.stored.cases))
        return context | {
            "agreements": every_agreement(record, reviewed),
            "blind_size": blind_size,
            "graded": bool(record.get("graders")),
        }
    if desk.cut == BY_CAUSE:
        return context | {"causes": desk.finder.causes()}
    found = desk.finder.slices(desk.cut)
    lines = found["lines"]
    chosen = next((at for at, line in enumerate(lines) if line["where"] == desk.filters.where), 0)
    start = max(0, chosen + 1 - SLICES_SHOWN)
    return context | {"found": found, "lines": lines if desk.all_slices else lines[start : start + SLICES_SHOWN]}


def _filters(desk: Desk) -> Json:
    filters, selection, reviewed = desk.filters, desk.selection, desk.ledger.reviewed()
    counts = desk.finder.cases_by_outcome(selection.matching)
    # An outcome gets a button of its own only where "not passed" would lump it in with others.
    kinds = [outcome for outcome in ("fail", "error", "ungraded", "pending") if counts[outcome]]
    offered = {NOT_PASSED, "pass", ALL, selection.outcome, *(kinds if len(kinds) > 1 else ())}
    chips = [("where", slice_name(filters.where))] if filters.where else []
    chips += [("mixup", "expected {}, answered {}".format(*filters.mixup))] if filters.mixup else []
    return {
        "outcomes": [(name, label, counts[name]) for name, label in _OUTCOME_NAMES.items() if name in offered],
        "causes": {line["cause"]: line["label"] for line in desk.finder.causes()},
        "tags": list(dict.fromkeys([*tag_counts(reviewed), *filter(None, [filters.tag])])),
        "any_disputed": filters.disputed or any(row.disputed for row in reviewed),
        "chips": chips,
    }


def _list(desk: Desk) -> Json:
    start = desk.place // PAGE * PAGE
    items = [_item(desk, position) for position in desk.listed[start : start + PAGE]]
    return {"items": items, "first": start + 1, "last": start + len(items), "count": len(desk.listed)}


def _item(desk: Desk, position: int) -> Json:
    ledger, offered = desk.ledger, desk.selection.indexes[position]
    indexes = offered if desk.blind else ledger.indexes(position)
    rows = [ledger.rows[index] for index in indexes]
    case = rows[0].case
    last_turn = case.input if isinstance(case.input, str) else case.input_text.rpartition("\nuser: ")[2]
    return {
        "index": offered[0],
        "current": desk.index in indexes,
        "case_id": case.id,
        "input": clip(last_turn, 90),
        "marks": [_mark(desk, row) for row in rows[:_MARKS_SHOWN]],
        "more": len(rows[_MARKS_SHOWN:]),
        "tags": [] if desk.blind else list(dict.fromkeys(tag for row in rows for tag in tags_of(row))),
        "words": ""
        if desk.blind
        else outcome_words(min((ledger.rows[at] for at in offered), key=lambda row: row.passed)),
    }


def _mark(desk: Desk, row: Row) -> Json:
    if desk.blind:
        own = desk.held(row)["blind"]
        outcome, words = {True: ("pass", "passed"), False: ("fail", "failed"), None: ("pending", "to grade")}[own]
        return {"outcome": outcome, "words": words, "by_person": own is not None, "disputed": False}
    return {"outcome": row.outcome, "words": outcome_words(row), "by_person": row.by_person, "disputed": row.disputed}


def _detail(desk: Desk) -> Json:
    ledger, row = desk.ledger, desk.row
    if row is None or desk.index is None:
        return {"row": None}
    detail = reply_detail(
        ledger.stored, row, desk.columns, blind=desk.blind, limit=None if desk.whole == desk.index else LONGEST
    )
    attempts = [] if desk.blind or ledger.attempts == 1 else ledger.indexes(desk.index // ledger.attempts)
    return {
        "row": row,
        "detail": detail,
        "mark": _mark(desk, row),
        "attempts": [(index, ledger.rows[index].attempt, _mark(desk, ledger.rows[index])) for index in attempts],
        "alike": sum(ledger.subject(index) == ledger.subject(desk.index) for index in attempts) if row.reply else 0,
        "files": file_previews(row.case.files),
        "opinions": opinions_detail(row.people, desk.by, blind=desk.blind),
        "rubric": rubric_of(ledger.stored.record),
    }


def _actions(desk: Desk) -> Json:
    row = desk.row
    held = desk.held(row) if row else {"passed": None, "blind": None, "tags": []}
    return {
        "markable": bool(row and row.reply),
        "given": held["blind" if desk.blind else "passed"],
        "settling": bool(row and row.disputed and not desk.blind),
        "tags": [(tag, tag in held["tags"]) for tag in desk.tags()],
        "saved_in": shown_path(reviews_path(desk.ledger.stored)),
    }
