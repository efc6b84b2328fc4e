"""Using the `datasets` library quietly: one host, no long retries, and a plain message for each failure."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.wording import clip

SCHEME = "hf://"

_PATIENCE_S = 15
_ADDRESS = re.compile(rf"{SCHEME}(?:datasets/)?(\w[\w.-]*/\w[\w.-]*)/?")


def repository_of(source: object) -> str | None:
    """`owner/name`, if the source is a hub address."""
    match = _ADDRESS.fullmatch(source) if isinstance(source, str) else None
    return match[1] if match else None


def library_module() -> ModuleType:
    os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    import datasets

    library: ModuleType = datasets
    return library


@contextmanager
def explained_for_hub(name: str) -> Iterator[None]:
    library = library_module()
    config = library.config
    before = (config.USE_PARQUET_EXPORT, config.HF_UPDATE_DOWNLOAD_COUNTS, library.logging.get_verbosity())
    # Either would contact a second host, which the user never named.
    config.USE_PARQUET_EXPORT = config.HF_UPDATE_DOWNLOAD_COUNTS = False
    library.logging.set_verbosity_error()
    try:
        yield
    except EvalkitError:
        raise
    except Exception as error:
        raise EvalkitError(f"{name} {_advice(error)}") from None
    finally:
        config.USE_PARQUET_EXPORT, config.HF_UPDATE_DOWNLOAD_COUNTS = before[:2]
        library.logging.set_verbosity(before[2])


@contextmanager
def offline_if_out_of_reach(source: object) -> Iterator[None]:
    """One quick try. Left to itself, the library retries aloud for half a minute before it looks for a copy."""
    from huggingface_hub import constants, get_session

    settings: tuple[Any, Any] = (constants, library_module().config)
    before = [setting.HF_HUB_OFFLINE for setting in settings]
    if repository := repository_of(source):
        try:
            get_session().head(f"{constants.ENDPOINT}/api/datasets/{repository}", timeout=_PATIENCE_S)
        except Exception:
            for setting in settings:
                setting.HF_HUB_OFFLINE = True
    try:
        yield
    finally:
        for setting, value in zip(settings, before, strict=True):
            setting.HF_HUB_OFFLINE = value


def _advice(error: Exception) -> str:
    text, kind = str(error), type(error).__name__
    sign_in = "sign in with `hf auth login` or set HF_TOKEN"
    if "gated dataset" in text or kind == "GatedRepoError":
        return f"is gated. Accept its terms on its Hugging Face page, then {sign_in}."
    if text.startswith("Revision") or kind == "RevisionNotFoundError":
        return "has no such revision. Check the commit, tag or branch in revision=."
    if kind in ("DatasetNotFoundError", "RepositoryNotFoundError"):
        return f"was not found on the hub. Check its spelling; if it is private, {sign_in}."
    if isinstance(error, ConnectionError | TimeoutError) or "Connect" in kind or "Timeout" in kind or "Offline" in kind:
        return "can't be loaded: the hub is offline or out of reach, and there is no copy here. Check the connection."
    if "scripts are no longer supported" in text:
        return "needs a loading script, which is never run. Use a copy of it that is stored as Parquet."
    return f"could not be read ({clip(str(error.__cause__ or text), 200)}). Check its page, or load its files directly."
