"""Loading as much of a workload file as can be loaded, quickly enough to do so at each keystroke."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from evalkit.analysis.forecast import forecast
from evalkit.cases.caseset import CaseSet, ReadOptions, is_holdout
from evalkit.cases.columns import ColumnsUnclear
from evalkit.cases.formats.reading import read_file
from evalkit.errors import EvalkitError
from evalkit.form.loaded_file import CRITERIA, FILE, GRADING, MODELS, PROMPT, TASK, LoadedFile
from evalkit.graders.base import Grader
from evalkit.graders.builtin import BuiltIn
from evalkit.graders.code import Code
from evalkit.graders.expected import BadCase, NoExpected
from evalkit.graders.grading import graders_and_problems
from evalkit.graders.registry import as_grader
from evalkit.hashing import digest
from evalkit.models.base import Responder
from evalkit.models.model import Model
from evalkit.models.settings import model_from_settings
from evalkit.types import Case, Json, as_text
from evalkit.wording import listing
from evalkit.workload.configuration import cases_from_file, workload_from_file
from evalkit.workload.criteria import check_criteria, criterion_from_settings
from evalkit.workload.file import WorkloadFile, read_workload_file
from evalkit.workload.spec import prompt_warnings

NO_MODEL = "There is no model to run. Add one in the form, or a line such as 'models: [local]' to the file."

_NO_CASES = "There are no cases yet. Choose a file, upload one, or paste cells from a spreadsheet."
_NO_INPUT = "Choose which column holds what the model is asked, and which holds the right answer."
_NO_ANSWERS = "Choose which column holds the right answer. If none does, choose a judge or no grader under Grading."
_NO_NAME = "A model needs a name. Type or choose one under Model."
_NOTHING_LOADED: tuple[CaseSet, list[str], str | None] = CaseSet(), [], _NO_CASES


class FileLoader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._loaded_for: object = None
        self._loaded = _NOTHING_LOADED

    def __call__(self, *, afresh: bool = False) -> LoadedFile:
        """`afresh` reads the cases even if nothing seems to have changed, as after the hub could not be reached."""
        if afresh:
            self._loaded_for = None
        draft = LoadedFile(self._path)
        with _noted(draft, FILE):
            draft.settings = read_workload_file(self._path)
        if settings := draft.settings:
            cases, draft.headers, problem = self._cases(settings)
            draft.cases = cases
            draft.problems += [(TASK, problem)] if problem else []
            _add_workload(draft, settings, cases)
            _add_models(draft, settings)
        return draft

    def _cases(self, settings: WorkloadFile) -> tuple[CaseSet, list[str], str | None]:
        """The cases, their file's headers and any problem. They are read again only when something has changed."""
        options = settings.cases if isinstance(settings.cases, dict) else {"source": settings.cases}
        source = options.get("source")
        file = self._path.parent / source if isinstance(source, str) and "://" not in source else None
        state = digest(settings.cases), _state_of(file)
        if state != self._loaded_for:
            self._loaded = self._load(settings, _headers(file, options)) if source else _NOTHING_LOADED
            self._loaded_for = state
        return self._loaded

    def _load(self, settings: WorkloadFile, headers: list[str]) -> tuple[CaseSet, list[str], str | None]:
        try:
            return cases_from_file(settings, self._path), headers, None
        except EvalkitError as error:
            # Advice on what to write in Python is no help beside a list of the columns.
            return CaseSet(), headers, _NO_INPUT if headers and isinstance(error, ColumnsUnclear) else str(error)


@contextmanager
def _noted(draft: LoadedFile, where: str) -> Iterator[None]:
    try:
        yield
    except EvalkitError as error:
        draft.problems.append((where, str(error)))


def _state_of(file: Path | None) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        if file:
            status = file.stat()
            return status.st_mtime_ns, status.st_size
    return None


def _headers(file: Path | None, options: Json) -> list[str]:
    with suppress(EvalkitError, ValueError):
        if file:
            reader = ReadOptions(sheet=options.get("sheet"), encoding=options.get("encoding")).reader
            return list(reader.read(read_file(file), file.name).headers)
    return []


@lru_cache(maxsize=1)
def _grader_problems(settings: str, cases: CaseSet) -> list[str]:
    """Code's own check runs every reference solution, so that is left to the run."""
    graders = [grader for grader in map(as_grader, json.loads(settings)) if not isinstance(grader, Code)]
    return graders_and_problems(graders, [case for case in cases if not is_holdout(case)], cases.whole)[1]


def _add_workload(draft: LoadedFile, settings: WorkloadFile, cases: CaseSet) -> None:
    """Each part is checked apart, so that a fault in one leaves the preview of the others."""
    if not cases:
        return
    with _noted(draft, PROMPT):
        bare = settings.model_copy(update={"graders": [], "criteria": []})
        draft.workload = workload_from_file(bare, draft.path, cases)
        draft.warnings = prompt_warnings(draft.workload)
    with _noted(draft, GRADING):
        graders = [as_grader(grader).beside(draft.path.parent) for grader in settings.graders]
        if draft.workload:
            draft.workload.graders = graders
        problems = _grader_problems(json.dumps(settings.graders), cases)
        if draft.headers and "expected" not in cases[0].roles and any(_misses_answer(g, cases[0]) for g in graders):
            draft.problems.append((TASK, _NO_ANSWERS))
        else:
            draft.problems += [(GRADING, problem) for problem in problems]
        draft.warnings += [] if problems else _unnamed_labels(draft)
    with _noted(draft, CRITERIA):
        criteria = [criterion_from_settings(criterion) for criterion in settings.criteria]
        check_criteria(criteria, cases)
        if draft.workload:
            draft.workload.criteria = criteria


def _misses_answer(grader: Grader, case: Case) -> bool:
    try:
        if isinstance(grader, BuiltIn):
            grader.wanted(case)
    except BadCase as fault:
        return isinstance(fault, NoExpected)
    return False


def _unnamed_labels(draft: LoadedFile) -> list[str]:
    """As when the prompt was written for other cases: every call would be paid for, and fail."""
    messages = draft.messages(next(iter(draft.shown_cases), None))
    sent = " ".join(message["text"] for message in messages).casefold()
    shown = {as_text(case.expected).casefold() for case in draft.shown_cases}  # Held-out answers stay unseen.
    labels = [label for label in draft.labels if label.casefold() in shown]
    unnamed = [label for label in labels if label.casefold() not in sent]
    if not sent or 2 * len(unnamed) <= len(labels):
        return []
    return [
        f"The prompt does not mention the answers {listing(unnamed, quote=True)}, so the model must guess them. "
        "Under Prompt, check the question and press “how to answer”."
    ]


def _model(settings: str | Json, folder: Path) -> Responder:
    """Faults that the form has a field for are told in its words."""
    name = settings.get("name") if isinstance(settings, dict) else settings
    if isinstance(name, str) and name.endswith("/"):
        raise EvalkitError(_NO_NAME)
    model = model_from_settings(settings, folder)
    if isinstance(model, Model) and model.endpoint().lacks_address:
        raise EvalkitError(f"{model.name} needs the address of its server. Fill in Server address.")
    return model


def _add_models(draft: LoadedFile, settings: WorkloadFile) -> None:
    for model in settings.models:
        with _noted(draft, MODELS):
            draft.models.append(_model(model, draft.path.parent))
    if not settings.models:
        draft.problems.append((MODELS, NO_MODEL))
    if draft.workload and not any(where in (TASK, GRADING) for where, _ in draft.problems):
        with _noted(draft, PROMPT):
            draft.forecast = forecast(draft.workload, draft.models, settings.attempts)
