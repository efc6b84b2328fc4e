"""A workload's rating scale and pass mark, which judges, people and functions share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from math import ceil, isfinite
from numbers import Real

from evalkit.errors import EvalkitError
from evalkit.schema import ScaleRecord
from evalkit.wording import clip

_MOST_STEPS = 1_000
_MOST_STEPS_LISTED = 10
_USUAL_PASS_MARK = 0.75
_HOW = "Give its two ends, such as [1, 5], or describe its levels, such as {1: 'Useless', 5: 'Ready to send'}."


@dataclass(frozen=True)
class Scale:
    low: int
    high: int
    pass_at: float
    """The lowest rating that passes."""
    levels: Mapping[int, str] = field(default_factory=dict)
    """What each level means, for those that are described."""

    def __str__(self) -> str:
        return f"{self.low} to {self.high}"

    @property
    def ends(self) -> tuple[int, int]:
        return self.low, self.high

    @property
    def steps(self) -> range:
        """Every level, or none on a scale too long to list."""
        return range(self.low, self.high + 1) if self.high - self.low <= _MOST_STEPS_LISTED else range(0)

    def holds(self, rating: float) -> bool:
        return self.low <= rating <= self.high

    def passes(self, rating: float) -> bool:
        return rating >= self.pass_at

    def in_words(self) -> list[str]:
        """The ends and the pass mark, then what each level means."""
        levels = (f"{level}: {meaning}" for level, meaning in self.levels.items())
        return [f"Rated from {self}; {self.pass_at:g} or more passes", *levels]

    def setting(self) -> tuple[int, int] | dict[int, str]:
        """As `Workload` takes it."""
        return dict(sorted({self.low: "", self.high: "", **self.levels}.items())) if self.levels else self.ends

    def to_json(self) -> ScaleRecord:
        levels = {str(level): meaning for level, meaning in self.levels.items()}
        return {"low": self.low, "high": self.high, "pass_at": self.pass_at, "levels": levels}


def as_number(value: object) -> float | None:
    """Any finite number, numpy's included, and a whole one as an int. None for anything else, such as True."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return None
    try:
        number = float(value)
    except (OverflowError, ValueError):
        return None
    return None if not isfinite(number) else int(number) if number.is_integer() else number


def scale_from(scale: object, pass_at: object) -> Scale | None:
    """From a workload's two settings. The pass mark is three quarters of the way up unless it is given."""
    if scale is None:
        if pass_at is not None:
            raise EvalkitError("A pass mark needs a scale. Set scale too, such as [1, 5].")
        return None
    low, high, levels = _described(scale) if isinstance(scale, Mapping) else (*_ends(scale), {})
    if not 0 < high - low <= _MOST_STEPS:
        raise EvalkitError(
            f"A scale runs from its worst rating up to its best, in at most {_MOST_STEPS:,} steps, "
            f"so it can't be {low} to {high}."
        )
    mark = low + ceil(_USUAL_PASS_MARK * (high - low)) if pass_at is None else as_number(pass_at)
    if mark is None or not low < mark <= high:
        raise EvalkitError(
            f"The pass mark is the lowest rating that passes, so it must be a number above {low} and at most {high}, "
            f"not {clip(repr(pass_at), 40)}."
        )
    return Scale(low, high, mark, levels)


def recorded_scale(record: ScaleRecord | None) -> Scale | None:
    """None also for one that makes no sense, so that a damaged run still opens."""
    try:
        return record and scale_from({record["low"]: "", record["high"]: ""} | record["levels"], record["pass_at"])
    except (EvalkitError, KeyError, TypeError):
        return None


def _ends(scale: object) -> tuple[int, int]:
    """Also from every level in order, as in `range(1, 6)`."""
    given = [] if isinstance(scale, str) or not isinstance(scale, Iterable) else list(map(as_number, scale))
    ends = [int(end) for end in given if end is not None and end == int(end)]
    if (
        len(given) < 2
        or len(ends) < len(given)
        or (len(ends) > 2 and ends != list(range(ends[0], ends[0] + len(ends))))
    ):
        raise EvalkitError(f"The scale can't be {clip(repr(scale), 60)}. It takes whole numbers. {_HOW}")
    return ends[0], ends[-1]


def _described(scale: Mapping[object, object]) -> tuple[int, int, dict[int, str]]:
    levels: dict[int, str] = {}
    for key, meaning in scale.items():
        # The keys of a file or a record are text.
        level = int(key) if isinstance(key, str) and key.removeprefix("-").isdecimal() else as_number(key)
        if not isinstance(level, int) or not isinstance(meaning, str | None):
            raise EvalkitError(f"The scale can't have the level {clip(f'{key!r}: {meaning!r}', 60)}. {_HOW}")
        levels[level] = " ".join((meaning or "").split())
    if len(levels) < 2:
        raise EvalkitError(f"A scale needs at least its lowest and its highest level. {_HOW}")
    return min(levels), max(levels), {level: meaning for level, meaning in sorted(levels.items()) if meaning}
