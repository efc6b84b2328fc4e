"""A whole web page in one file: it makes no request, runs no script and prints well."""

from collections.abc import Sequence

from markupsafe import Markup

from evalkit.ui.render import ROOT_CLASSES, render, stylesheet


def page(title: str, fragment: str, styles: Sequence[str] = ()) -> str:
    """`fragment` comes from `render`, and `styles` names further stylesheets in `static/`."""
    css = Markup(stylesheet(*styles, "ui/page.css"))
    return render("ui/page.html", title=title, css=css, classes=ROOT_CLASSES, body=Markup(fragment))
