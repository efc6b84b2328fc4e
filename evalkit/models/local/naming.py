"""Which weights a name such as `local/<hub id or folder>` stands for, and which settings they take."""

import os
from pathlib import Path

from evalkit.files import shown_path
from evalkit.models.parameters import SettingRefused, Settings
from evalkit.wording import listing

DEFAULT_WEIGHTS = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULTS: Settings = {"temperature": 0, "max_tokens": 256}
SETTINGS = (
    "temperature",
    "top_p",
    "top_k",
    "seed",
    "stop",
    "tool_choice",
    "max_tokens",
    "timeout",
    "retries",
    "price",
)


def source_of(name: str) -> str | Path | None:
    """A hub id, perhaps with `@revision`, or a folder. None for a model that is not embedded."""
    provider, _, source = name.partition("/")
    if provider != "local":
        return None
    source = source or os.environ.get("EVALKIT_LOCAL_MODEL") or DEFAULT_WEIGHTS
    folder = Path(source).expanduser()
    is_path = folder.is_absolute() or source.startswith(".") or "\\" in source
    return folder.absolute() if is_path or folder.is_dir() else source


def shown_name(name: str) -> str:
    """The name as it is stored, which never gives the home folder away."""
    source = source_of(name)
    return f"local/{shown_path(source)}" if isinstance(source, Path) and name != "local" else name


def check_settings(settings: Settings) -> None:
    refused = [name for name in settings if name not in ("name", *SETTINGS)]
    if refused:
        message = f"The built-in model does not take {listing(refused)}. It takes {listing(SETTINGS)}."
        raise SettingRefused(message, refused, settings["name"])
    if settings.get("tool_choice", "auto") not in ("auto", "required"):
        message = "The built-in model's tool_choice must be 'auto' or 'required'."
        raise SettingRefused(message, ["tool_choice"], settings["name"])
