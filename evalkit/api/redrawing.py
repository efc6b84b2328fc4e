"""Drawing a view again from exported runs. Sharing does it to show only what is carried, and verifying to compare."""

from collections.abc import Mapping

from evalkit.analysis.flips import flips_between
from evalkit.api.agreement import Agreement, Flicker
from evalkit.api.comparison import compare
from evalkit.api.ranking import Ranking
from evalkit.api.result import Run
from evalkit.review.saved_view import review_bundle
from evalkit.runs.stored import StoredRun
from evalkit.types import Json


def redraw(data: Json, carried: Mapping[str, StoredRun]) -> Json | None:
    """The output for a view's data, whose runs are in `carried` by export id. None for any other view."""
    runs = [Run(carried[reference["export"]]) for reference in data["runs"]]
    first, options = runs[0], data.get("options") or {}
    match data.get("view"):
        case "card":
            source = first._stored.record.get("regraded_from")
            if before := {stored.id: stored for stored in carried.values()}.get(source or ""):
                first._flips = flips_between(before, first._stored)
            return first._repr_mimebundle_()
        case "score":
            return first.score._repr_mimebundle_()
        case "review":
            return review_bundle(first._stored, options)
        case "agreement":
            return Agreement(first._stored, options["people"])._repr_mimebundle_()
        case "flicker":
            return Flicker(*(run._stored for run in runs))._repr_mimebundle_()
        case "comparison":
            return compare(*runs)._repr_mimebundle_()
        case "ranking":
            return Ranking(runs, options.get("weights"), options.get("panels") or [])._repr_mimebundle_()
    return None
