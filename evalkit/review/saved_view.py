"""What a saved notebook keeps of a review: the slices and the failures, readable with no kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

from typing_extensions import TypedDict

from evalkit.analysis.agreement import AgreementFigures, agreement_figures, every_agreement
from evalkit.analysis.doubts import doubt_sentences, doubts_from
from evalkit.analysis.people import judge_check_section, tag_counts
from evalkit.analysis.reference import run_reference, score_figures
from evalkit.analysis.rows import Row
from evalkit.bulk import in_bulk
from evalkit.cases.caseset import is_holdout
from evalkit.pane.attachments import FilePreview, file_previews
from evalkit.pane.detail import ReplyDetail, outcome_words, reply_detail
from evalkit.pane.opinions import OpinionShown, opinions_detail
from evalkit.review.desk import Desk
from evalkit.review.filters import Filters, Selection
from evalkit.review.screen import Tally, head_of
from evalkit.review.slices import ALL, NOT_PASSED, TO_CHECK, slice_count, slice_name
from evalkit.runs.opinions import Reviewer
from evalkit.schema import CorrectedFigures, Outcome, ScoreFigures
from evalkit.types import as_text
from evalkit.ui.render import MimeBundle, ViewData, render, static_bundle
from evalkit.wording import count, percent

_SLICES, _CASES, _CHARACTERS, _PICTURE_SIDE = 12, 20, 500, 160
_FILTER_WORDS = {"flaky": "inconsistent"}


class ReviewOptions(TypedDict):
    by: Reviewer
    columns: list[str]
    filters: dict[str, object]
    sample: dict[str, int] | None


class ShownSlice(ScoreFigures):
    column: str
    slice: str
    weak: bool


class ReviewData(ViewData, total=False):
    """A blind review has only its tally."""

    tally: Tally
    listed: int
    slices: list[ShownSlice]
    agreements: list[AgreementFigures]
    corrected: CorrectedFigures | None


@dataclass(frozen=True)
class SavedCase:
    row: Row
    words: str
    outcomes: Sequence[Outcome]
    detail: ReplyDetail | None = None
    files: Sequence[FilePreview] = ()
    opinions: Sequence[OpinionShown] = ()


@in_bulk()
def desk_bundle(desk: Desk) -> MimeBundle:
    desk.refresh()
    # The panel's list holds still while it is graded. This one must be true of the grades as they now are.
    selection = desk.selector.select(desk.opening_filters)
    return static_bundle(
        _html(desk, selection),
        desk_text(desk, selection),
        _data(desk, selection),
        ["pane/reply.css", "review/review.css"],
    )


def desk_text(desk: Desk, selection: Selection | None = None) -> str:
    head = head_of(desk)
    title = f"Review of {head.workload} on {head.model}"
    if desk.blind:
        return f"{title}\n{head.tally['done']:,} of {len(desk.listed):,} replies graded blind."
    found = desk.finder.slices()
    slices = [
        f"  {' × '.join(line['cut'])}: {line['label']}, {slice_count(line)}"
        + (f" ({percent(line['low'])} to {percent(line['high'])})" if line["value"] is not None else "")
        for line in found["lines"][:_SLICES]
    ]
    listed = _title(desk.opening_filters, selection or desk.selector.select(desk.opening_filters))
    selected = f"{listed}. Show this in a notebook to grade them."
    return "\n".join(filter(None, [title, f"{head.headline}. {head.expectation}", found["finding"], *slices, selected]))


def _data(desk: Desk, selection: Selection) -> ReviewData:
    ledger, sample = desk.ledger, vars(desk.sample) if desk.sample else None
    options = ReviewOptions(by=desk.by, columns=desk.columns, filters=desk.opening_filters.given(), sample=sample)
    runs = [run_reference(ledger.stored, desk.finder.score())]
    data = ReviewData(view="review", runs=runs, options=options, tally=head_of(desk).tally)
    if not desk.blind:
        data["listed"] = len(selection.indexes)
        data["agreements"] = list(map(agreement_figures, every_agreement(ledger.stored.record, ledger.rows)))
        data["corrected"] = desk.finder.score().get("corrected")
        data["slices"] = [
            ShownSlice(**score_figures(line), column=line["cut"][0], slice=line["label"], weak=line["weak"])
            for line in desk.finder.slices()["lines"][:_SLICES]
        ]
    return data


def _html(desk: Desk, selection: Selection) -> str:
    ledger, head = desk.ledger, head_of(desk)
    if desk.blind:
        return render("review/static_blind.html", head=head, desk=desk)
    reviewed, found = ledger.reviewed(), desk.finder.slices()
    chosen = selection.indexes.values()
    firsts = [min((ledger.rows[index] for index in some), key=lambda row: row.passed) for some in chosen]
    listed = sorted(firsts, key=lambda row: row.passed and not row.unsure)[:_CASES]
    check = judge_check_section(ledger.stored, ledger.rows)
    shown = {row.slot for row in listed}
    changed = [row for row in reviewed if (row.outcome != row.grader_outcome or row.disputed) and row.slot not in shown]
    changed = list({id(row.people): row for row in changed}.values())
    return render(
        "review/static.html",
        desk=desk,
        head=head,
        found=found,
        slice_count=slice_count,
        doubts=doubt_sentences(doubts_from(ledger.stored.record, desk.finder.score(), ledger.rows, check)),
        lines=found["lines"][:_SLICES],
        tags=tag_counts(reviewed),
        agreements=every_agreement(ledger.stored.record, ledger.rows),
        title=_title(desk.opening_filters, selection),
        count=len(chosen),
        cases=[_case(desk, row) for row in listed],
        changed=[_case(desk, row) for row in changed[:_CASES]],
        changed_count=len(changed),
    )


def _title(filters: Filters, selection: Selection) -> str:
    outcome = {ALL: "", NOT_PASSED: " that did not pass", TO_CHECK: " that did not pass or are unsure"}.get(
        selection.outcome, f" with the outcome {selection.outcome}"
    )
    others = {name: value for name, value in filters.given().items() if name not in ("outcome", "where")}
    said = [slice_name(filters.where)] if filters.where else []
    said += [
        _FILTER_WORDS.get(name, name) if value is True else f"{name}: {as_text(value)}"
        for name, value in others.items()
    ]
    return count(len(selection.indexes), "case") + outcome + (f" ({'; '.join(said)})" if said else "")


def _case(desk: Desk, row: Row) -> SavedCase:
    """A notebook gets passed on, so the text of a held-out case stays out of it."""
    outcomes = [other.outcome for other in desk.ledger.rows_of(desk.ledger.positions[row.case.id])]
    if is_holdout(row.case):
        return SavedCase(row, outcome_words(row), outcomes)
    detail = reply_detail(desk.ledger.stored, row, desk.columns, limit=_CHARACTERS)
    files, opinions = file_previews(row.case.files, _PICTURE_SIDE), opinions_detail(row.people, None)
    return SavedCase(row, outcome_words(row), outcomes, detail, files, opinions)
