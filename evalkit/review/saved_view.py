"""What a saved notebook keeps of a review: the slices and the failures, readable with no kernel."""

from evalkit.analysis.agreement import every_agreement
from evalkit.analysis.people import tag_counts
from evalkit.analysis.reference import run_reference
from evalkit.analysis.rows import Row
from evalkit.cases.caseset import is_holdout
from evalkit.review.attachments import file_previews
from evalkit.review.blind import BlindSample
from evalkit.review.desk import Desk
from evalkit.review.detail import opinions_detail, outcome_words, reply_detail
from evalkit.review.filters import Filters, Selection
from evalkit.review.screen import head_summary
from evalkit.review.weak_slices import ALL, NOT_PASSED, slice_name
from evalkit.runs.stored import StoredRun
from evalkit.types import Json, as_text
from evalkit.ui.render import render, static_bundle
from evalkit.wording import count, percent

_SLICES, _CASES, _CHARACTERS, _PICTURE_SIDE = 12, 20, 500, 160


def review_bundle(stored: StoredRun, options: Json) -> Json:
    """Draw a review again from the run and the `options` in its output. It depends on nothing else."""
    given = options.get("filters") or {}
    filters = Filters(**given | {"mixup": tuple(given["mixup"]) if given.get("mixup") else None})
    sample = BlindSample(**options["sample"]) if options.get("sample") else None
    return desk_bundle(
        Desk(lambda: stored, by=options.get("by"), columns=options.get("columns"), filters=filters, sample=sample)
    )


def desk_bundle(desk: Desk) -> Json:
    sample = desk.sample and vars(desk.sample)
    options = {"by": desk.by, "columns": desk.columns, "filters": desk.opening_filters.given(), "sample": sample}
    data = {"view": "review", "runs": [run_reference(desk.ledger.stored, desk.finder.score())], "options": options}
    return static_bundle(_html(desk), desk_text(desk), data, ["review/review.css"])


def desk_text(desk: Desk) -> str:
    head = head_summary(desk)
    title = f"Review of {head['workload']} on {head['model']}"
    if desk.blind:
        return f"{title}\n{head['done']:,} of {head['of']:,} replies graded blind."
    found = desk.finder.slices()
    slices = [
        f"  {' × '.join(line['cut'])}: {line['label']}, {line['passed']:,} of {line['total']:,}"
        + (f" ({percent(line['low'])} to {percent(line['high'])})" if line["value"] is not None else "")
        for line in found["lines"][:_SLICES]
    ]
    listed = _title(desk.opening_filters, desk.selector.select(desk.opening_filters))
    selected = f"{listed}. Show this in a notebook to grade them."
    return "\n".join(
        filter(None, [title, f"{head['headline']}. {head['expectation']}", found["finding"], *slices, selected])
    )


def _html(desk: Desk) -> str:
    ledger, head = desk.ledger, head_summary(desk)
    if desk.blind:
        return render("review/static_blind.html", head=head, seed=desk.sample and desk.sample.seed)
    reviewed, found = ledger.reviewed(), desk.finder.slices()
    # The panel's list holds still while it is graded. This one must be true of the grades as they now are.
    selection = desk.selector.select(desk.opening_filters)
    chosen = selection.indexes.values()
    firsts = [min((ledger.rows[index] for index in some), key=lambda row: row.passed) for some in chosen]
    listed = sorted(firsts, key=lambda row: row.passed)[:_CASES]
    shown = {row.slot for row in listed}
    changed = [row for row in reviewed if (row.outcome != row.grader_outcome or row.disputed) and row.slot not in shown]
    changed = list({id(row.people): row for row in changed}.values())
    return render(
        "review/static.html",
        desk=desk,
        head=head,
        found=found,
        lines=found["lines"][:_SLICES],
        tags=tag_counts(reviewed),
        agreements=every_agreement(ledger.stored.record, reviewed),
        title=_title(desk.opening_filters, selection),
        count=len(chosen),
        cases=[_case(desk, row) for row in listed],
        changed=[_case(desk, row) for row in changed[:_CASES]],
        changed_count=len(changed),
    )


def _title(filters: Filters, selection: Selection) -> str:
    outcome = {ALL: "", NOT_PASSED: " that did not pass"}.get(
        selection.outcome, f" with the outcome {selection.outcome}"
    )
    others = {name: value for name, value in filters.given().items() if name not in ("outcome", "where")}
    said = [slice_name(filters.where)] if filters.where else []
    said += [name if value is True else f"{name}: {as_text(value)}" for name, value in others.items()]
    return count(len(selection.indexes), "case") + outcome + (f" ({'; '.join(said)})" if said else "")


def _case(desk: Desk, row: Row) -> Json:
    """A notebook gets passed on, so the text of a held-out case stays out of it."""
    outcomes = [other.outcome for other in desk.ledger.rows_of(desk.ledger.positions[row.case.id])]
    case = {"row": row, "words": outcome_words(row), "outcomes": outcomes, "detail": None}
    if is_holdout(row.case):
        return case
    detail = reply_detail(desk.ledger.stored, row, desk.columns, limit=_CHARACTERS)
    return case | {
        "detail": detail,
        "files": file_previews(row.case.files, _PICTURE_SIDE),
        "opinions": opinions_detail(row.people, None),
    }
