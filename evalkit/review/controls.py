"""The review's own commands: finding, filtering and the blind check."""

from contextlib import suppress
from dataclasses import replace

from evalkit.errors import EvalkitError
from evalkit.pane.controls import Commands, Controls, taking
from evalkit.review.blind import BlindSample, left_in, next_sample, remember
from evalkit.review.desk import Desk
from evalkit.review.filters import Filters
from evalkit.review.screen import BY_CAUSE, DeskScreen, desk_screen
from evalkit.runs.blind_marks import fix_blind_grades


class DeskControls(Controls[Desk]):
    """Holds the desk that it was given and, once asked for, its blind or open counterpart."""

    about_the_reply = (*Controls.about_the_reply, "keep")

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desks = {desk.blind: desk}
        if not desk.blind and (sample := left_in(desk.ledger)):
            self._go_blind(sample)

    def screen(self) -> DeskScreen:
        desk = self.pane
        with suppress(EvalkitError):  # Saving a grade says what is wrong with the folder.
            desk.take_in_earlier_grades()
        if not desk.blind and any(row.people and row.people.unfixed for row in desk.ledger.reviewed()):
            fix_blind_grades(desk.ledger.stored)
            desk.refresh()
        return desk_screen(self.pane, self.problem)

    def commands(self) -> Commands:
        desk = self.pane
        open_only: Commands = {
            "filter": taking(dict, lambda changes: desk.select(desk.filters.changed(changes))),
            "where": taking(list, lambda labels: desk.pick({"where": dict(labels)})),
            "pick": taking(dict, desk.pick),
            "mixup": lambda cell: desk.pick({"mixup": cell}),
            "open": taking(list, lambda slot: desk.open_attempt(*slot)),
            "cause": taking(str, lambda cause: desk.select(replace(desk.filters, cause=cause or None))),
            "with_tag": taking(str, lambda tag: desk.select(replace(desk.filters, tag=tag or None))),
            "search": taking(str, lambda text: desk.select(replace(desk.filters, search=text))),
            "clear": lambda _: desk.select(Filters()),
            "slice": taking(int, lambda step: None if desk.cut == BY_CAUSE else desk.step_slice(step)),
            "cut": lambda column: setattr(desk, "cut", (column,) if column else ()),
            "cross": lambda column: setattr(desk, "cut", (desk.cut[0], column) if column else desk.cut[:1]),
            "all_slices": lambda shown: setattr(desk, "all_slices", shown),
            "like": lambda _: desk.list_alike(),
            "keep": taking(list, lambda typed: desk.keep_case(*typed)),
            "keep_listed": taking(list, lambda typed: desk.keep_listed(*typed)),
            "rename_tag": taking(list, lambda typed: desk.rename_tag(*typed)),
            "rubric": taking(str, lambda tag: setattr(desk, "drafted", tag)),
            "tab": lambda tab: setattr(desk, "tab", tab),
            "balanced": lambda _: self._go_blind(next_sample(desk.ledger, balanced=True)),
            "save_rubric": taking(list, lambda typed: desk.tuning.save(*typed)),
            "try_rubrics": lambda _: self._try_rubrics(),
        }
        commands = super().commands() | {"page": taking(int, desk.turn_page), "blind": taking(bool, self._switch)}
        return commands | (dict.fromkeys(open_only, commands["look"]) if desk.blind else open_only)

    def _try_rubrics(self) -> None:
        self.pane.tuning.carry_out()
        self.pane.refresh()

    def _switch(self, blind: bool) -> None:
        desk = self.pane
        if blind:
            own = self._desks.get(True)
            self._go_blind(own.sample if own and own.sample else next_sample(desk.ledger, balanced=False))
            return
        remember(desk.ledger, None)
        if desk.blind and all(desk.is_done(desk.ledger.rows[index]) for index in desk.selection.rows):
            del self._desks[True]
        if False not in self._desks:
            self._desks[False] = Desk(desk.run, desk.by, desk.columns)
        self._enter(self._desks[False])

    def _go_blind(self, sample: BlindSample) -> None:
        desk = self.pane
        remember(desk.ledger, sample)
        self._desks[True] = Desk(desk.run, desk.by, desk.columns, sample=sample)
        self._enter(self._desks[True])

    def _enter(self, desk: Desk) -> None:
        self.pane = desk
        desk.open_in_panel()
        desk.tab = "check"
