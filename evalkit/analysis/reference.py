"""How a view's output names the runs that it shows, so that they can be found again and rechecked."""

from evalkit.files import shown_path
from evalkit.runs.snapshots import keep_run
from evalkit.runs.stored import StoredRun
from evalkit.schema import RunReference, ScoreFigures

FIGURES = ("passed", "total", "value", "low", "high")


def score_figures(score: ScoreFigures) -> ScoreFigures:
    """The count, the rate, its interval and any mean rating, without whatever else the score holds."""
    passed, total, value, low, high = score["passed"], score["total"], score["value"], score["low"], score["high"]
    figures: ScoreFigures = {"passed": passed, "total": total, "value": value, "low": low, "high": high}
    return figures | {"rating": score["rating"]} if "rating" in score else figures


def run_reference(stored: StoredRun, score: ScoreFigures) -> RunReference:
    """`path` is relative to the notebook where it can be, and None for a run that has no folder."""
    path = shown_path(stored.path) if stored.path else None
    reference: RunReference = {"id": stored.id, "path": path, "score": score_figures(score)}
    if snapshot := keep_run(stored).get("snapshot"):
        reference["snapshot"] = snapshot
    return reference
