"""Finding a judge's own last word, be it a verdict or a rating."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evalkit.graders.reading.objects import last_object
from evalkit.graders.reading.plain import unwrapped
from evalkit.graders.reading.thinking import split_thinking
from evalkit.types import Json, Reply, as_text
from evalkit.wording import clip

LONGEST_REASON = 1_000
MARKERS_TRIED = 10
_REASON_KEYS = ("reason", "reasons", "reasoning", "explanation")
_TAKES_BACK = re.compile(r"\W{0,6}(?:wait|on second thoughts?|on reflection|correction|actually,? no)\b", re.IGNORECASE)
_QUOTED = re.compile(
    r'```(?s:.{0,4000}?)```|"[^"\n]{0,2000}+"|“[^“”]{0,2000}+”|`[^`\n]{0,2000}+`|^[ \t]{0,4}>.*'
    r"|<(\w{1,20}-[0-9a-f]{8})>(?s:.{0,4000}?)</\1>",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Ruling:
    passed: bool | None
    """None where there is no clear verdict; `reason` then says why."""
    reason: str
    rating: float | None = None


class MarkedLine(NamedTuple):
    marker: re.Match[str]
    said: str
    repeated: bool
    """The text under judgement has the same words."""


def said_by(answer: Reply) -> str | Ruling:
    """The judge's words without its reasoning, or why there are none to read."""
    visible = split_thinking(answer.text)
    if answer.finish_reason == "length" or visible.unclosed:
        return Ruling(None, "The judge was cut off before it finished. Raise its max_tokens.")
    if answer.finish_reason == "content_filter":
        return Ruling(None, "The judge refused to answer.")
    start, end = unwrapped(visible.text)
    return visible.text[start:end]


def closing_object(text: str, graded: str) -> tuple[Json, str]:
    """The JSON object that the judge ends on, if it is its own, with its keys in lower case; and the text before it."""
    found = last_object(text)
    if found is None or found.value is None or text[found.span[1] :].strip("` \r\n"):
        return {}, text
    if found.span[0] and text[found.span[0] : found.span[1]] in graded:
        return {}, text
    return {key.lower(): value for key, value in found.value.items()}, text[: found.span[0]]


def reason_in(values: Json, before: str) -> str:
    return next((as_text(values[key]) for key in _REASON_KEYS if key in values), before)


def without_quotations(text: str) -> str:
    """Of the same length, so that a place in one is the same place in the other."""
    return _QUOTED.sub(lambda quote: "\0" * len(quote[0]), text)


def marked_lines(text: str, markers: Iterable[re.Match[str]], graded: str) -> list[MarkedLine]:
    """What follows each marker, unless the judge introduces it as a quotation from the text under judgement."""
    graded = " ".join(graded.split()).casefold()
    lines = []
    for marker in markers:
        said = text[marker.end() :].lstrip(" \t\r\n*_").partition("\n")[0]
        repeated = " ".join(f"{marker[0]} {said}".split()).casefold() in graded
        if not (repeated and text[: marker.start()].rstrip().endswith(":")):
            lines.append(MarkedLine(marker, said, repeated))
    return lines


def reason_for_last(
    text: str, lines: Sequence[MarkedLine], meaning: Callable[[str], object], noun: str
) -> str | Ruling:
    """The judge's reason for the last of these lines, or why that line does not count."""
    last, said, repeated = lines[-1]
    after = text[last.end() :].partition(said or "\n")[2].strip()
    if _TAKES_BACK.match(after):
        return Ruling(None, f"The judge went back on its {noun}: '{clip(after, 120)}'")
    if repeated and ((last.start() and after) or any(meaning(line.said) != meaning(said) for line in lines)):
        return Ruling(None, f"The judge's last {noun} may be a quotation from the reply.")
    return f"{text[: last.start()]} {after}".strip() or said.replace("**", "")
