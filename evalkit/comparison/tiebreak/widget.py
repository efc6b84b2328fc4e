"""Asking for each right answer, by keyboard. Which run said what is never sent to the browser."""

from typing import Literal, NotRequired

import anywidget
import traitlets
from typing_extensions import TypedDict

from evalkit.comparison.decision import STYLES
from evalkit.comparison.tiebreak.draw import DifferingCase
from evalkit.comparison.tiebreak.session import TiebreakSession
from evalkit.graders.given_answer import allowed_answers
from evalkit.pane.attachments import file_previews
from evalkit.placeholders import option_letter
from evalkit.types import CORE_COLUMNS, as_text
from evalkit.ui.live import LiveView
from evalkit.ui.render import ROOT_CLASSES, asset, render, stylesheet


class _Command(TypedDict):
    do: Literal["answer", "back", "more"]
    case: str
    """The one on screen, so that an answer never goes to a case that was not shown."""
    value: NotRequired[str]


class TiebreakWidget(anywidget.AnyWidget):
    _esm = asset("comparison/tiebreak/tiebreak.js")
    _css = stylesheet(*STYLES)
    root_classes = traitlets.Unicode(ROOT_CLASSES).tag(sync=True)
    html = traitlets.Unicode().tag(sync=True)

    def __init__(self, session: TiebreakSession) -> None:
        super().__init__()
        self._session = session
        self._revisiting: str | None = None
        self.live = LiveView(self, lambda: session.state().output())
        self.redraw()
        self.on_msg(lambda _, command, __: self.receive(command))

    def receive(self, command: _Command) -> None:
        problem = self.live.guard(lambda: self._do(command))
        self.redraw(problem, typed=command.get("value", "") if problem else "")
        self.send("done")

    def _do(self, command: _Command) -> None:
        session = self._session
        if command["do"] == "answer":
            session.answer(command["case"], command["value"])
            self._revisiting = None
        elif command["do"] == "more":
            session.more()
        else:
            ids = [one.case.id for one in session.drawn()]
            self._revisiting = ids[max(0, (ids.index(command["case"]) if command["case"] in ids else len(ids)) - 1)]

    def redraw(self, problem: str | None = None, typed: str = "") -> None:
        with self.live.lock:
            session = self._session
            drawn, answers = session.drawn(), session.answers()
            waiting = (one for one in drawn if one.case.id not in answers)
            asked = next((one for one in drawn if one.case.id == self._revisiting), None) or next(waiting, None)
            self.html = render(
                "comparison/tiebreak_question.html",
                case=asked and asked.case,
                number=asked and drawn.index(asked) + 1,
                drawn=len(drawn),
                columns=[column for column in session.columns if column not in CORE_COLUMNS],
                choices=[(option_letter(at), text) for at, text in enumerate(asked.case.choices or ())]
                if asked
                else [],
                files=file_previews(asked.case.files) if asked else [],
                offered=self._offered(asked) if asked else {},
                earlier=answers.get(asked.case.id) if asked else None,
                result=None if asked else session.state().html(),
                more=min(session.n, len(session.draw.differing) - len(drawn)),
                problem=problem,
                typed=typed,
            )
            self.live.update_twin()

    def _offered(self, asked: DifferingCase) -> dict[str, str]:
        """Every label or option; or else the answers that were given, in an order that says nothing of their runs."""
        reader = self._session.draw.reader
        allowed = {} if getattr(reader, "all_of", False) else allowed_answers(reader, asked.case)
        return allowed or {text: text for text in sorted(as_text(one.cell) for one in asked.answers if one)}
