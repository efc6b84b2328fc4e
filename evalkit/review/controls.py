"""The review's own commands: finding, filtering and the blind check."""

from dataclasses import replace

from evalkit.pane.controls import Commands, Controls, taking
from evalkit.review.blind import BlindSample
from evalkit.review.desk import Desk
from evalkit.review.filters import Filters
from evalkit.review.screen import BY_CAUSE, DeskScreen, desk_screen


class DeskControls(Controls[Desk]):
    """Holds the desk that it was given and, once asked for, its blind or open counterpart."""

    about_the_reply = (*Controls.about_the_reply, "keep")

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desks = {desk.blind: desk}

    def screen(self) -> DeskScreen:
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
            "rename_tag": taking(list, lambda typed: desk.rename_tag(*typed)),
            "rubric": taking(str, lambda tag: setattr(desk, "drafted", tag)),
            "tab": lambda tab: setattr(desk, "tab", tab),
        }
        commands = super().commands() | {"page": taking(int, desk.turn_page), "blind": taking(bool, self._switch)}
        return commands | (dict.fromkeys(open_only, commands["look"]) if desk.blind else open_only)

    def _switch(self, blind: bool) -> None:
        desk = self.pane
        if blind not in self._desks:
            self._desks[blind] = Desk(desk.run, desk.by, desk.columns, sample=BlindSample() if blind else None)
        self.pane = self._desks[blind]
        self.pane.open_in_panel()
        self.pane.tab = "check"
