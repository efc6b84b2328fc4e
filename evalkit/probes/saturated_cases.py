"""Which cases still tell models apart?"""

from collections.abc import Iterable, Mapping, Sequence

from evalkit.analysis import pairing
from evalkit.analysis.pairing import Shared
from evalkit.analysis.run_labels import frame_labels
from evalkit.api.decision import as_run
from evalkit.api.result import Run, state_of
from evalkit.errors import EvalkitError
from evalkit.files import PathLike
from evalkit.probes.finding import Cells, Finding, left_out
from evalkit.stats.rates import pass_rate
from evalkit.types import as_text
from evalkit.wording import clip, count, listing, percent

ALL_PASS, ALL_FAIL, SEPARATES, UNSTEADY, UNGRADED = "all pass", "all fail", "separates", "unsteady", "not graded"

_SATURATED = 0.5


def saturation(runs: Iterable[Run | PathLike]) -> Finding:
    """Sort the cases that several runs share: those that all pass, that all fail, and that separate the models.

    No model is called. The set is flagged when clearly more than half of it is passed by every run.

    Example:
        >>> cases = [{"input": "2 + 2?", "expected": "4", "small": "5", "large": "4"}]
        >>> workload = ek.Workload("sums", cases=cases, graders=["exact"])
        >>> runs = [ek.run(workload, ek.Recorded(name)) for name in ("small", "large")]
        >>> ek.probes.saturation(runs).table["kind"].tolist()
        ['separates']
    """
    runs = runs.values() if isinstance(runs, Mapping) else runs
    listed = [] if isinstance(runs, str) or not isinstance(runs, Iterable) else runs
    given = list(
        {state_of(run).stored.id: run for run in (as_run(item, "probes.saturation") for item in listed)}.values()
    )
    if len(given) < 2:
        raise EvalkitError("Saturation needs two or more different runs, as in ek.probes.saturation([small, large]).")
    sides = [pairing.side_of(state_of(run).stored) for run in given]
    labels = frame_labels([side.stored.record for side in sides])
    shared = pairing.shared_cases(sides)
    graded = [case for case in shared if _kind(case) != UNGRADED]
    if not graded:
        raise EvalkitError("These runs share no unchanged case that all of them have graded. Run one workload on each.")
    rate = pass_rate([int(_kind(case) == ALL_PASS) for case in cluster] for cluster in pairing.clustered(graded))
    flagged = rate.low > _SATURATED
    separating, failed = ([case for case in graded if _kind(case) == kind] for kind in (SEPARATES, ALL_FAIL))
    failed.sort(key=lambda case: len(_answers(case)))
    return Finding(
        "Saturation",
        headline=f"{len(separating):,} of {count(len(graded), 'case')} can tell these runs apart",
        verdict=(
            f"Of {count(len(graded), 'case')}, {sum(_kind(case) == ALL_PASS for case in graded):,} passed in every run "
            f"({percent(rate.value)}; likely {percent(rate.low)} to {percent(rate.high)}), {len(failed):,} failed in "
            f"every run, and the runs differed on {len(separating):,}."
            + " Most of this set is too easy to choose between them: add harder cases."
            * flagged
        ),
        flagged=flagged,
        figure=rate,
        subject=sides[0].stored.workload,
        runs=dict(zip(labels, given, strict=True)),
        notes=[
            _label_advice(failed),
            pairing.left_out(sides, shared, labels) or "",
            left_out(len(shared) - len(graded), "an error or a missing grade in some run"),
        ],
        shown=("Failed by every run", [_doubt(case) for case in failed]),
        rows=[_row(case, labels) for case in shared],
    )


def _kind(case: Shared) -> str:
    seen = {row.outcome for rows in case.rows for row in rows}
    if seen - {"pass", "fail"}:
        return UNGRADED
    if len(seen) == 1:
        return ALL_PASS if seen == {"pass"} else ALL_FAIL
    return SEPARATES if len({case.share(side) for side in range(len(case.rows))}) > 1 else UNSTEADY


def _answers(case: Shared) -> list[str]:
    read = (as_text(row.answer) or "no answer" for rows in case.rows for row in rows)
    return list({answer.casefold(): answer for answer in read}.values())


def _label_advice(failed: Sequence[Shared]) -> str:
    if not failed:
        return ""
    advice = f"Check the label of what every run failed: {listing((case.case.id for case in failed), limit=6)}."
    agreed = [case.case.id for case in failed if len(_answers(case)) == 1 and case.rows[0][0].answer is not None]
    return advice + (f" All gave the same answer to {listing(agreed, limit=6)}." if agreed else "")


def _doubt(case: Shared) -> Cells:
    return {
        "Case": case.case.id,
        "Asked": clip(case.case.input_text, 260),
        "Expected": clip(as_text(case.case.expected)),
        "Answers given": listing(map(clip, _answers(case)), limit=4),
    }


def _row(case: Shared, labels: Sequence[str]) -> dict[str, object]:
    own = {"case_id": case.case.id, "kind": _kind(case), "input": case.case.input_text, "expected": case.case.expected}
    return own | {f"passed: {label}": case.share(side) for side, label in enumerate(labels)}
