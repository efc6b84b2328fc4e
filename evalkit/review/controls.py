"""From the browser's commands to a desk. Whatever goes wrong is kept, to be shown in the panel."""

from collections.abc import Callable
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.review.blind import BlindSample
from evalkit.review.desk import Desk
from evalkit.review.filters import Filters
from evalkit.review.screen import BY_CAUSE, screen
from evalkit.types import Json

_SAVING = ("grade", "tag", "tag_number", "add_tag", "note", "add_note")


class Controls:
    """Holds the desk that it was given and, once asked for, its blind or open counterpart."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.problem = ""
        """It stays until something is saved, so that the next key does not wipe it away unread."""
        self._desks = {desk.blind: desk}

    def screen(self) -> Json:
        return screen(self.desk, self.problem)

    def do(self, name: str, value: Any = None) -> bool:
        """Whether it worked."""
        desk = self.desk
        undos = len(desk.undos)
        desk.notice = desk.notice if name == "look" else ""
        try:
            desk.refresh()
            self._commands(desk)[name](value)
        except Exception as error:  # A widget's callback has nowhere else to show it.
            cause = str(error) if isinstance(error, EvalkitError) else f"{type(error).__name__}: {error}"
            self.problem = f"Not saved. {cause}" if name in _SAVING else cause
            return False
        if len(desk.undos) != undos:
            self.problem = ""
        return True

    def _commands(self, desk: Desk) -> dict[str, Callable[[Any], object]]:
        commands: dict[str, Callable[[Any], object]] = {
            "look": lambda _: None,
            "move": desk.move,
            "page": desk.turn_page,
            "attempt": desk.step_attempt,
            "go": desk.go,
            "grade": desk.grade,
            "tag": desk.set_tag,
            "add_tag": lambda name: desk.set_tag(name, toggle=False),
            "tag_number": desk.toggle_numbered_tag,
            "note": desk.set_note,
            "add_note": desk.add_note,
            "expected": desk.set_expected,
            "undo": lambda _: desk.undo(),
            "pin": desk.pin,
            "whole": lambda _: setattr(desk, "whole", desk.index),
            "dismiss": lambda _: setattr(self, "problem", ""),
            "blind": self._switch,
        }
        finding: dict[str, Callable[[Any], object]] = {
            "filter": lambda changes: desk.narrow(**changes),
            "where": lambda labels: desk.pick(where=dict(labels)),
            "pick": lambda changes: desk.pick(**changes),
            "open": lambda slot: desk.open_attempt(*slot),
            "cause": lambda cause: desk.narrow(cause=cause or None),
            "with_tag": lambda tag: desk.narrow(tag=tag or None),
            "mixup": lambda cell: desk.pick(mixup=tuple(cell) if cell else None),
            "search": lambda text: desk.narrow(search=text),
            "clear": lambda _: desk.select(Filters()),
            "slice": lambda step: None if desk.cut == BY_CAUSE else desk.step_slice(step),
            "cut": lambda column: setattr(desk, "cut", (column,) if column else ()),
            "cross": lambda column: setattr(desk, "cut", (desk.cut[0], column) if column else desk.cut[:1]),
            "all_slices": lambda shown: setattr(desk, "all_slices", shown),
            "tab": lambda tab: setattr(desk, "tab", tab),
        }
        return commands | (dict.fromkeys(finding, commands["look"]) if desk.blind else finding)

    def _switch(self, blind: bool) -> None:
        desk = self.desk
        if blind not in self._desks:
            sample = BlindSample() if blind else None
            self._desks[blind] = Desk(
                desk.source, by=desk.by, columns=desk.columns, sample=sample, correct=desk.correct
            )
        self.desk = self._desks[blind]
        self.desk.refresh()
        self.desk.tab = "check"
