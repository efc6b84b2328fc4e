"""A call that failed, in the form's words, with a button where a setting was refused."""

from evalkit.form.model_advice import labels, removal
from evalkit.form.problems import Problem, Remedy
from evalkit.models.parameters import SettingRefused
from evalkit.trust.reach import model_entries
from evalkit.ui.live import explain
from evalkit.workload.file import WorkloadFile


def problem_from(error: Exception, who: str, settings: WorkloadFile | None, where: str) -> Problem:
    """`who` is the model or the grader that made it."""
    said = explain(error)
    if not (isinstance(error, SettingRefused) and error.model and error.settings and settings):
        return Problem(where, said if who in said else f"{who}: {said}")
    name = error.model
    entries = [entry for _, entry in model_entries(settings) if entry["name"] == name]
    if given := [key for key in error.settings if any(key in entry for entry in entries)]:
        return Problem(where, f"{name} refused {labels(given)}.", removal(settings, name, given), said)
    if "response_format" in error.settings and settings.allowed_answers_only:
        remedy = Remedy("Allow any reply", {"allowed_answers_only": None})
        return Problem(where, f"{name} can't be held to the allowed answers.", remedy, said)
    return Problem(
        where, f"{who}: the server refused the call. You may need to fill in {labels(error.settings)}.", None, said
    )
