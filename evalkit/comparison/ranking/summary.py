"""A ranking as plain data: a table for each set of cases, and the preferences found on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalkit.analysis.inputs import run_labels
from evalkit.analysis.pairing import Shared, Side, shared_cases
from evalkit.analysis.reference import run_reference
from evalkit.analysis.score import score_of
from evalkit.comparison.preferences.summary import preference_summary
from evalkit.comparison.ranking.table import table_summary
from evalkit.comparison.ranking.weights import overall_headline, side_by_side
from evalkit.comparison.summary import comparable_cases
from evalkit.errors import EvalkitError
from evalkit.types import Json
from evalkit.wording import listing


@dataclass(frozen=True)
class Contest:
    """Runs on one set of cases."""

    sides: Sequence[Side]
    labels: Sequence[str]
    shared: Sequence[Shared]


def contests_of(sides: Sequence[Side], *, by_workload: bool) -> list[Contest]:
    """One contest for each workload. Variants that were given their own names but share their cases make one."""
    named: dict[str, list[Side]] = {}
    for side in sides:
        named.setdefault(side.stored.workload, []).append(side)
    variants = not by_workload and any(len(group) == 1 for group in named.values())
    groups = [sides] if variants and shared_cases(sides) else list(named.values())
    contests = [
        Contest(group, run_labels([side.stored.record for side in group]), comparable_cases(group)) for group in groups
    ]
    if len(contests) == len(sides) == len({contest.labels[0] for contest in contests}):
        raise EvalkitError(
            f"Each of these runs is another model on a different task set ({listing(named)}), so they can't be ranked. "
            "Run every model on the same cases."
        )
    return contests


def ranking_summary(
    sides: Sequence[Side], contests: Sequence[Contest], weights: Mapping[str, float] | None, panels: Sequence[Json]
) -> Json:
    """Each of `panels` holds one rater's pairwise choices in the contest at its position `contest`."""
    tables: list[Json] = [
        table_summary(contest.sides, contest.labels, contest.shared)
        | {
            "preferences": [
                preference_summary(contest.shared, contest.labels, p) for p in panels if p["contest"] == position
            ]
        }
        for position, contest in enumerate(contests)
    ]
    for table in tables:
        table["advice"] += [preference["verdict"] for preference in table["preferences"]]
        table["advice"] = table["advice"] or [
            "No run has a pass rate. To rank open-ended replies, give ek.rank a judge, or choose with ranking.vote()."
        ]
    overall = side_by_side(tables, weights) if len(tables) > 1 else None
    return {
        "workload": listing(table["workload"] for table in tables),
        "runs": [run_reference(side.stored, score_of(side.rows)) for side in sides],
        "tables": tables,
        "overall": overall,
        "headline": _headline(tables[0]) if overall is None else overall_headline(overall),
        "verdict": " ".join((overall or tables[0])["advice"]),
    }


def _headline(table: Json) -> str:
    for line in table["lines"]:
        if line["position"] == table["recommended"]:
            return f"Recommended: {line['label']}"
    if table["scored"] and table["lines"][0]["criteria"]:
        return "No run meets the criteria"
    lines = table["lines"] if table["scored"] else table["preferences"][0]["lines"] if table["preferences"] else []
    if not lines or lines[0]["rank"] is None:
        return "Nothing to rank by yet"
    return "No single winner" if lines[0]["tied_with"] else f"{lines[0]['label']} comes first"
