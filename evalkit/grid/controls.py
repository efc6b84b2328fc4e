"""The grid's own commands: filtering, pinning, opening a row or a run, and the buttons under the verdict."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from evalkit.evidence.redact.options import Withhold
from evalkit.grid.desk import GridDesk
from evalkit.grid.filters import LineFilters
from evalkit.grid.screen import GridScreen, Sheet, grid_screen
from evalkit.grid.session import GridSession
from evalkit.pane.controls import Commands, Controls, taking
from evalkit.ui.live import explain


class GridControls(Controls[GridDesk]):
    def __init__(self, session: GridSession) -> None:
        super().__init__(session.desk)
        self.session = session
        self.sheet: Sheet | None = None
        self.receipt = ""
        """What the last button under the verdict did."""
        self._errands: list[Callable[[], object]] = []
        self._seen = self._runs()

    def screen(self) -> GridScreen:
        if self.sheet and self.sheet.labels != self.pane.board.labels:
            self.sheet = None
        return grid_screen(self.session, self.sheet, self.problem, self.receipt)

    def do(self, name: str, value: object = None, seen: str | None = None) -> bool:
        if not self.pane.opened and name != "look":  # It has been on screen, and no grade will come to clear it.
            self.problem = ""
        worked = super().do(name, value, seen)
        lineup, before, self._seen = self.pane.lineup, self._seen, self._runs()
        if before[0] == id(lineup) and before != self._seen and lineup.on_correction and not lineup.running:
            self._errands.append(lineup.on_correction)
        return worked

    def run_errands(self) -> bool:
        """Whether there were any. They are slow, or take the form's lock, so this is called without the grid's."""
        with self.session.lock:
            errands, self._errands = self._errands, []
        for errand in errands:
            try:
                said = errand()
                self.receipt = said if isinstance(said, str) else ""
            except Exception as error:  # A widget's callback has nowhere else to show it.
                self.receipt, self.problem = "", explain(error)
        return bool(errands)

    def commands(self) -> Commands:
        desk = self.pane
        return super().commands() | {
            "move": taking(int, desk.step_line),
            "column": taking(int, desk.step_column),
            "page": taking(int, desk.turn_page),
            "open": self._open,
            "close": lambda _: self._show(None),
            "baseline": lambda at: desk.pin_baseline(at if isinstance(at, int) else desk.column),
            "kind": taking(str, self._list_kind),
            "moved": taking(list, lambda move: desk.select(replace(desk.filters, kind="all", moved=tuple(move)))),
            "slice": taking(str, self._list_slice),
            "search": taking(str, lambda words: desk.select(replace(desk.filters, search=words))),
            "clear": lambda _: desk.select(LineFilters()),
            "group": taking(str, lambda group: desk.choose_group(int(group))),
            "ranking": lambda _: self._show(Sheet("ranking", desk.board.labels)),
            "run": taking(int, lambda at: self._show(Sheet("run", desk.board.labels, at))),
            "review": taking(int, lambda at: self._show(Sheet("review", desk.board.labels, at))),
            "check": taking(int, lambda at: self._show(Sheet("review", desk.board.labels, at, checking=True))),
            "against": taking(str, lambda label: self._show(self.sheet and replace(self.sheet, against=label))),
            "offer": taking(str, self._accept),
            "export": taking(bool, lambda evidence: self._send(partial(self.session.export, evidence=evidence))),
            "remarks": taking(str, self.session.write_remarks),
            "redact": taking(str, self._toggle_redacted),
            "scores_only": taking(bool, lambda on: self._withhold(replace(self.session.withhold, scores_only=on))),
            "holdout": taking(bool, lambda on: self._withhold(replace(self.session.withhold, holdout=on))),
        }

    def _runs(self) -> tuple[int, list[str], int]:
        """A run's id changes within one lineup only when it is regraded. An undo may regrade an earlier lineup's."""
        return id(self.pane.lineup), [run.stored.id for run in self.pane.lineup.runs], self.pane.corrections

    def _open(self, cell: object) -> None:
        if self.sheet is None:
            self.pane.open(*(cell if isinstance(cell, list) else (self.pane.line, self.pane.column)))

    def _show(self, sheet: Sheet | None) -> None:
        self.sheet = sheet
        self.pane.close()

    def _list_kind(self, name: str) -> None:
        desk = self.pane
        desk.select(replace(desk.filters, kind=next(kind for kind in desk.board.kinds if kind == name), moved=None))

    def _list_slice(self, place: str) -> None:
        desk = self.pane
        desk.select(replace(desk.filters, slice=list(desk.board.alignment.slices)[int(place)] if place else None))

    def _toggle_redacted(self, column: str) -> None:
        withhold = self.session.withhold
        self._withhold(replace(withhold, redact=sorted({*withhold.redact} ^ {column} - {""})))

    def _withhold(self, withhold: Withhold) -> None:
        """The last receipt is of an export that withheld something else."""
        self.session.withhold, self.receipt = withhold, ""

    def _accept(self, label: str) -> None:
        """By its label, which holds what she agreed to: a button that has changed since she saw it does nothing."""
        for offer in self.session.offers:
            if offer.label == label:
                self._send(offer.action)

    def _send(self, errand: Callable[[], object]) -> None:
        self.problem, self.receipt = "", "Working…"
        self._errands.append(errand)
