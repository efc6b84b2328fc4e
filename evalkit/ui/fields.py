"""A form's boxes: what each is for, and how what is typed into it is read."""

import json
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.tokens import AliasToken

from evalkit.models.key_shapes import has_random_run, secrets_among, secrets_in
from evalkit.models.keys import redact
from evalkit.types import as_text

Kind: TypeAlias = Literal["text", "long", "number", "count", "percent", "money", "list", "data", "switch", "choice"]
OnChange: TypeAlias = Callable[[Any], None]

_WORD = re.compile(r"[\w.-]{15,}")
_LONGEST_NAME = 31
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’\s])\d{3}(\1\d{3})*")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


@dataclass(frozen=True)
class Field:
    """`key` may reach one level down, as in `price.input`. A blank input, or one at `default`, removes the key."""

    key: str
    label: str
    kind: Kind = "text"
    _: KW_ONLY
    help: str = ""
    placeholder: str = ""
    default: Any = None
    choices: Sequence[tuple[str, Any]] = ()
    suggestions: Sequence[str] = ()
    rows: int = 2
    wide: bool = False
    as_typed: bool = True
    """Whether each keystroke counts, or only the finished text."""
    wants: str = "a number"
    """What to ask for when its value is refused."""
    holds_cases: bool = False
    """It takes the user's data as it is, even where that looks like a key."""
    refuses: Callable[[str], bool] = lambda _: False
    """Whether a text holds a key, beyond the signs that every box looks for."""


def read_input(field: Field, typed: Any) -> Any:
    """The value for the file. What can't be read is kept as typed, so that a run refuses it just as the form does."""
    if field.kind in ("switch", "choice"):
        return typed
    text = typed.strip()
    if not text:
        return None
    if field.kind == "list":
        return [line.strip() for line in text.split("\n") if line.strip()]
    if field.kind == "data":
        return _data(text)
    if field.kind == "count" and _GROUPED.fullmatch(text):  # A count is whole, so 40.000 can't mean forty.
        return int(re.sub(r"\D", "", text))
    if field.kind in ("number", "count", "percent", "money"):
        return _number(text, field.kind)
    return typed if field.kind == "long" else text


def show_value(field: Field, value: Any) -> str:
    if field.kind == "list" and isinstance(value, list):
        return "\n".join(map(as_text, value))
    if field.kind == "percent" and type(value) in (int, float):
        return f"{value * 100:.10g}"
    return as_text(value)


def _number(text: str, kind: Kind) -> Any:
    """As people write one: 90%, $3 or 1,000."""
    bare = text.strip("% " if kind == "percent" else "$ " if kind == "money" else " ")
    bare = bare.replace(",", "") if _THOUSANDS.fullmatch(bare) else bare
    with suppress(ArithmeticError, ValueError):
        number = float(Decimal(bare) / 100 if kind == "percent" else Decimal(bare))
        if math.isfinite(number):
            return int(bare) if kind != "percent" and bare.lstrip("-").isdecimal() else number
    return text


def _data(text: str) -> Any:
    with suppress(YAMLError, TypeError, ValueError, RecursionError):
        # Aliases can multiply without end, and no one means one here.
        if not any(isinstance(token, AliasToken) for token in YAML(typ="safe", pure=True).scan(text)):
            value = YAML(typ="safe", pure=True).load(text)
            if isinstance(value, dict | list):
                return json.loads(json.dumps(value, default=str, allow_nan=False))
    return text


def holds_new_key(field: Field, before: str, text: str) -> bool:
    """Long ids are common within a prompt or a list, so there only a known key or a provider's prefix counts."""
    if field.holds_cases:
        return False
    words = {word.rstrip(".") for word in _WORD.findall(text) if word not in before}
    whole = text.strip()
    is_bare_key = field.kind != "list" and whole.isalnum() and len(whole) > _LONGEST_NAME and has_random_run(whole)
    return is_bare_key or field.refuses(text) or any(redact(word) != word or any(secrets_among(word)) for word in words)


def has_key_in_address(address: str) -> bool:
    with suppress(ValueError):
        return bool(secrets_in(address.strip()))
    return False
