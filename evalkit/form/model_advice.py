"""Why a model in the file can't or shouldn't run as it is. No setting is dropped until the user presses its button."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.form.model_fields import FIELDS, label_of, taken_by
from evalkit.form.problems import Problem, Remedy
from evalkit.models import keys
from evalkit.models.abilities import ROOM_TO_THINK
from evalkit.models.base import Responder
from evalkit.models.catalogue import listing_of, retirement_notice
from evalkit.models.model import Model
from evalkit.models.parameters import SettingRefused
from evalkit.trust.reach import MODEL_OPTIONS
from evalkit.types import Json, as_text
from evalkit.wording import listing
from evalkit.workload.file import WorkloadFile
from evalkit.workload.own_code import model_in_file

_TOO_SHORT_TO_THINK = 1024
_ALWAYS_THERE = ("api_version", "base_model")


def built(
    entry: str | Json, settings: WorkloadFile, folder: Path, where: str, *, trusted: bool = False
) -> Responder | Problem:
    given = entry if isinstance(entry, dict) else {"name": entry}
    name = as_text(given.get("name"))
    if "name" in given and (not name or name.endswith("/")):
        return Problem(where, "A model needs a name. Choose its provider, then type or choose one under Model.")
    try:
        model = model_in_file(entry, folder, trusted=trusted)
    except SettingRefused as refusal:
        return _refused_here(refusal, given, settings, where)
    except EvalkitError as error:
        return Problem(where, str(error))
    if isinstance(model, Model) and (endpoint := model.endpoint()):
        if endpoint.lacks_address:
            return Problem(where, f"{model.name} needs the address of its server. Fill in Server address.")
        if endpoint.provider == "azure" and not endpoint.variables:
            return Problem(where, f"{model.name} needs a key. Fill in {label_of('api_key_env')}.")
    return model


def doubts_about(entry: Json, settings: WorkloadFile, where: str) -> Iterator[Problem]:
    """These go by litellm's table, which may be out of date, so they stop nothing."""
    name = entry["name"]
    if notice := retirement_notice(name):
        yield Problem(where, notice)
    if untaken := [key for key in FIELDS if key in entry and key not in (*taken_by(entry), *_ALWAYS_THERE)]:
        text = f"{name} is not listed as taking {labels(untaken)}, so its provider may refuse the run."
        yield Problem(where, text, removal(settings, name, untaken))
    listed, limit = listing_of(as_text(entry.get("base_model")) or name), entry.get("max_tokens")
    if (
        listed
        and listed.can_think
        and entry.get("reasoning") != "none"
        and type(limit) is int
        and limit < _TOO_SHORT_TO_THINK
    ):
        room = min(ROOM_TO_THINK, int(listed.max_output_tokens or ROOM_TO_THINK))
        changes = _with_each(settings, name, lambda old: old | {"max_tokens": room})
        text = f"{name} may think before it answers, and use up its {limit:,} tokens on that."
        yield Problem(where, text, Remedy(f"Allow {room:,} tokens", changes))


def missing_keys(models: Sequence[Responder], folder: Path) -> list[str]:
    """The variables that a call would need and not find. A server of one's own needs only a key that was named."""
    wanted = []
    for model in models:
        endpoint = model.endpoint()
        if endpoint and endpoint.key_variable and (not endpoint.is_custom or "api_key_env" in model.file_entry()):
            wanted.append(endpoint.key_variable)
    return [variable for variable in dict.fromkeys(wanted) if not keys.lookup(variable, folder)]


def _refused_here(refusal: SettingRefused, entry: Json, settings: WorkloadFile, where: str) -> Problem:
    name, (key, *_) = as_text(entry.get("name")), refusal.settings
    if key == "price":
        return Problem(where, f"Fill in both prices of {name}, as amounts such as 0.15, or leave both blank.")
    if refusal.model:
        text = f"{name} does not take {labels(refusal.settings)}."
    elif key in FIELDS:
        found = "" if key in ("api_base", "api_key_env") else f", not '{as_text(entry.get(key))}'"
        text = f"{labels([key])} of {name} must be {FIELDS[key].wants}{found}."
    else:
        text = str(refusal)
    return Problem(where, text, removal(settings, name, refusal.settings, only=entry))


def labels(settings: Sequence[str]) -> str:
    return listing(f"“{label_of(setting)}”" for setting in settings)


def removal(settings: WorkloadFile, name: str, unwanted: Sequence[str], only: Json | None = None) -> Remedy:
    def without(entry: Json) -> Json:
        return {key: value for key, value in entry.items() if key not in unwanted} if only in (None, entry) else entry

    return Remedy(f"Remove {listing(map(label_of, unwanted))}", _with_each(settings, name, without))


def _with_each(settings: WorkloadFile, name: str, change: Callable[[Json], Json]) -> Json:
    """The file's models and graders, with a change to each use of this model."""

    def model(entry: object) -> object:
        return (
            change(entry) if isinstance(entry, dict) and as_text(entry.get("name")).strip() == name.strip() else entry
        )

    def options(given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {key: model(value) if key in MODEL_OPTIONS else value for key, value in given.items()}

    graders = [
        {k: options(v) for k, v in each.items()} if isinstance(each, dict) else each for each in settings.graders
    ]
    return {"models": list(map(model, settings.models)), "graders": graders}
