"""The workload file: YAML 1.2, with unknown keys refused."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, StrictFloat, StrictInt, ValidationError, field_validator
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError

from evalkit.cases.formats.text import decode
from evalkit.errors import EvalkitError
from evalkit.files import explained
from evalkit.types import Json
from evalkit.version import FORMAT, check_format
from evalkit.wording import did_you_mean
from evalkit.workload.named_prompts import prompt_entries
from evalkit.workload.spec import DEFAULT_PROMPT, as_list

_MOST_VALUES = 1_000_000


class WorkloadFile(BaseModel):
    """The file's keys, as plain values. Nothing that they name has been loaded."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    format: int = FORMAT
    name: str | None = None
    objective: str | None = None
    cases: str | Json | list[Json] | None = None
    """A path; a mapping of `source`, `hold_out`, `sample` and the options of `load_cases`; or the rows themselves."""
    system: str | None = None
    prompt: str = DEFAULT_PROMPT
    examples: str | list[Json] = Field(default_factory=list)
    prompts: Json = Field(default_factory=dict)
    """Names, each with a template or a `PromptEntry`. These are run in place of the three keys above."""
    graders: list[str | Json] = Field(default_factory=list)
    scale: list[StrictInt] | dict[str, str | None] | None = None
    """Its two ends, or a description for each level."""
    pass_at: StrictInt | StrictFloat | None = None
    tools: str | list[Json] = Field(default_factory=list)
    criteria: list[Json] = Field(default_factory=list)
    volume: StrictInt | StrictFloat | str | None = None
    failure_cost: StrictInt | StrictFloat | str | None = None
    """Cases a month, and dollars for each failure or the column that holds them."""
    models: list[str | Json] = Field(default_factory=list)
    allowed_answers_only: bool = False
    """The models get a JSON Schema of what the graders allow."""
    attempts: int = Field(default=1, ge=1, strict=True)

    _one_or_many = field_validator("graders", "criteria", "models", mode="before")(as_list)


_WANTED = {
    "cases": "a file's name, such as tickets.csv",
    "prompt": 'text; put it in quotes if it starts with a brace, as in prompt: "{{ input }}"',
    "prompts": 'a name for each prompt, then its text, as in prompts: {short: "Which team? {{ input }}"}',
    "examples": "a file's name, or a list such as [{input: …, expected: …}]",
    "graders": "a list such as [label] or [{number: {tolerance: 0.01}}]",
    "scale": "its two ends, such as [1, 5], or what each level means, such as {1: Useless, 5: Ready to send}",
    "pass_at": "the lowest rating that passes, such as 4",
    "tools": "a list of tool definitions, or the name of the column that holds them",
    "criteria": "a list of mappings, one for each criterion",
    "volume": "the number of cases a month, such as 20000",
    "failure_cost": "dollars for each failure, such as 25, or the name of a column of them",
    "models": "a list such as [{name: local, temperature: 0}]",
    "allowed_answers_only": "true or false",
    "attempts": "a whole number, 1 or more",
}


def read_workload_file(path: Path) -> WorkloadFile:
    return validated(plain_values(parse_document(read_text(path), path), path), path)


def new_yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = sys.maxsize  # Folding a long line can change its spaces.
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def parse_document(text: str, path: Path) -> CommentedMap:
    try:
        document = new_yaml().load(text)
    except (YAMLError, TypeError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path.name}, line {mark.line + 1}" if mark else path.name
        problem = getattr(error, "problem", None) or "it is not valid YAML"
        raise EvalkitError(
            f"{where}: {problem.partition(' with value')[0]}. Indent with spaces, give each key once, and put quotes "
            'around text that holds a colon or starts with a brace, as in prompt: "{{ input }}".'
        ) from None
    if document is None:
        return CommentedMap()
    if not isinstance(document, CommentedMap):
        raise EvalkitError(f"{path.name} is not a workload file. It should hold keys such as name, cases and prompt.")
    return document


def read_text(path: Path) -> str:
    with explained("read", path):
        content = path.read_bytes()
    try:
        return decode(content, path.name)[0]
    except EvalkitError:
        raise EvalkitError(f"{path.name} can't be read as text. Save it as UTF-8.") from None


def plain_values(document: Mapping[str, Any], path: Path) -> Json:
    """JSON values in place of ruamel's. Counting them stops aliases that loop or multiply."""
    seen = 0

    def convert(value: Any, depth: int) -> Any:
        nonlocal seen
        seen += 1
        if seen > _MOST_VALUES or depth > 50:
            raise EvalkitError(f"{path.name} is too large or too deeply nested. Keep the cases in a file of their own.")
        if isinstance(value, Mapping):
            return {str(key): convert(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [convert(item, depth + 1) for item in value]
        kind = next((kind for kind in (bool, int, float) if isinstance(value, kind)), str)
        return None if value is None else kind(value)

    return dict(convert(document, 0))


def validated(values: Json, path: Path) -> WorkloadFile:
    check_format(values.get("format", FORMAT), path.name)
    for key in values.keys() - WorkloadFile.model_fields.keys():
        raise EvalkitError(f"{path.name} has an unknown key '{key}'. {did_you_mean(key, WorkloadFile.model_fields)}")
    try:
        settings = WorkloadFile(**{key: value for key, value in values.items() if value is not None})
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        raise EvalkitError(f"In {path.name}, '{key}' must be {_WANTED.get(key, 'text')}.") from None
    prompt_entries(settings.prompts)
    return settings
