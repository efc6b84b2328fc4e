"""The form's saved view, drawn again from what it saved."""

from evalkit.form.saved_view import SavedForm, saved_output
from evalkit.ui.registry import SharedView, ViewSource
from evalkit.ui.render import MimeBundle


def _form(source: ViewSource[SavedForm]) -> MimeBundle:
    return saved_output(source.options)


VIEWS = [SharedView("form", _form)]
