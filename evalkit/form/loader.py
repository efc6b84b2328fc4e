"""Loading as much of a workload file as can be loaded, quickly enough to do so at each keystroke."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from evalkit.analysis.forecast import ForecastLine, forecast
from evalkit.cases.caseset import CaseSet, is_holdout
from evalkit.cases.checks import all_findings
from evalkit.cases.columns import ColumnsUnclear
from evalkit.cases.findings import whereabouts
from evalkit.cases.formats.table import SheetUnclear
from evalkit.cases.formats.ways_round import Avoidable
from evalkit.cases.privacy import masked
from evalkit.errors import EvalkitError
from evalkit.form import model_advice, prompt_edits
from evalkit.form.answers import missing_answers, unanswered
from evalkit.form.case_file import Layout, case_options, file_of, layout_of, remedy_for
from evalkit.form.criteria_fields import fault_in
from evalkit.form.grader_words import NEED_OPTIONS, kind_and_options, words
from evalkit.form.loaded_file import MOST_CHECKED, LoadedFile, readable_scale
from evalkit.form.problems import CRITERIA, FILE, GRADING, MODELS, PROMPT, TASK, Problem
from evalkit.graders.code import Code
from evalkit.graders.grading import graders_and_problems
from evalkit.graders.registry import BUILT_IN
from evalkit.hashing import digest
from evalkit.scale import scale_from
from evalkit.trust.consent import Consent
from evalkit.trust.reach import model_entries, own_functions, reach_of
from evalkit.types import as_text
from evalkit.wording import listing
from evalkit.workload.allowed_answers import can_be_held, held_to_answers
from evalkit.workload.configuration import cases_from_file, workload_from_file
from evalkit.workload.criteria import check_criteria, check_rating_criteria, criterion_from_settings
from evalkit.workload.file import WorkloadFile, read_workload_file
from evalkit.workload.own_code import grader_in_file, is_app
from evalkit.workload.prompts import logged_system
from evalkit.workload.spec import prompt_warnings
from evalkit.workload.stakes import check_stakes, checked_stakes

NO_MODEL = "There is no model to run. Add one in the form, or a line such as 'models: [local]' to the file."

_NO_CASES = Problem(TASK, "There are no cases yet. Choose a file, upload one, or paste cells from a spreadsheet.")
_NO_INPUT = Problem(TASK, "Choose which column holds what the model is asked, and which holds the expected answer.")
_NO_SHEET = Problem(TASK, "Choose which sheet holds the cases.")
_REPLACES = "This system prompt replaces the one that each conversation opens with, which is then not sent."
_WEAK_JUDGE = "The built-in model is too weak to grade or read replies. Under Grading, choose a stronger one."


@dataclass(frozen=True)
class _Cases:
    cases: CaseSet = field(default_factory=CaseSet)
    layout: Layout = field(default_factory=Layout)
    problem: Problem | None = None
    warnings: Sequence[Problem] = ()


class FileLoader:
    def __init__(self) -> None:
        self._loaded_for: object = None
        self._loaded = self._unread = _Cases()

    def load(self, path: Path, consent: Consent, *, asks: bool, afresh: bool = False) -> LoadedFile:
        """Where it `asks`, or the file names its own code, nothing outside its folder is read before that is approved.

        `afresh` reads the cases even if nothing seems to have changed, as after the hub could not be reached.
        """
        if afresh:
            self._loaded_for = None
        draft = LoadedFile(path, cases=self._unread.cases)
        with _noted(draft, FILE):
            draft.settings = read_workload_file(path)
        if settings := draft.settings:
            draft.reach = reach_of(settings, path)
            if asks or own_functions(draft.reach):
                draft.unapproved = consent.missing(path, draft.reach)
            if not any(read["concern"] in draft.unapproved for read in draft.reach["reads"]):
                loaded = self._cases(settings, path)
                draft.cases, draft.layout = loaded.cases, loaded.layout
                draft.problems += [loaded.problem] if loaded.problem else []
                draft.warnings += loaded.warnings
                _add_prompts(draft, settings)
                _add_scale(draft, settings)
                _add_graders(draft, settings)
                _add_criteria(draft, settings)
                _add_models(draft, settings)
        return draft

    def _cases(self, settings: WorkloadFile, path: Path) -> _Cases:
        """They are read again only when something has changed."""
        file = file_of(case_options(settings), path.parent)
        state = digest(settings.cases), file, _state_of(file)
        if state != self._loaded_for:
            self._loaded, self._loaded_for = _read_cases(settings, path), state
        return self._loaded


def _read_cases(settings: WorkloadFile, path: Path) -> _Cases:
    """Advice on what to write in Python is no help beside a list of the sheets or the columns."""
    options = case_options(settings)
    if not options.get("source"):
        return _Cases(problem=_NO_CASES)
    layout = layout_of(options, path.parent)
    try:
        cases = cases_from_file(settings, path)
    except Avoidable as fault:
        return _Cases(layout=layout, problem=Problem(TASK, fault.problem, remedy_for(fault, options)))
    except SheetUnclear:
        return _Cases(layout=layout, problem=_NO_SHEET)
    except EvalkitError as error:
        is_unclear = layout.headers and isinstance(error, ColumnsUnclear)
        return _Cases(layout=layout, problem=_NO_INPUT if is_unclear else Problem(TASK, str(error)))
    return _Cases(cases, layout, warnings=list(_faults_in(cases)))


def _faults_in(cases: CaseSet) -> Iterator[Problem]:
    for finding in all_findings(cases) if len(cases) <= MOST_CHECKED else ():
        if finding.level != "note":
            where = whereabouts(cases, finding.cases) if cases.origin.path else ""
            yield Problem(TASK, masked(finding.title) + (f" ({where})." if where else "."), detail=finding.advice)


@contextmanager
def _noted(draft: LoadedFile, where: str) -> Iterator[None]:
    try:
        yield
    except EvalkitError as error:
        draft.problems.append(Problem(where, str(error)))


def _state_of(file: Path | None) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        if file:
            status = file.stat()
            return status.st_mtime_ns, status.st_size
    return None


def _add_prompts(draft: LoadedFile, settings: WorkloadFile) -> None:
    """Each part is checked apart, so that a fault in one leaves the preview of the others."""
    unset = dict.fromkeys(("scale", "pass_at", "volume", "failure_cost"))
    bare = settings.model_copy(update={"graders": [], "criteria": [], **unset})
    for name in prompt_edits.prompt_names(settings) if draft.cases else ():
        try:
            draft.variants[name] = workload_from_file(prompt_edits.alone(bare, name), draft.path, draft.cases)
        except EvalkitError as error:
            said = draft.warnings if prompt_edits.is_hidden(settings, name) else draft.problems
            said.append(Problem(PROMPT, str(error)))
    for name, variant in draft.to_run.items():
        draft.warnings += [_about_prompt(name, warning) for warning in prompt_warnings(variant)]
        if variant.system and any(map(logged_system, draft.shown_cases)):
            draft.warnings.append(_about_prompt(name, _REPLACES))


def _about_prompt(name: str | None, text: str) -> Problem:
    return Problem(PROMPT, f"{name}: {text}" if name else text)


def _add_scale(draft: LoadedFile, settings: WorkloadFile) -> None:
    with _noted(draft, GRADING):
        scale_from(settings.scale, settings.pass_at)
        for variant in draft.variants.values():
            variant.scale, variant.pass_at = settings.scale, settings.pass_at


def _add_graders(draft: LoadedFile, settings: WorkloadFile) -> None:
    unfinished = list(_unfinished_graders(settings, draft.path.parent))
    draft.problems += unfinished
    if unfinished or not draft.cases:
        return
    with _noted(draft, GRADING):
        graders = [grader_in_file(each, draft.path.parent, trusted=not draft.unapproved) for each in settings.graders]
        for variant in draft.variants.values():
            variant.graders = graders
        problems = _grader_problems(json.dumps(settings.graders), draft.path.parent, draft.cases)
        draft.unanswered = unanswered(graders, draft.cases.whole)
        if missing := missing_answers(draft, settings, graders):
            draft.problems.append(missing)
        else:
            draft.problems += [Problem(GRADING, problem) for problem in problems]
        draft.warnings += [] if problems else _unnamed_labels(draft)


def _unfinished_graders(settings: WorkloadFile, folder: Path) -> Iterator[Problem]:
    for kind, options in map(kind_and_options, settings.graders):
        required = BUILT_IN[kind].required_options if kind in BUILT_IN else ()
        if blank := [option for option in required if not options.get(option)]:
            yield Problem(GRADING, f"The {words(kind).lower()} grader needs its {listing(blank)}.")
        elif kind in NEED_OPTIONS and not options:
            yield Problem(GRADING, f"The {words(kind).lower()} grader needs one of its options filled in.")
    for role, entry in model_entries(settings):
        if role != "model" and isinstance(made := model_advice.built(entry, settings, folder, GRADING), Problem):
            yield made


@lru_cache(maxsize=1)
def _grader_problems(settings: str, folder: Path, cases: CaseSet) -> list[str]:
    """Code's own check runs every reference solution, so that is left to the run."""
    made = (grader_in_file(entry, folder) for entry in json.loads(settings))
    graders = [grader for grader in made if not isinstance(grader, Code)]
    return graders_and_problems(graders, [case for case in cases if not is_holdout(case)], cases.whole)[1]


def _unnamed_labels(draft: LoadedFile) -> Iterator[Problem]:
    """As when the prompt was written for other cases: every call would be paid for, and fail."""
    if draft.settings and draft.settings.models and all(map(is_app, draft.settings.models)):
        return  # An app gets the case, and never the prompt.
    shown = {as_text(case.expected).casefold() for case in draft.shown_cases}  # Held-out answers stay unseen.
    labels = [label for label in draft.labels if label.casefold() in shown]
    for name in draft.to_run:
        messages = draft.messages(next(iter(draft.shown_cases), None), name)
        sent = " ".join(message["text"] for message in messages).casefold()
        unnamed = [label for label in labels if label.casefold() not in sent]
        if sent and 2 * len(unnamed) > len(labels):
            yield _about_prompt(
                name,
                f"The prompt does not mention the answers {listing(unnamed, quote=True)}, so the model must guess "
                "them. Under Prompt, check the question and press “how to answer”.",
            )


def _add_criteria(draft: LoadedFile, settings: WorkloadFile) -> None:
    faults = list(filter(None, map(fault_in, settings.criteria)))
    draft.problems += [Problem(CRITERIA, fault) for fault in faults]
    if draft.cases and not faults:
        with _noted(draft, CRITERIA):
            criteria = [criterion_from_settings(criterion) for criterion in settings.criteria]
            check_criteria(criteria, draft.cases.whole)
            check_rating_criteria(criteria, readable_scale(settings))
            for variant in draft.variants.values():
                variant.criteria = criteria
    with _noted(draft, CRITERIA):
        stakes = checked_stakes(settings.volume, settings.failure_cost)
        for variant in draft.variants.values():
            check_stakes(stakes, draft.cases.whole)
            variant.stakes = stakes


def _add_models(draft: LoadedFile, settings: WorkloadFile) -> None:
    folder, workload = draft.path.parent, draft.workload
    can_grade = workload is not None and not any(problem.where in (TASK, GRADING) for problem in draft.problems)
    entries = settings.models
    if workload and can_grade and settings.allowed_answers_only:
        with _noted(draft, GRADING):
            entries = held_to_answers(entries, workload)
            free = [
                entry["name"] for role, entry in model_entries(settings) if role == "model" and not can_be_held(entry)
            ]
            text = f"{listing(free)} can't be held to the allowed answers, and will be asked in the usual way."
            draft.warnings += [Problem(GRADING, text)] if free else []
    for entry in entries:
        made = model_advice.built(entry, settings, folder, MODELS, trusted=not draft.unapproved)
        if isinstance(made, Problem):
            draft.problems.append(made)
        else:
            draft.models.append(made)
    if not settings.models:
        draft.problems.append(Problem(MODELS, NO_MODEL))
    for role, entry in model_entries(settings):
        if entry["name"].partition("/")[0] != "local":
            draft.warnings += model_advice.doubts_about(entry, settings, MODELS if role == "model" else GRADING)
        elif role != "model":
            draft.warnings.append(Problem(GRADING, _WEAK_JUDGE))
    judges = [judge for grader in (workload.graders if workload else ()) for judge in grader.models()]
    draft.missing_keys = [] if draft.unapproved else model_advice.missing_keys([*draft.models, *judges], folder)
    if can_grade:
        with _noted(draft, PROMPT):
            each = [forecast(variant, draft.models, settings.attempts) for variant in draft.to_run.values()]
            draft.forecast = [_summed(lines) for lines in zip(*each, strict=True)]


def _summed(lines: tuple[ForecastLine, ...]) -> ForecastLine:
    """One model's, over the prompts."""
    total = lines[0].copy()
    for key in ("calls", "input_tokens", "most_output_tokens", "least_usd", "most_usd"):
        if total[key] is not None:
            total[key] = sum(line[key] or 0 for line in lines)
    return total
