"""From the browser's commands to a pane. Whatever goes wrong is kept, to be shown in the pane."""

from collections.abc import Callable
from typing import Generic, TypeAlias, TypeVar

from evalkit.pane.screen import Screen, pane_screen, showing
from evalkit.pane.state import Pane
from evalkit.scale import as_number
from evalkit.ui.live import explain

AnyPane = TypeVar("AnyPane", bound=Pane)
Value = TypeVar("Value")
Commands: TypeAlias = dict[str, Callable[[object], object]]
_UNSEEN = "That came before this reply was on screen, so it was not saved."


class Controls(Generic[AnyPane]):
    """A subclass adds its own regions to `screen`, and its own commands to `commands`."""

    about_the_reply: tuple[str, ...] = ("grade", "rate", "tag", "tag_number", "add_tag", "note", "add_note", "expected")
    """The commands that save something about the reply in view."""

    def __init__(self, pane: AnyPane) -> None:
        self.pane = pane
        pane.open_in_panel()
        self.problem = ""
        """It stays until something is saved, so that the next key does not wipe it away unread."""

    def screen(self) -> Screen:
        return pane_screen(self.pane, self.problem)

    def do(self, name: str, value: object = None, seen: str | None = None) -> bool:
        """Whether it worked. `seen` is the reply that the browser was showing, which may be one behind."""
        pane, saving = self.pane, name in self.about_the_reply
        undos = len(pane.undos)
        try:
            pane.refresh()
            if saving and seen not in (None, showing(pane)):
                self.problem = _UNSEEN
                return False
            if name != "look":
                pane.notice = pane.warning = ""
            self.commands()[name](value)
        except Exception as error:  # A widget's callback has nowhere else to show it.
            self.problem = f"Not saved. {explain(error)}" if saving and name != "expected" else explain(error)
            return False
        if len(pane.undos) != undos:
            self.problem = ""
        return True

    def commands(self) -> Commands:
        pane = self.pane
        return {
            "look": lambda _: None,
            "move": taking(int, pane.move),
            "attempt": taking(int, pane.step_attempt),
            "go": taking(int, pane.go),
            "grade": self._grade,
            "rate": taking(str, pane.rate),
            "tag": taking(str, pane.toggle_tag),
            "add_tag": taking(str, pane.add_tags),
            "tag_number": taking(int, pane.toggle_numbered_tag),
            "note": taking(str, pane.set_note),
            "add_note": taking(str, pane.add_note),
            "expected": taking(str, pane.set_expected),
            "undo": lambda _: pane.undo(),
            "pin": taking(str, pane.pin),
            "whole": lambda _: setattr(pane, "whole", pane.spot),
            "source": lambda _: setattr(pane, "source", not pane.source),
            "dismiss": lambda _: setattr(self, "problem", ""),
        }

    def _grade(self, given: object) -> None:
        """A number key gives a rating, under the same guards against haste as a pass or a fail."""
        if (rating := as_number(given)) is not None:
            self.pane.rate(rating)
        else:
            self.pane.grade(None if given is None else given is True)


def taking(kind: type[Value], action: Callable[[Value], object]) -> Callable[[object], object]:
    """A command whose value, which comes as JSON, must be of this kind."""

    def checked(value: object) -> object:
        if not isinstance(value, kind):
            raise TypeError(f"{value!r} is no {kind.__name__}")
        return action(value)

    return checked
