"""A desk as HTML, one region at a time. Only the page in view is drawn, however large the run."""

from dataclasses import dataclass
from functools import partial

from typing_extensions import TypedDict

from evalkit.analysis.agreement import every_agreement, judges_in
from evalkit.analysis.blind import counted
from evalkit.analysis.people import is_reviewed, tag_counts, tags_of
from evalkit.analysis.prompts import with_prompt_name
from evalkit.analysis.rating_words import rating_sentences
from evalkit.analysis.record_values import model_name
from evalkit.analysis.score import expectation, headline
from evalkit.analysis.slices import CAUSE
from evalkit.analysis.transcript import last_question
from evalkit.pane.detail import outcome_words
from evalkit.pane.screen import Mark, Screen, mark_of, pane_screen
from evalkit.review.blind import USUAL_SIZE
from evalkit.review.desk import PAGE, Desk
from evalkit.review.keeping import answer_to_keep
from evalkit.review.slices import ALL, NOT_PASSED, TO_CHECK, slice_count, slice_name
from evalkit.review.tags import rubric_draft
from evalkit.types import as_text
from evalkit.ui.render import render
from evalkit.wording import clip, well_formed

SLICES_SHOWN = 6
BY_CAUSE = (f"({CAUSE})",)
"""The cut that stands for evalkit's own causes, apart from any column of that name."""
_MARKS_SHOWN = 8
_OUTCOME_NAMES = {
    **{TO_CHECK: "To check", NOT_PASSED: "Not passed", "pass": "Passed", ALL: "All"},
    **{"fail": "Failed", "error": "Errors", "ungraded": "Not graded", "pending": "To grade"},
}


class DeskScreen(Screen):
    search: str
    keep_in: str


class Tally(TypedDict):
    """Replies that people graded, or in a blind review that this person did."""

    done: int
    changed: int
    disputed: int


@dataclass(frozen=True)
class Head:
    workload: str
    model: str
    headline: str
    expectation: str
    tally: Tally


@dataclass(frozen=True)
class ListItem:
    index: int
    current: bool
    case_id: str
    input: str
    marks: list[Mark]
    more: int
    tags: list[str]
    words: str


def desk_screen(desk: Desk, problem: str = "") -> DeskScreen:
    screen = pane_screen(
        desk,
        problem,
        head=render("review/head.html", desk=desk, head=head_of(desk)),
        find="" if desk.blind else _find(desk),
        filters="" if desk.blind else _filters(desk),
        list=_list(desk),
    )
    if desk.row and not desk.blind:
        screen["editors"]["keep"] = well_formed(as_text(answer_to_keep(desk.row.case)))
    return DeskScreen(**screen, search=desk.filters.search, keep_in=desk.keep_in)


def head_of(desk: Desk) -> Head:
    ledger = desk.ledger
    record = ledger.stored.record
    names = ledger.stored.workload, with_prompt_name(model_name(record), record.get("prompt_name"))
    if desk.blind:
        done = sum(desk.is_done(ledger.rows[index]) for index in desk.selection.rows)
        return Head(
            *names, f"{done:,} of {len(desk.listed):,} graded blind", "", Tally(done=done, changed=0, disputed=0)
        )
    score, reviewed = desk.finder.score(), ledger.reviewed()
    tally = Tally(
        done=sum(map(is_reviewed, reviewed)),
        changed=sum(row.grader_outcome not in ("pending", row.outcome) for row in reviewed),
        disputed=sum(row.disputed for row in reviewed),
    )
    expected = expectation(score, ledger.rows if score["outcomes"]["error"] == score["total"] else ())
    if (waiting := score["causes"].get("needs_review")) and "not_run" not in score["causes"]:
        expected = f"{waiting:,} of {score['total']:,} still to grade; {score['passed']:,} passed so far."
    return Head(*names, headline(score), " ".join([expected, *rating_sentences(score.get("rating"))]), tally)


def _find(desk: Desk) -> str:
    record, reviewed = desk.ledger.stored.record, desk.ledger.reviewed()
    tabs = {"slices": "Slices", "mixups": "Confusion matrix", "tags": "Your tags"}
    tabs["check"] = (
        "Check the judge" if judges_in(record) else "Check the grader" if record.get("graders") else "Agreement"
    )
    if judges_in(record):
        tabs["tune"] = "Try rubrics"
    if desk.mixups.grader is None:
        del tabs["mixups"]
    draw = partial(render, "review/find.html", desk=desk, tabs=tabs, by_cause=BY_CAUSE)
    if desk.tab == "tags":
        tags = tag_counts(reviewed)
        return draw(tags=tags, draft=rubric_draft(desk.drafted, reviewed) if desk.drafted in tags else "")
    if desk.tab == "tune":
        return draw(tuning=desk.tuning.html())
    if desk.tab == "check":
        begun = any(desk.by in counted(row) for row in reviewed)
        size = min(USUAL_SIZE, len(desk.ledger.stored.cases))
        return draw(
            agreements=every_agreement(record, desk.ledger.rows),
            blind_size="more" if begun else size,
            graded=bool(record.get("graders")),
        )
    if desk.cut == BY_CAUSE:
        return draw(causes=desk.finder.causes())
    found = desk.finder.slices(desk.cut)
    lines = found["lines"]
    chosen = next((at for at, line in enumerate(lines) if line["where"] == desk.filters.where), 0)
    start = max(0, chosen + 1 - SLICES_SHOWN)
    shown = lines if desk.all_slices else lines[start : start + SLICES_SHOWN]
    return draw(found=found, lines=shown, slice_count=slice_count, overall=desk.finder.score()["value"])


def _filters(desk: Desk) -> str:
    filters, selection, reviewed = desk.filters, desk.selection, desk.ledger.reviewed()
    counts = desk.finder.outcome_counts(selection.matching)
    # An outcome gets a button of its own only where "not passed" would lump it in with others.
    kinds = [outcome for outcome in ("fail", "error", "ungraded", "pending") if counts[outcome]]
    offered = {NOT_PASSED, "pass", ALL, selection.outcome, *(kinds if len(kinds) > 1 else ())}
    offered |= {TO_CHECK} if counts[TO_CHECK] > counts[NOT_PASSED] else set()
    chips = [("where", slice_name(filters.where))] if filters.where else []
    chips += [("like", f"nearest to {filters.like}")] if filters.like else []
    chips += [("mixup", "expected {}, answered {}".format(*filters.mixup))] if filters.mixup else []
    return render(
        "review/filters.html",
        desk=desk,
        outcomes=[(name, label, counts[name]) for name, label in _OUTCOME_NAMES.items() if name in offered],
        causes={line["cause"]: line["label"] for line in desk.finder.causes()},
        tags=list(dict.fromkeys([*tag_counts(reviewed), *filter(None, [filters.tag])])),
        any_disputed=filters.disputed or any(row.disputed for row in reviewed),
        any_unsure=filters.unsure or "unsure" in desk.finder.score(),
        chips=chips,
    )


def _list(desk: Desk) -> str:
    start = desk.place // PAGE * PAGE
    items = [_item(desk, position) for position in desk.listed[start : start + PAGE]]
    return render("review/list.html", items=items, first=start + 1, last=start + len(items), count=len(desk.listed))


def _item(desk: Desk, position: int) -> ListItem:
    ledger, offered = desk.ledger, desk.selection.indexes[position]
    indexes = offered if desk.blind else ledger.indexes(position)
    rows = [ledger.rows[index] for index in indexes]
    case, worst = rows[0].case, min((ledger.rows[index] for index in offered), key=lambda row: row.passed)
    return ListItem(
        index=offered[0],
        current=desk.index in indexes,
        case_id=case.id,
        input=clip(last_question(case), 90),
        marks=[mark_of(desk, row) for row in rows[:_MARKS_SHOWN]],
        more=len(rows[_MARKS_SHOWN:]),
        tags=[] if desk.blind else list(dict.fromkeys(tag for row in rows for tag in tags_of(row))),
        words="" if desk.blind else outcome_words(worst) + ", unsure" * worst.unsure,
    )
