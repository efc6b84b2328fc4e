"""Faults that a reading option gets round. Code is told the argument, and the form shows a button or a box."""

import json
from dataclasses import dataclass

from evalkit.errors import EvalkitError
from evalkit.types import Json


@dataclass(frozen=True)
class WayRound:
    purpose: str
    """What it does, as in "make ids from the inputs"."""
    option: str
    value: Json | str
    is_example: bool = False
    """The user has to choose the value."""

    def __str__(self) -> str:
        value = json.dumps(self.value, ensure_ascii=False).replace(": null}", ": None}")
        return f"To {self.purpose}, pass {'something like ' * self.is_example}{self.option}={value}."


class Avoidable(EvalkitError):
    """`problem` holds no Python."""

    def __init__(self, problem: str, way_round: WayRound | None, offer: str = "") -> None:
        super().__init__(" ".join(filter(None, [problem, str(way_round or ""), offer])))
        self.problem, self.way_round = problem, way_round


class AvoidableCell(ValueError):
    def __init__(self, problem: str, way_round: WayRound) -> None:
        super().__init__(problem)
        self.way_round = way_round
