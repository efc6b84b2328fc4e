"""What stands behind the grid: a desk, the ranking's advice on its runs, and the widget that shows both."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from evalkit.analysis.pairing import side_of
from evalkit.bulk import in_bulk
from evalkit.errors import EvalkitError
from evalkit.evidence.redact.options import Withhold
from evalkit.grid.board import Board
from evalkit.grid.desk import GridDesk
from evalkit.grid.exports import export_evidence, export_page
from evalkit.grid.lineup import Advice, Lineup, Offer, OtherFeatures
from evalkit.grid.remarks import keep_remarks, kept_remarks
from evalkit.grid.saved_view import GridOptions, boards_of, grid_bundle, grid_text
from evalkit.runs.opinions import Reviewer
from evalkit.ui.render import MimeBundle, render, static_bundle

NOTHING_YET = "Nothing has been run yet."


class GridSession:
    """Any thread may call it."""

    def __init__(self, lineup: Lineup, features: OtherFeatures, by: Reviewer) -> None:
        self.features = features
        self.lock = threading.RLock()
        with in_bulk():
            self.desk = GridDesk(lineup, by)
        self.advice: Advice | None = None
        self.no_advice = ""
        """Why the runs can't be ranked."""
        self.withhold = Withhold()
        """What the export buttons leave out."""
        self.remarks = kept_remarks(lineup)
        """For the memo."""
        self._offers: Sequence[Offer] = ()
        self._advised_on: object = None
        self._advising = threading.Lock()
        self.on_update: Callable[[], None] = lambda: None

    def update(self, lineup: Lineup) -> None:
        with self.lock:
            self.desk.take(lineup)
            self.remarks = kept_remarks(lineup) or self.remarks
            self._advised_on = None
            if lineup.running or not lineup.runs:
                self.advice, self.no_advice = None, ""
        self.on_update()

    @property
    def is_behind(self) -> bool:
        """Whether the advice is older than the grades."""
        lineup = self.desk.lineup
        return bool(lineup.runs) and not lineup.running and self._advised_on != self.desk.board.columns

    @property
    def offers(self) -> Sequence[Offer]:
        return self._offers if self.advice is not None and not self.is_behind else ()

    def advise(self) -> None:
        """Bring the advice up to date. Ranking many large runs takes seconds, so it holds up no key meanwhile."""
        with self._advising:
            while True:
                with self.lock:
                    self.desk.refresh()
                    if not self.is_behind:
                        return
                    lineup, columns = self.desk.lineup, self.desk.board.columns
                    runs = [run.stored for run in lineup.runs]
                try:
                    advice, problem = self.features.advise(lineup, list(map(side_of, runs))), ""
                except EvalkitError as error:
                    advice, problem = None, str(error)
                offers = lineup.offers_on(advice) if advice and lineup.offers_on else ()
                with self.lock:
                    if lineup is self.desk.lineup:
                        self.advice, self.no_advice, self._advised_on = advice, problem, columns
                        self._offers = offers

    def write_remarks(self, text: str) -> None:
        """Where they can't be kept, that is said, and they still go into this grid's exports."""
        if text != self.remarks:
            self.remarks = text
            keep_remarks(self.desk.lineup, text)

    def export(self, *, evidence: bool) -> str:
        self.advise()
        with self.lock:
            advice, options, runs = self.advice, self._options(), self.desk.runs
        if advice is None:
            raise EvalkitError(self.no_advice or "There is nothing to export until the runs have ended.")
        write = export_evidence if evidence else export_page
        return write(advice, options, runs[0].runs_dir, self.withhold, self.remarks)

    def ranking_output(self) -> MimeBundle:
        if self.advice is None or self.is_behind:
            return {"text/html": "", "text/plain": ""}
        return self.advice.output

    def output(self) -> MimeBundle:
        with self.lock:
            if boards := self._boards():
                return grid_bundle(boards, self._options())
            return static_bundle(render("grid/nothing.html", message=self.text()), self.text())

    def text(self) -> str:
        with self.lock:
            return grid_text(self._boards()) or self.desk.lineup.message or self.no_advice or NOTHING_YET

    def _boards(self) -> list[Board]:
        desk = self.desk
        desk.refresh()
        runs = [run.stored for run in desk.lineup.runs]
        groups = enumerate(desk.lineup.positions if desk.board.cases else ())
        return [desk.board if at == desk.group else boards_of(runs, [group])[0] for at, group in groups]

    def _options(self) -> GridOptions:
        desk, groups = self.desk, self.desk.lineup.positions
        return GridOptions(groups=groups, baseline=None if desk.baseline is None else groups[desk.group][desk.baseline])
