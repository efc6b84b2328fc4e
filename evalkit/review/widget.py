"""The review in a live notebook."""

from functools import partial

from evalkit.pane.widget import PaneWidget
from evalkit.review.controls import DeskControls
from evalkit.review.desk import Desk
from evalkit.review.saved_view import desk_bundle
from evalkit.ui.render import ROOT_CLASSES, asset, render, stylesheet


class ReviewWidget(PaneWidget[Desk]):
    _esm = asset("review/review.js")
    _css = stylesheet("review/review.css")

    def __init__(self, desk: Desk) -> None:
        shell = render("review/shell.html", classes=ROOT_CLASSES)
        super().__init__(DeskControls(desk), shell, partial(desk_bundle, desk))
