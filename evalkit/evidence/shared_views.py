"""What stands in a shared notebook for its author's own verification, which a recipient has no reason to believe."""

from typing import TypedDict

from evalkit.ui.registry import SharedView, ViewSource
from evalkit.ui.render import MimeBundle, ViewData, render, static_bundle


class VerifiedFile(TypedDict):
    file: str


def verification_data(file: str) -> ViewData:
    return {"view": "verification", "runs": [], "options": VerifiedFile(file=file)}


def _verification(source: ViewSource[VerifiedFile]) -> MimeBundle:
    file = source.options["file"]
    said = f"The author checked {file} here. That result is left out: for your own, run evalkit verify on the file."
    return static_bundle(render("evidence/note.html", said=said), said, verification_data(file))


VIEWS = [SharedView("verification", _verification)]
