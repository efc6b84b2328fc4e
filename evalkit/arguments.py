"""Checks on the numbers that users pass. numpy's whole numbers are taken, and True is not."""

from numbers import Integral

from evalkit.errors import EvalkitError


def whole_number(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise EvalkitError(f"{name} must be a whole number, 1 or more, not {value!r}.")
    return int(value)


def checked_seed(seed: object) -> int:
    if isinstance(seed, bool) or not isinstance(seed, Integral):
        raise EvalkitError(f"seed must be a whole number, not {seed!r}.")
    return int(seed)
