"""The grid in a live notebook."""

import threading

from ipywidgets import VBox

from evalkit.grid.controls import GridControls
from evalkit.grid.desk import GridDesk
from evalkit.grid.screen import Sheet
from evalkit.grid.session import GridSession
from evalkit.pane.widget import Command, PaneWidget, pane_script, pane_styles
from evalkit.ui.live import LiveView, explain
from evalkit.ui.render import ROOT_CLASSES, render


class GridWidget(PaneWidget[GridDesk]):
    """One run's review opens below it, in the same output."""

    _esm = pane_script("grid/grid.js")
    _css = pane_styles("grid/grid.css")
    _controls: GridControls

    def __init__(self, session: GridSession) -> None:
        super().__init__(GridControls(session), render("grid/shell.html", classes=ROOT_CLASSES), session.output)
        self._session = session
        self._box = VBox([self])
        self._reviewing: Sheet | None = None
        self._live = LiveView(self._box, session.ranking_output, session.output)
        self._live.lock = session.lock
        session.on_update = self.catch_up

    def catch_up(self) -> None:
        """Show new runs at once, and then the verdict on them."""
        self._receive(self, Command(do="look"), [])
        if not self._session.desk.lineup.running:
            for review in self._box.children[1:]:
                review.redraw()
            self._advise()

    def _receive(self, _: object, command: Command, __: object) -> None:
        if command["do"] == "rest" and self._session.is_behind:
            threading.Thread(target=self._advise, name="evalkit-verdict", daemon=True).start()
        super()._receive(_, command, __)
        if problem := self._live.guard(self._place_review):
            self._controls.problem, self._controls.sheet = problem, None
        if self._controls.run_errands() or problem:
            self._receive(self, Command(do="look"), [])

    def _advise(self) -> None:
        try:
            self._session.advise()
        except Exception as error:  # A thread has nowhere else to show it.
            self._controls.problem = explain(error)
        self.redraw()

    def _follow_review(self, _: object, command: Command, __: object) -> None:
        """So that the saved notebook, and the other runs, keep up with what is done there."""
        if command["do"] == "rest":
            self._receive(self, Command(do="look"), [])
            self._receive(self, command, [])

    def _place_review(self) -> None:
        sheet, desk = self._controls.sheet, self._session.desk
        wanted = sheet if sheet and sheet.kind == "review" else None
        if wanted != self._reviewing:
            self._reviewing, before = wanted, self._box.children[1:]
            open_review = self._session.features.review
            review = [open_review(desk.runs[wanted.column], desk.by, checking=wanted.checking)] if wanted else []
            self._box.children = [self, *review]
            for widget in review:
                widget.on_msg(self._follow_review)
            for widget in before:
                widget.close()
