"""Prompts under names of their own, as a workload file or `run_all` gives them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from evalkit.cases.sources import read_examples
from evalkit.errors import EvalkitError
from evalkit.types import Json
from evalkit.wording import did_you_mean
from evalkit.workload.spec import Prompt

_EXAMPLE = '{"short": "Which team? {{ input }}"}'
_WANTED = {"hidden": "true or false"}


class PromptEntry(BaseModel):
    """One value under `prompts`. A part that is None is the workload's own; an empty one is left out."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    system: str | None = None
    prompt: str | None = None
    examples: object = None
    hidden: bool = False
    """It is kept, and not run."""


def prompt_entries(given: object) -> dict[str, PromptEntry]:
    """Every entry by its name, hidden ones too. Nothing that they name is loaded."""
    if not isinstance(given, Mapping):
        raise EvalkitError(f"prompts must give each prompt a name, as in {_EXAMPLE}.")
    entries: dict[str, PromptEntry] = {}
    for key, value in given.items():
        name = " ".join(str(key).split())
        if not name:
            raise EvalkitError("A prompt has an empty name. Give it a word or two.")
        if name in entries:
            raise EvalkitError(f"Two prompts are called '{name}'. Give each its own name.")
        entries[name] = _entry(name, value)
    return entries


def shown_prompts(given: object, shared: Prompt, folder: Path | None = None) -> list[Prompt]:
    """Those to run. `shared` has the parts that an entry leaves out, and a file of examples lies in `folder`."""
    entries = prompt_entries(given)
    if entries and all(entry.hidden for entry in entries.values()):
        raise EvalkitError("Every prompt is hidden, so there is nothing to run. Show at least one.")
    return [_completed(name, entry, shared, folder) for name, entry in entries.items() if not entry.hidden]


def as_given(prompts: Sequence[Prompt]) -> dict[str, str | Json]:
    """The inverse of `shown_prompts`. A part that they all share is left to the workload."""
    own_system = len({prompt.system for prompt in prompts}) > 1
    own_examples = any(list(prompt.examples) != list(prompts[0].examples) for prompt in prompts)

    def given(prompt: Prompt) -> str | Json:
        parts: Json = {"system": prompt.system or ""} if own_system else {}
        parts |= {"examples": list(prompt.examples)} if own_examples else {}
        return {"prompt": prompt.prompt, **parts} if parts else prompt.prompt

    return {prompt.name: given(prompt) for prompt in prompts if prompt.name}


def _entry(name: str, value: object) -> PromptEntry:
    if isinstance(value, str):
        return PromptEntry(prompt=value)
    if not isinstance(value, Mapping):
        raise EvalkitError(f"The prompt '{name}' must be text, or have the keys system, prompt and examples.")
    for key in value.keys() - PromptEntry.model_fields.keys():
        if value[key] is None and len(value) == 1:  # How YAML reads a bare {{ input }}.
            raise EvalkitError(f"The prompt '{name}' must be text. Put it in quotes if it starts with a brace.")
        hint = did_you_mean(str(key), PromptEntry.model_fields)
        raise EvalkitError(f"The prompt '{name}' has an unknown key '{key}'. {hint}")
    try:
        return PromptEntry(**{key: part for key, part in value.items() if part is not None})
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        raise EvalkitError(f"In the prompt '{name}', '{key}' must be {_WANTED.get(key, 'text')}.") from None


def _completed(name: str, entry: PromptEntry, shared: Prompt, folder: Path | None) -> Prompt:
    source = folder / entry.examples if folder and isinstance(entry.examples, str) else entry.examples
    try:
        examples = shared.examples if source is None else list(read_examples(source))
    except EvalkitError as error:
        raise EvalkitError(f"In the examples of the prompt '{name}': {error}") from None
    system = shared.system if entry.system is None else entry.system or None
    return Prompt(name, shared.prompt if entry.prompt is None else entry.prompt, system, examples)
