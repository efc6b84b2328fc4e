"""A model as a workload file or a record writes it."""

from collections.abc import Mapping
from inspect import signature
from pathlib import Path
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.models.base import Responder
from evalkit.models.model import Model
from evalkit.models.recorded import Recorded
from evalkit.types import Json
from evalkit.wording import did_you_mean, suggestion


def model_from_settings(value: str | Mapping[str, Any], folder: Path | None = None) -> Responder:
    """From a name, `{name: …, temperature: …}` or `{recorded: column, …}`. `folder` holds its workload file."""
    if isinstance(value, str):
        return Model(value).beside(folder)
    if not isinstance(value, Mapping):
        raise EvalkitError(f"A model is a name, or a mapping such as {{name: local, temperature: 0}}, not {value!r}.")
    settings = {str(key): item for key, item in value.items()}
    if "app" in settings:
        raise EvalkitError(
            f"'{settings['app']}' is an app, which is Python code and can't be named here. "
            "List it under a workload file's models, or pass ek.App(your_function) to ek.run."
        )
    if "recorded" in settings:
        return _recorded(settings.pop("recorded"), settings)
    if "name" not in settings:
        hint = next((f" {hint}" for key in settings if (hint := suggestion(key, ("name", "recorded")))), "")
        raise EvalkitError(f"A model needs a name, as in {{name: local}} or {{recorded: column}}.{hint}")
    return Model(**settings).beside(folder)


def _recorded(column: Any, options: Json) -> Recorded:
    known = list(signature(Recorded).parameters)[1:]
    for key in options:
        if key not in known:
            raise EvalkitError(f"Recorded replies have no setting '{key}'. {did_you_mean(key, known)}")
    return Recorded(column, **options)
