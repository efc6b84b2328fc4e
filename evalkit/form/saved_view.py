"""What a saved notebook keeps of the form."""

from typing import TypedDict

from evalkit.analysis.forecast import ForecastLine
from evalkit.form.loaded_file import LoadedFile, facts_of, form_part
from evalkit.preview.workload import ReadableMessage
from evalkit.ui.render import MimeBundle, static_bundle

STYLES = ["ui/fields.css", "form/form.css"]


class SavedProblem(TypedDict):
    where: str
    text: str
    detail: str


class SavedForm(TypedDict):
    name: str
    file: str
    objective: str | None
    facts: list[tuple[str, list[str]]]
    unapproved: bool
    problems: list[SavedProblem]
    warnings: list[str]
    case_id: str | None
    sent: list[tuple[str | None, list[ReadableMessage]]]
    """For that case, by prompt."""
    forecast: list[ForecastLine]


def saved_form(draft: LoadedFile) -> SavedForm:
    case = next(iter(draft.shown_cases), None)
    return {
        "name": draft.name,
        "file": draft.path.name,
        "objective": draft.settings.objective if draft.settings else None,
        "facts": facts_of(draft),
        "unapproved": bool(draft.unapproved),
        "problems": [{"where": each.where, "text": each.text, "detail": each.detail} for each in draft.problems],
        "warnings": [each.text for each in draft.warnings],
        "case_id": case.id if case else None,
        "sent": [(name, draft.messages(case, name)) for name in draft.to_run],
        "forecast": draft.forecast,
    }


def saved_html(form: SavedForm) -> str:
    return form_part("static", form=form)


def saved_text(form: SavedForm) -> str:
    lines = [
        f"{form['name']}, from {form['file']}",
        *(f"{label}: {'; '.join(values)}" for label, values in form["facts"]),
        *(f"To fix: {problem['text']}" for problem in form["problems"]),
    ]
    return "\n".join(lines)


def saved_output(form: SavedForm) -> MimeBundle:
    return static_bundle(saved_html(form), saved_text(form), {"view": "form", "runs": [], "options": form}, STYLES)
