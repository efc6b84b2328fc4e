"""Views whose drawing has not yet moved to their own folders."""

from evalkit.api.agreement import Agreement, Flicker
from evalkit.review.saved_view import review_bundle
from evalkit.ui.registry import SharedView

VIEWS = [
    SharedView("review", lambda source: review_bundle(source.runs[0], source.options)),
    SharedView("agreement", lambda source: Agreement(source.runs[0], source.options["people"])._repr_mimebundle_()),
    SharedView("flicker", lambda source: Flicker(*source.runs)._repr_mimebundle_()),
]
