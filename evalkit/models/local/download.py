"""Fetching a model from the Hugging Face hub."""

import errno
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.models.local.files import TEXT_FILES, ModelKind, read_json

_INDEX = "model.safetensors.index.json"


def download(source: str, kind: ModelKind) -> tuple[Path, str]:
    """The folder of original files, and their commit."""
    from huggingface_hub import hf_hub_download, snapshot_download

    name, _, revision = source.partition("@")
    with _explained(name, revision, kind.without_the_hub):
        # The small files come first, so that a model which can't be converted costs no long download.
        small: dict[str, Any] = {"allow_patterns": [*TEXT_FILES, _INDEX], "tqdm_class": _progress_bar(disable=True)}
        folder = Path(snapshot_download(name, revision=revision or None, **small))
        kind.check(folder, name)
        bar = _progress_bar(desc=f"Downloading {name} (once)", disable=False)
        for shard in sorted(set(read_json(folder / _INDEX).get("weight_map", {}).values())) or ["model.safetensors"]:
            hf_hub_download(name, shard, revision=folder.name, tqdm_class=bar)
    return folder, folder.name


@contextmanager
def _explained(name: str, revision: str, without_the_hub: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        with warnings.catch_warnings():  # They quote paths in the home folder, and notebooks get shared.
            warnings.simplefilter("ignore")
            yield
        return
    except EvalkitError:
        raise
    except errors.RemoteEntryNotFoundError:
        problem = f"{name} has no safetensors weights. Serve it with Ollama or vLLM."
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
            problem = f"Could not download {name} from the Hugging Face hub. {without_the_hub}"
    raise EvalkitError(problem) from None


def _progress_bar(**chosen: Any) -> Any:
    """A text bar even in a notebook, where a widget would be saved as a broken output."""
    from tqdm import tqdm

    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # Notebooks paint stderr red.

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            options.update(chosen, file=stream)
            super().__init__(*arguments, **options)

    return Bar
