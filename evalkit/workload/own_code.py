"""A workload file's models and graders, which alone may name the team's own code. Making one runs none of it."""

from pathlib import Path
from typing import TypeGuard

from evalkit.errors import EvalkitError
from evalkit.graders.base import Grader
from evalkit.graders.named_function import PYTHON, NamedFunction
from evalkit.graders.registry import as_grader
from evalkit.models.base import Responder
from evalkit.models.named_app import NamedApp
from evalkit.models.named_code import NamedCode
from evalkit.models.settings import model_from_settings
from evalkit.types import Json

APP = "app"


def is_app(entry: object) -> TypeGuard[Json]:
    return isinstance(entry, dict) and APP in entry


def is_function(entry: object) -> TypeGuard[Json]:
    return isinstance(entry, dict) and PYTHON in entry


def model_in_file(entry: str | Json, folder: Path, *, trusted: bool = False) -> Responder:
    if not is_app(entry):
        return model_from_settings(entry, folder)
    options = {key: value for key, value in entry.items() if key != APP}
    return NamedApp(NamedCode(entry[APP], folder, trusted=trusted), options)


def grader_in_file(entry: str | Json, folder: Path, *, trusted: bool = False) -> Grader:
    if entry == PYTHON or (is_function(entry) and len(entry) > 1):
        raise EvalkitError(f'A grader of your own is written as {{{PYTHON}: "module:function"}}, and has no options.')
    if is_function(entry):
        return NamedFunction(NamedCode(entry[PYTHON], folder, trusted=trusted))
    return as_grader(entry).beside(folder)
