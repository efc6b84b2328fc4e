"""What a vendor or a paper states about one score, checked for sense."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal, TypeAlias

from evalkit.errors import EvalkitError
from evalkit.types import as_text, fold_header
from evalkit.wording import clip, did_you_mean

Told: TypeAlias = str | bool | Mapping[str, Any] | None
"""What was stated; True for "it is published" without the details."""
MetricKind: TypeAlias = Literal["single", "pass@k", "pass^k", "majority vote", "other"]

_YES_OR_NO = (
    *("first_party", "contamination_addressed", "saturation_addressed", "fair_baseline"),
    *("like_my_task", "failures_shown", "cost_shown"),
)
_NAMES = ("model", "benchmark", "source", "version", "run_by", "metric")
_NOTHING = re.compile(r"(?:unknown|not (?:stated|reported|given|published|disclosed)|undisclosed|n/?a|[-?]+)?")
_KINDS: dict[MetricKind, re.Pattern[str]] = {
    "single": re.compile(
        r"acc(?:uracy)?(?: norm)?|exact match|em|%? ?resolved|(?:pass|success|solve|resolve|resolution) rate"
        r"|(?:avg|mean) ?@ ?(?:\d+|k)"
    ),
    "pass@k": re.compile(r"(?:pass ?@|best of) ?(\d{1,9}|k|n)"),
    "pass^k": re.compile(r"pass ?\^ ?(\d{1,9}|k)"),
    "majority vote": re.compile(r"(?:maj(?:ority(?: vote)?)?|cons|self consistency)(?: ?@ ?(\d{1,9}|k))?"),
}


@dataclass(frozen=True, repr=False)
class Statement:
    model: str | None = None
    benchmark: str | None = None
    score: float | None = None
    _: KW_ONLY
    cases: int | None = None
    metric: str | None = None
    k: int | None = None
    source: str | None = None
    version: str | None = None
    run_by: str | None = None
    first_party: bool | None = None
    sampling: Told = None
    budget: Told = None
    model_version: Told = None
    endpoint: Told = None
    time: Told = None
    system_prompt: Told = None
    harness: Told = None
    retries: Told = None
    graders: Told = None
    usage: Told = None
    contamination_addressed: bool | None = None
    saturation_addressed: bool | None = None
    fair_baseline: bool | None = None
    like_my_task: bool | None = None
    failures_shown: bool | None = None
    cost_shown: bool | None = None

    def __post_init__(self) -> None:
        for name in SETTINGS:
            object.__setattr__(self, name, _read(name, getattr(self, name)))
        kind, written = _read_metric(self.metric)
        if written and self.k not in (None, written):
            raise EvalkitError(f"The metric is {self.metric}, but k is {self.k}. Give one or the other.")
        if written == 0:
            raise EvalkitError(f"The metric {self.metric} has no attempts. Its k must be 1 or more.")
        object.__setattr__(self, "k", self.k or written)
        if self.score is not None and kind != "other" and not 0 <= self.score <= 1:
            raise EvalkitError(
                f"A score runs from 0 to 1, as in 0.92 or '92%', and this one is {self.score:g} ({self.score:.0%}). "
                "If it is not a share of cases, name its metric, as in metric='Elo'."
            )


SETTINGS = tuple(field.name for field in fields(Statement))


def refuse_unknown(names: Iterable[str]) -> None:
    for name in names:
        if name not in SETTINGS:
            hint = (
                "Give it in `sampling`." if name in ("temperature", "top_p", "seed") else did_you_mean(name, SETTINGS)
            )
            raise EvalkitError(f"A claim has no '{clip(name, 40)}'. {hint}")


def metric_kind(metric: str | None) -> MetricKind | None:
    return _read_metric(metric)[0]


def _read_metric(metric: str | None) -> tuple[MetricKind | None, int | None]:
    """Its kind, and the k that is written in its name."""
    if metric is None:
        return None, None
    for kind, pattern in _KINDS.items():
        if found := pattern.fullmatch(fold_header(metric)):
            return kind, next((int(group) for group in found.groups() if group and group.isdecimal()), None)
    return "other", None


def _read(name: str, value: object) -> object:
    """Typing "unknown" into a box is no answer."""
    if value is None or (isinstance(value, str) and _NOTHING.fullmatch(value.strip().casefold())):
        return None
    if name in _YES_OR_NO:
        return _yes_or_no(name, value)
    if name in ("score", "cases", "k"):
        return _score(value) if name == "score" else _count(name, value)
    if value is False or value in ({}, []):
        return None
    if value is True and name not in _NAMES:
        return True
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {as_text(item)}" for key, item in value.items())
    return (as_text(value) if isinstance(value, list) else str(value)).strip()


def _yes_or_no(name: str, value: object) -> bool:
    answer = {"true": True, "yes": True, "false": False, "no": False}.get(str(value).strip().casefold())
    if answer is None:
        raise EvalkitError(f"'{name}' must be True or False, or left out if it is not known, not {clip(repr(value))}.")
    return answer


def _score(value: object) -> float:
    with suppress(ValueError):
        text = str(value).strip()
        number = round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)
        if math.isfinite(number):
            return number
    raise EvalkitError(f"The score must be a number, such as 0.92 or '92%', not {clip(repr(value))}.")


def _count(name: str, value: object) -> int:
    found = re.fullmatch(r"(\d{1,9}|\d{1,3}(?:[, ]\d{3}){1,2})(?:\.0)?", str(value).strip())
    if not found or not (number := int(re.sub("[, ]", "", found[1]))):
        raise EvalkitError(f"'{name}' must be a whole number, 1 or more, not {clip(repr(value))}.")
    return number
