"""Where on a chart each dot's label can stand without covering another, a dot, a bar or the frontier."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple
from unicodedata import east_asian_width

_LETTER, _LINE, _DOT, _BAR = 7, 14, 7, 3
"""In pixels. A label's letter and line, and half the width of a dot and of a bar."""
_MARGIN = 60
"""How far a label may reach beyond the right edge."""


class Dot(NamedTuple):
    """In pixels, from the top left."""

    x: float
    y: float
    top: float
    bottom: float
    on_frontier: bool


class Box(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float

    def meets(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )


def placed(dots: Sequence[Dot], texts: Sequence[str], size: tuple[int, int], *, reach: int) -> list[Box] | None:
    """A box for each text, at most `reach` lines from its dot. None if some text finds no room."""
    taken = [Box(dot.x - _DOT, dot.x + _DOT, dot.y - _DOT, dot.y + _DOT) for dot in dots]
    taken += [Box(dot.x - _BAR, dot.x + _BAR, dot.top, dot.bottom) for dot in dots]
    for first, second in pairwise(sorted(dot for dot in dots if dot.on_frontier)):  # The line goes across, then up.
        taken += [Box(first.x, second.x, first.y - 1, first.y + 1), Box(second.x - 1, second.x + 1, second.y, first.y)]
    boxes: list[Box] = []
    for dot, text in zip(dots, texts, strict=True):
        inside = (box for box in _nearest_first(dot, text, reach) if _is_inside(box, *size))
        if (box := next((box for box in inside if not any(map(box.meets, (*taken, *boxes)))), None)) is None:
            return None
        boxes.append(box)
    return boxes


def _nearest_first(dot: Dot, text: str, reach: int) -> Iterator[Box]:
    width = _LETTER * sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text) + 2
    steps = product(range(reach), [half / 2 for half in range(2 * reach, -2 * reach - 1, -1)], (1, -1))
    for out, down, side in sorted(steps, key=lambda step: step[0] ** 2 + step[1] ** 2):
        near, middle = dot.x + side * (_DOT + 1 + out * _LINE), dot.y + down * (_LINE + 2)
        left = near if side > 0 else near - width
        yield Box(left, left + width, middle - _LINE / 2, middle + _LINE / 2)


def _is_inside(box: Box, width: int, height: int) -> bool:
    return box.left >= 0 and box.right <= width + _MARGIN and box.top >= -1.5 * _LINE and box.bottom <= height
