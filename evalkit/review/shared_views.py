"""The review and the checks of a judge, drawn again from an export."""

from evalkit.review.agreement import AgreementOptions, AgreementView
from evalkit.review.blind import BlindSample
from evalkit.review.desk import Desk
from evalkit.review.filters import Filters
from evalkit.review.flicker import FlickerView
from evalkit.review.saved_view import ReviewOptions, desk_bundle
from evalkit.run_state import RunState
from evalkit.ui.registry import SharedView, ViewSource
from evalkit.ui.render import MimeBundle


def _review(source: ViewSource[ReviewOptions]) -> MimeBundle:
    options = source.options
    filters = Filters().changed(options.get("filters") or {})
    sample = (
        BlindSample(drawn["n"], drawn["seed"], bool(drawn.get("balanced")))
        if (drawn := options.get("sample"))
        else None
    )
    return desk_bundle(Desk(RunState(source.runs[0]), options.get("by"), options.get("columns"), filters, sample))


def _agreement(source: ViewSource[AgreementOptions]) -> MimeBundle:
    return AgreementView(
        source.runs[0], source.options["people"], settled=not source.options.get("before_settling")
    )._repr_mimebundle_()


def _flicker(source: ViewSource[object]) -> MimeBundle:
    return FlickerView(*source.runs)._repr_mimebundle_()


VIEWS = [SharedView("review", _review), SharedView("agreement", _agreement), SharedView("flicker", _flicker)]
