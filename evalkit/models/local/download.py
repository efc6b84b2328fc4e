"""Fetching a model from the Hugging Face hub."""

import errno
import warnings
from pathlib import Path
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.models.local.convert import read_config
from evalkit.models.local.files import TEXT_FILES

_WITHOUT_THE_HUB = (
    "Where the hub is blocked, download the model's files on another computer and use the folder, as in "
    'ek.Model("local/path/to/folder") or by setting EVALKIT_LOCAL_MODEL to it; set HF_ENDPOINT to a mirror; '
    'or use another model, such as "ollama_chat/llama3.2" or a hosted one.'
)


def download(source: str) -> tuple[Path, str]:
    """The folder of original files, and their commit."""
    name, _, revision = source.partition("@")
    # The small files come first, so that a model which can't be converted costs no long download.
    folder = _fetch(name, revision or None, list(TEXT_FILES), shown=False)
    read_config(folder, name)
    _fetch(name, folder.name, ["model*.safetensors"], shown=True)
    if not any(folder.glob("*.safetensors")):
        raise EvalkitError(f"Could not download safetensors weights for {name}. {_WITHOUT_THE_HUB}")
    return folder, folder.name


def _fetch(name: str, revision: str | None, patterns: list[str], *, shown: bool) -> Path:
    from huggingface_hub import errors, snapshot_download

    try:
        with warnings.catch_warnings():  # They quote paths in the home folder, and notebooks get shared.
            warnings.simplefilter("ignore")
            bar = _progress_bar(name, shown=shown)
            return Path(snapshot_download(name, revision=revision, allow_patterns=patterns, tqdm_class=bar))
    except errors.GatedRepoError:
        problem = f"{name} is gated. Accept its terms on the hub, and set HF_TOKEN."
    except errors.RevisionNotFoundError:
        problem = f"{name} has no revision '{revision}' on the hub. Leave out the @ part for the newest."
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        problem = f"'{name}' is neither a folder nor a model on the Hugging Face hub. Check the name."
    except Exception as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            problem = f"Could not download {name}: the disk is full. Free some space and try again."
        else:
            problem = f"Could not download {name} from the Hugging Face hub. {_WITHOUT_THE_HUB}"
    raise EvalkitError(problem)


def _progress_bar(name: str, *, shown: bool) -> Any:
    from tqdm.auto import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        """Of the hub's several bars, only the one that counts bytes."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            hidden = not shown or options.get("unit") != "B"
            super().__init__(*arguments, **options | {"desc": f"Downloading {name}", "disable": hidden, "leave": False})

    return Bar
