"""Finding the JSON object in a reply."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from evalkit.graders.reading.thinking import Span
from evalkit.types import Json

_DEEPEST = 60
_MOST_OBJECTS = 8
_BESIDE = re.compile(r"[\s\[\],]*(?:```\w*[\s\[]*)?")
_NEXT_ITEM = re.compile(r"\s*+,\s*+|[ \r]*+\n?[ ]*+")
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
    found = objects_with(text, keys)
    return found[-1] if found else None


def objects_with(text: str, keys: Collection[str] = ()) -> list[Found]:
    """The last few objects that have one of the keys or are never closed, or else the last of all."""
    spans = list(_outermost(text))
    quoted = [form for key in keys for form in (json.dumps(key), f'"{key}"', f"'{key}'")]
    places = [at for at, span in enumerate(spans) if not span[2] or not quoted or _holds(text, span, quoted)]
    return [_object(text, spans, place) for place in places[-_MOST_OBJECTS:] or range(len(spans))[-1:]]


def leading_objects(text: str, keys: Collection[str] = ()) -> list[Found]:
    """Those in a fence or on lines of their own win over any inside a sentence."""
    found = objects_with(text, keys)
    return [one for one in found if stands_apart(text, one.span)] or found


def stands_apart(text: str, span: Span) -> bool:
    before = text[max(0, span[0] - 40) : span[0]].rpartition("\n")[2]
    after = text[span[1] : span[1] + 40].partition("\n")[0]
    return bool(_BESIDE.fullmatch(before) and (_BESIDE.fullmatch(after) or text.endswith("```", 0, span[1])))


def object_spans(text: str) -> list[Span]:
    return [(start, end) for start, end, _ in _outermost(text)]


def object_lists(text: str) -> list[tuple[Span, list[Json] | None]]:
    """Each run of objects, as in an array or a line to each. None stands for a run that is broken or unfinished."""
    runs: list[list[tuple[int, int, bool]]] = []
    for span in _outermost(text):
        if runs and _NEXT_ITEM.fullmatch(text, runs[-1][-1][1], span[0]):
            runs[-1].append(span)
        else:
            runs.append([span])
    return [((run[0][0], run[-1][1]), _items(text, run)) for run in runs[-_MOST_OBJECTS:]]


def _items(text: str, run: list[tuple[int, int, bool]]) -> list[Json] | None:
    opened = text[max(0, run[0][0] - 200) : run[0][0]].rstrip().endswith("[")
    if not all(closed for *_, closed in run) or opened != text[run[-1][1] :][:200].lstrip().startswith("]"):
        return None
    try:
        return [strict_json(text[start:end]) for start, end, _ in run]
    except ValueError:
        return None


def _object(text: str, spans: list[tuple[int, int, bool]], place: int) -> Found:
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
