"""A whole web page in one file: it makes no request, runs no script and prints well."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from evalkit.runs.stored import StoredRun
from evalkit.ui.render import ROOT_CLASSES, render, stylesheet
from evalkit.ui.stacking import stackable


@dataclass(frozen=True)
class Appendix:
    """Another view to put at the end of an exported page. It is drawn from the runs as they are exported."""

    fragment: Callable[[Sequence[StoredRun]], str]
    styles: Sequence[str]


def page(title: str, fragment: str, styles: Sequence[str] = ()) -> str:
    """`fragment` comes from `render`, and `styles` names further stylesheets."""
    css = Markup(stylesheet(*styles, "ui/page.css"))
    return render("ui/page.html", title=title, css=css, classes=ROOT_CLASSES, body=Markup(stackable(fragment)))
