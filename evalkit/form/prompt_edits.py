"""Edits to a file's prompts, each as the keys to change. A name of None is the file's one unnamed prompt."""

from itertools import count

from evalkit.errors import EvalkitError
from evalkit.types import Json
from evalkit.workload.file import WorkloadFile
from evalkit.workload.named_prompts import prompt_entries

STAND_IN_PROMPT = "Is this review positive or negative? Reply with one word.\n\n{{ input }}"
"""What a starter notebook's file begins with."""

_PARTS = ("system", "prompt", "examples")
_FIRST_NAME = "Prompt 1"


def prompt_names(settings: WorkloadFile) -> list[str | None]:
    return [*prompt_entries(settings.prompts)] or [None]


def is_hidden(settings: WorkloadFile, name: str | None) -> bool:
    return name is not None and prompt_entries(settings.prompts)[name].hidden


def parts_of(settings: WorkloadFile, name: str | None) -> Json:
    """With what it takes from the file's own keys."""
    own = _entries(settings)[name] if name is not None else {}
    return {part: getattr(settings, part) if own.get(part) is None else own[part] for part in _PARTS}


def alone(settings: WorkloadFile, name: str | None) -> WorkloadFile:
    """The file with only this prompt, shown."""
    return settings if name is None else settings.model_copy(update={"prompts": {name: parts_of(settings, name)}})


def with_part(settings: WorkloadFile, name: str | None, part: str, value: object) -> Json:
    if name is None:
        return {part: value}
    if not value:  # Left out, it would be the file's own again.
        blank: Json = {"system": "", "examples": []}
        value = blank.get(part) if getattr(settings, part) else None
    entries = _entries(settings)
    return _written(settings, entries | {name: entries[name] | {part: value}})


def renamed(settings: WorkloadFile, name: str | None, typed: str) -> tuple[Json, str]:
    """The changes, and the name as it is kept."""
    new, entries = " ".join(typed.split()), _entries(settings)
    if not new:
        raise EvalkitError("A prompt needs a name. Give it a word or two.")
    if name is not None and new != name and new in entries:
        raise EvalkitError(f"There is already a prompt called '{new}'.")
    return _written(settings, {new if name in (None, old) else old: entry for old, entry in entries.items()}), new


def added(settings: WorkloadFile, parts: Json, wanted: str | None = None) -> tuple[Json, str]:
    """The changes, and the new prompt's name, which is `wanted` if that is free."""
    entries = _entries(settings)
    numbered = (f"{wanted} {number}" if wanted else f"Prompt {len(entries) + number - 1}" for number in count(2))
    name = wanted if wanted and wanted not in entries else next(name for name in numbered if name not in entries)
    own = {part: value for part, value in parts.items() if value or (settings.prompts and getattr(settings, part))}
    return _written(settings, entries | {name: own}), name


def with_hidden(settings: WorkloadFile, name: str, *, hidden: bool) -> Json:
    entries = _entries(settings)
    return _written(settings, _with_one_shown(entries | {name: entries[name] | {"hidden": hidden or None}}))


def without(settings: WorkloadFile, name: str) -> Json:
    return _written(settings, _with_one_shown({key: entry for key, entry in _entries(settings).items() if key != name}))


def _with_one_shown(entries: dict[str, Json]) -> dict[str, Json]:
    if all(entry.get("hidden") for entry in entries.values()):
        raise EvalkitError("One prompt must be left to run.")
    return entries


def _entries(settings: WorkloadFile) -> dict[str, Json]:
    """An unnamed prompt gets a name once there is to be another."""
    if not settings.prompts:
        return {_FIRST_NAME: {part: getattr(settings, part) or None for part in _PARTS}}
    pairs = zip(prompt_entries(settings.prompts), settings.prompts.values(), strict=True)
    return {name: dict(value) if isinstance(value, dict) else {"prompt": value} for name, value in pairs}


def _written(settings: WorkloadFile, entries: dict[str, Json]) -> Json:
    given = {name: {key: value for key, value in entry.items() if value is not None} for name, entry in entries.items()}
    prompts = {name: entry["prompt"] if list(entry) == ["prompt"] else entry for name, entry in given.items()}
    return {"prompts": prompts} | ({} if settings.prompts else dict.fromkeys(_PARTS))
