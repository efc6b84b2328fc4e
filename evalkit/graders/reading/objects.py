"""Finding the JSON object in a reply."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from evalkit.graders.reading.thinking import Span
from evalkit.types import Json

_DEEPEST = 60
_START = re.compile(r"""\{(?=\s{0,200}+(?:["'“}]|//|\w{1,60} ?:|\Z))""")
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}\[\]]|\n```')


@dataclass(frozen=True)
class Found:
    """Something that sets out to be an object: its `value`, or else the `fault` that keeps it from being one."""

    span: Span
    value: Json | None = None
    fault: str = ""


def strict_json(text: str) -> Any:
    """As `json.loads`, without Python's NaN and Infinity. Raises ValueError and nothing else."""
    try:
        return json.loads(text, parse_constant=_refuse)
    except RecursionError:
        raise ValueError("It is nested too deeply") from None


def last_object(text: str, keys: Collection[str] = ()) -> Found | None:
    """The last object that has one of the keys, or else the last of all. Nothing is salvaged from a broken one."""
    spans = list(_outermost(text))
    if not spans:
        return None
    quoted = [form for key in keys for form in (json.dumps(key), f'"{key}"', f"'{key}'")]
    places = range(len(spans) - 1, -1, -1)
    place = next((at for at in places if not spans[at][2] or _holds(text, spans[at], quoted)), places[0])
    start, end, closed = spans[place]
    if not closed:
        return Found((start, end), fault="The JSON object is never closed, or is nested too deeply.")
    if place and text[spans[place - 1][1] : start].strip() == ",":
        return Found((spans[place - 1][0], end), fault="The reply has a list of objects, not one object.")
    try:
        return Found((start, end), strict_json(text[start:end]))
    except ValueError as error:
        return Found((start, end), fault=f"The JSON is not valid: {str(error).partition(':')[0]}.")


def _holds(text: str, span: tuple[int, int, bool], phrases: list[str]) -> bool:
    return any(text.find(phrase, span[0], span[1]) >= 0 for phrase in phrases)


def _outermost(text: str) -> Iterator[tuple[int, int, bool]]:
    """Where each object starts and ends, and whether it is properly closed. A code fence ends one that is not."""
    position = 0
    while opening := _START.search(text, position):
        depth = deepest = 0
        position = len(text)
        for token in _TOKEN.finditer(text, opening.start()):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            deepest = max(deepest, depth)
            if depth == 0 or token[0] == "\n```":
                position = token.end()
                break
        yield opening.start(), position, depth == 0 and deepest <= _DEEPEST


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")
