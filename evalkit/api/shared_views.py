"""Views whose drawing has not yet moved to their own folders."""

from evalkit.api.agreement import Agreement, Flicker
from evalkit.api.comparison import compare
from evalkit.api.ranking import Ranking
from evalkit.api.result import Run
from evalkit.review.saved_view import review_bundle
from evalkit.ui.registry import SharedView

VIEWS = [
    SharedView("review", lambda source: review_bundle(source.runs[0], source.options)),
    SharedView("agreement", lambda source: Agreement(source.runs[0], source.options["people"])._repr_mimebundle_()),
    SharedView("flicker", lambda source: Flicker(*source.runs)._repr_mimebundle_()),
    # comparison/
    SharedView("comparison", lambda source: compare(*map(Run, source.runs))._repr_mimebundle_()),
    SharedView(
        "ranking",
        lambda source: Ranking(
            list(map(Run, source.runs)), source.options.get("weights"), source.options.get("panels") or []
        )._repr_mimebundle_(),
    ),
]
