"""Cases that lack the expected answer which a grader needs, and what the form offers for them."""

from collections.abc import Sequence

from evalkit import log_columns
from evalkit.cases.caseset import is_holdout
from evalkit.cases.findings import whereabouts
from evalkit.form.loaded_file import LoadedFile
from evalkit.form.model_fields import helper_model
from evalkit.form.problems import TASK, Problem, Remedy
from evalkit.form.prompt_edits import STAND_IN_PROMPT
from evalkit.graders.base import Grader
from evalkit.graders.builtin import BuiltIn
from evalkit.graders.expected import BadCase, NoExpected
from evalkit.types import Case, Json
from evalkit.wording import count
from evalkit.workload.file import WorkloadFile
from evalkit.workload.spec import DEFAULT_PROMPT

_NO_COLUMN = "Choose which column holds the expected answer. If none does, choose a judge or no grader under Grading."
_LOGGED = "These cases hold logged replies, and no expected answers. A judge can grade those replies by your rubric."


def unanswered(graders: Sequence[Grader], cases: Sequence[Case]) -> list[Case]:
    """A case that picks its own grader is left to the graders' own check."""
    blank = (case for case in cases if case.expected is None and "grader" not in case.roles)
    return [case for case in blank if any(_misses_answer(grader, case) for grader in graders)]


def missing_answers(draft: LoadedFile, settings: WorkloadFile, graders: Sequence[Grader]) -> Problem | None:
    first, in_use = draft.cases[0], {case.id for case in draft.cases if not is_holdout(case)}
    blank = [case for case in draft.unanswered if case.id in in_use]
    if not blank or not draft.layout.headers:
        return None
    if "expected" in first.roles:
        which = f"{count(len(blank), 'case has', 'cases have')} no expected answer ({whereabouts(draft.cases, blank)})."
        it = "it" if len(blank) == 1 else "them"
        return Problem(TASK, f"{which} Under Task, edit the cases to fill {it} in, or leave {it} out.")
    if log_columns.LAST_REPLY not in first.fields:
        return Problem(TASK, _NO_COLUMN)
    return Problem(TASK, _LOGGED, Remedy("Grade the logged replies", _for_logged_replies(draft, settings, graders)))


def _for_logged_replies(draft: LoadedFile, settings: WorkloadFile, graders: Sequence[Grader]) -> Json:
    """What a new file starts with gives way. The models and prompts that she chose stay."""
    pairs = list(zip(settings.graders, graders, strict=True))
    usable = [(entry, grader) for entry, grader in pairs if not _misses_answer(grader, draft.cases[0])]
    judge = (
        [] if any(grader.models() for _, grader in usable) else [{"judge": {"model": helper_model(draft.path.parent)}}]
    )
    recorded = {"recorded": log_columns.LAST_REPLY}
    own = [entry for entry in settings.models if not _is_built_in(entry) and not _is_logged(entry)]
    logged = [entry for entry in settings.models if _is_logged(entry)] or [recorded]
    changes: Json = {"graders": [*(entry for entry, _ in usable), *judge], "models": [*logged, *own]}
    return changes | ({"prompt": DEFAULT_PROMPT} if settings.prompt == STAND_IN_PROMPT else {})


def _is_built_in(entry: str | Json) -> bool:
    return (entry if isinstance(entry, str) else entry.get("name")) == "local"


def _is_logged(entry: str | Json) -> bool:
    return isinstance(entry, dict) and entry.get("recorded") == log_columns.LAST_REPLY


def _misses_answer(grader: Grader, case: Case) -> bool:
    try:
        if isinstance(grader, BuiltIn):
            grader.wanted(case)
    except BadCase as fault:
        return isinstance(fault, NoExpected)
    return False
