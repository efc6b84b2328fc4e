"""The files that make up a model, as the hub publishes them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.files import shown_path
from evalkit.types import Json

TEXT_FILES = ("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


@dataclass(frozen=True)
class ModelKind:
    """What differs between a chat model and a sentence encoder, in getting them ready."""

    check: Callable[[Path, str], object]
    """Refuses, from the small files in a folder, the model of this name."""
    convert: Callable[[Path, Path, str], None]
    without_the_hub: str


def model_files(folder: Path) -> list[Path]:
    tensors = sorted(folder.glob("*.safetensors"))
    texts = [folder / name for name in TEXT_FILES if (folder / name).is_file()]
    if not tensors or not {"config.json", "tokenizer.json", "tokenizer_config.json"} <= {file.name for file in texts}:
        raise EvalkitError(
            f"There is no model in {shown_path(folder)}. The folder needs config.json, tokenizer.json, "
            "tokenizer_config.json and the .safetensors weights, as on the model's Hugging Face page."
        )
    return texts + tensors


def read_json(path: Path) -> Json:
    """A missing file is empty."""
    try:
        content: Json = json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError:
        raise EvalkitError(f"The model's {path.name} is damaged. Download it again.") from None
    return content


def chat_template(folder: Path) -> str | None:
    if (folder / "chat_template.jinja").is_file():
        return (folder / "chat_template.jinja").read_text(encoding="utf-8")
    template = read_json(folder / "tokenizer_config.json").get("chat_template")
    if isinstance(template, list):
        return next((named["template"] for named in template if named["name"] == "default"), None)
    return template
