"""A workload file, loaded with all that it names."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalkit.api.cases import Cases, load_cases
from evalkit.api.workload import Workload
from evalkit.errors import EvalkitError
from evalkit.models.base import Responder
from evalkit.models.keys import use_env_file
from evalkit.models.settings import model_from_settings
from evalkit.types import Json
from evalkit.wording import did_you_mean
from evalkit.workload.file import WorkloadFile, read_workload_file


@dataclass(frozen=True)
class Configuration:
    """What a workload file asks for."""

    workload: Workload
    models: list[Responder]
    attempts: int


def load_configuration(path: Path) -> Configuration:
    settings = read_workload_file(path)
    workload = workload_from_file(settings, path)
    return Configuration(workload, [model_from_settings(model) for model in settings.models], settings.attempts)


def workload_from_file(settings: WorkloadFile, path: Path) -> Workload:
    folder = path.absolute().parent
    use_env_file(folder)
    examples = settings.examples
    workload = Workload(
        settings.name or path.stem,
        cases=cases_from_file(settings, path),
        examples=folder / examples if isinstance(examples, str) else examples,
        **settings.model_dump(include={"prompt", "graders", "objective", "system", "tools", "criteria"}),
    )
    workload._folder = folder
    return workload


def cases_from_file(settings: WorkloadFile, path: Path) -> Cases:
    if not settings.cases:
        raise EvalkitError(f"{path.name} does not say where the cases are. Add a line such as 'cases: tickets.csv'.")
    if isinstance(settings.cases, list):
        return load_cases(settings.cases)
    options = {"source": settings.cases} if isinstance(settings.cases, str) else dict(settings.cases)
    sample = options.pop("sample", None)
    for key in ("source", "files_under"):
        if isinstance(options.get(key), str) and "://" not in options[key]:
            options[key] = path.absolute().parent / Path(options[key]).expanduser()
    cases: Cases = _call_with(load_cases, options, f"In {path.name}, 'cases'")
    if sample is None:
        return cases
    sampling = sample if isinstance(sample, Mapping) else {"n": sample}
    sampled: Cases = _call_with(cases.sample, dict(sampling), f"In {path.name}, 'sample'")
    return sampled


def _call_with(function: Callable[..., Any], options: Json, where: str) -> Any:
    parameters = inspect.signature(function).parameters
    for key in options.keys() - parameters.keys():
        raise EvalkitError(f"{where} has an unknown key '{key}'. {did_you_mean(key, parameters)}")
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in options:
            raise EvalkitError(f"{where} needs the key '{name}'.")
    return function(**options)
