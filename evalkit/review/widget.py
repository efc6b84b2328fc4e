"""The review in a live notebook."""

from functools import partial

from evalkit.pane.widget import PaneWidget, pane_script, pane_styles
from evalkit.review.controls import DeskControls
from evalkit.review.desk import Desk
from evalkit.review.saved_view import desk_bundle
from evalkit.ui.render import ROOT_CLASSES, render


class ReviewWidget(PaneWidget[Desk]):
    _esm = pane_script("review/review.js")
    _css = pane_styles("review/review.css")

    def __init__(self, desk: Desk) -> None:
        shell = render("review/shell.html", classes=ROOT_CLASSES)
        super().__init__(DeskControls(desk), shell, partial(desk_bundle, desk))
