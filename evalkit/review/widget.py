"""The review in a live notebook."""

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
        controls = DeskControls(desk)
        # What is saved of a cell that was left in blind grading must show no verdict.
        super().__init__(controls, shell, lambda: desk_bundle(controls.pane if controls.pane.blind else desk))
