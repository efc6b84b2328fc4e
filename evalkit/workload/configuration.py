"""A workload file, loaded with all that it names."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from evalkit.cases.caseset import CaseSet
from evalkit.cases.sampling import hold_out, sample
from evalkit.cases.sources import read_cases, read_examples
from evalkit.errors import EvalkitError
from evalkit.folders import TrackedFolder
from evalkit.models.base import Responder
from evalkit.types import Json
from evalkit.wording import did_you_mean
from evalkit.workload.allowed_answers import held_to_answers
from evalkit.workload.file import WorkloadFile, read_workload_file
from evalkit.workload.named_prompts import shown_prompts
from evalkit.workload.own_code import grader_in_file, model_in_file
from evalkit.workload.spec import Prompt, WorkloadSpec
from evalkit.workload.stakes import check_stakes, checked_stakes

# What a file can ask for, in this order, each with the parameter that a bare number stands for.
_STEPS: dict[str, tuple[Callable[..., CaseSet], str]] = {"hold_out": (hold_out, "size"), "sample": (sample, "n")}


@dataclass(frozen=True)
class Configuration:
    """What a workload file asks for."""

    workload: WorkloadSpec
    models: list[Responder]
    attempts: int


def load_configuration(path: Path, *, trusted: bool = False) -> Configuration:
    """Loading imports none of the code that the file names. Unless it is `trusted`, that can't be run later either."""
    settings = read_workload_file(path)
    workload = workload_from_file(settings, path, trusted=trusted)
    return Configuration(workload, models_from_file(settings, path, workload, trusted=trusted), settings.attempts)


def models_from_file(
    settings: WorkloadFile, path: Path, workload: WorkloadSpec | None = None, *, trusted: bool = False
) -> list[Responder]:
    """`workload` is the file's own, where it has been loaded already."""
    entries = settings.models
    if settings.allowed_answers_only:
        entries = held_to_answers(entries, workload or workload_from_file(settings, path))
    return [model_in_file(entry, path.absolute().parent, trusted=trusted) for entry in entries]


def workload_from_file(
    settings: WorkloadFile, path: Path, cases: CaseSet | None = None, *, trusted: bool = False
) -> WorkloadSpec:
    """`cases` are the file's own, where they have been loaded already."""
    folder = path.absolute().parent
    examples = settings.examples
    cases = cases_from_file(settings, path) if cases is None else cases
    shown = read_examples(folder / examples if isinstance(examples, str) else examples)
    shared = Prompt(None, settings.prompt, settings.system or None, shown)
    workload = WorkloadSpec(
        settings.name or path.stem,
        cases=cases,
        graders=[grader_in_file(entry, folder, trusted=trusted) for entry in settings.graders],
        **settings.model_dump(include={"objective", "tools", "criteria", "scale", "pass_at"}),
    ).with_prompts(shown_prompts(settings.prompts, shared, folder) or [shared])
    workload.stakes = checked_stakes(settings.volume, settings.failure_cost)
    check_stakes(workload.stakes, cases.whole)
    workload.home = TrackedFolder(folder, known_by=path.name)
    return workload


def cases_from_file(settings: WorkloadFile, path: Path) -> CaseSet:
    if not settings.cases:
        raise EvalkitError(f"{path.name} has no cases. Choose them in the form, or add the line 'cases: FILE'.")
    if isinstance(settings.cases, list):
        return read_cases(settings.cases)
    options: Json = {"source": settings.cases} if isinstance(settings.cases, str) else dict(settings.cases)
    steps = {step: options.pop(step, None) for step in _STEPS}
    for key in ("source", "files_under"):
        if isinstance(options.get(key), str) and "://" not in options[key]:
            options[key] = path.absolute().parent / Path(options[key]).expanduser()
    cases = _call_with(read_cases, options, f"In {path.name}, 'cases'")
    if all(given is None for given in steps.values()):
        return cases
    return _drawn(steps, path, cases)


def _drawn(steps: Json, path: Path, cases: CaseSet) -> CaseSet:
    cases = CaseSet(cases, replace(cases.origin, redraw=partial(_drawn, steps, path)))
    for step, given in steps.items():
        if given is not None:
            choose, amount = _STEPS[step]
            arguments = dict(given) if isinstance(given, Mapping) else {amount: given}
            cases = _call_with(partial(choose, cases), arguments, f"In {path.name}, '{step}'")
    return cases


def _call_with(function: Callable[..., CaseSet], options: Mapping[str, object], where: str) -> CaseSet:
    parameters = inspect.signature(function).parameters
    for key in options.keys() - parameters.keys():
        raise EvalkitError(f"{where} has an unknown key '{key}'. {did_you_mean(key, parameters)}")
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in options:
            raise EvalkitError(f"{where} needs the key '{name}'.")
    return function(**options)
