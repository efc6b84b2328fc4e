"""Whether a value read from a file is of a type in `schema`. Importing pydantic takes longer than opening a run."""

from collections.abc import Callable, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, TypeAlias, TypeGuard, TypeVar, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

T = TypeVar("T")
_Check: TypeAlias = Callable[[object], bool]

_IN_JSON: dict[object, set[type]] = {
    **{kind: {kind} for kind in (str, int, bool, NoneType, dict, list)},
    float: {float, int},
    Sequence: {list},
    Any: {str, int, float, bool, NoneType, dict, list},
}


def fits(value: object, kind: type[T]) -> TypeGuard[T]:
    """Whether every key that `kind` knows holds what it should. Unknown keys may hold anything."""
    return _check(kind, True)(value)


def fits_in_outline(value: object, kind: type[T]) -> TypeGuard[T]:
    """As `fits`, but only for required keys and for parts that have some.

    A provider or the user's own code may have put anything in the rest, and a paid reply must not be lost for that.
    """
    return _check(kind, False)(value)


def figure_keys(*kinds: type) -> tuple[str, ...]:
    """The keys that hold only numbers, truth values or fixed words, in the order declared."""
    hints = [(key, hint) for kind in kinds for key, hint in get_type_hints(kind).items()]
    with_text = {key for key, hint in hints if _may_hold_text(hint)}
    return tuple(dict.fromkeys(key for key, _ in hints if key not in with_text))


def _may_hold_text(kind: Any) -> bool:
    if kind in (bool, int, float, NoneType) or get_origin(kind) is Literal:
        return False
    return not get_args(kind) or any(map(_may_hold_text, get_args(kind)))


def _compile(kind: Any, whole: bool) -> _Check:
    origin, parts = get_origin(kind), get_args(kind)
    if types := _plain_types(kind, whole):
        return lambda value: type(value) in types
    if is_typeddict(kind):
        return _keys_check(kind, whole)
    if origin is Literal:
        return lambda value: value in parts
    if origin in (Annotated, NotRequired):
        return _check(parts[0], whole)
    if origin in (Union, UnionType):
        first, rest = _check(parts[0], whole), _check(Union[parts[1:]], whole)  # noqa: UP007
        return lambda value: first(value) or rest(value)
    item = _check(parts[-1], whole)
    if origin is dict:
        return lambda value: type(value) is dict and all(map(item, value.values()))
    return lambda value: type(value) is list and all(map(item, value))


_check: Callable[[object, bool], _Check] = cache(_compile)


def _keys_check(kind: Any, whole: bool) -> _Check:
    required = kind.__required_keys__
    hints = {key: hint for key, hint in get_type_hints(kind).items() if whole or key in required or _has_keys(hint)}
    # Most values need only a look at their type, in plain loops since a run has many lines.
    plain = [(key, types) for key, hint in hints.items() if (types := _plain_types(hint, whole))]
    nested = [(key, _check(hint, whole)) for key, hint in hints.items() if not _plain_types(hint, whole)]

    def check(value: object) -> bool:
        if type(value) is not dict or not value.keys() >= required:
            return False
        for key, types in plain:
            if key in value and type(value[key]) not in types:
                return False
        for key, fitting in nested:  # noqa: SIM110
            if key in value and not fitting(value[key]):
                return False
        return True

    return check


def _plain_types(kind: Any, whole: bool) -> set[type]:
    """The types that a value may have, if nothing else about it needs checking."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        options = [_plain_types(part, whole) for part in parts]
        return set().union(*options) if all(options) else set()
    if origin in _IN_JSON and (parts[-1] is Any or not (whole or _has_keys(kind))):
        return _IN_JSON[origin]
    return _IN_JSON.get(kind, set())


def _has_keys(kind: Any) -> bool:
    return is_typeddict(kind) or any(map(_has_keys, get_args(kind)))
