"""The card and the score, drawn again from an export."""

from evalkit.analysis.rows import current_rows
from evalkit.card.score import ScoreView
from evalkit.card.slices import SlicesOptions, slices_output
from evalkit.card.view import card_output
from evalkit.ui.registry import SharedView, ViewSource
from evalkit.ui.render import MimeBundle


def _card(source: ViewSource[object]) -> MimeBundle:
    stored = source.runs[0]
    return card_output(stored, source.carried.get(stored.record.get("regraded_from", "")))


def _score(source: ViewSource[object]) -> MimeBundle:
    stored = source.runs[0]
    return ScoreView(stored, current_rows(stored))._repr_mimebundle_()


def _slices(source: ViewSource[SlicesOptions]) -> MimeBundle:
    return slices_output(source.runs[0], source.options["column"])


VIEWS = [SharedView("slices", _slices), SharedView("card", _card), SharedView("score", _score)]
