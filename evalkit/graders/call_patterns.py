"""What a case accepts of a tool call or a state, and how a value differs from that."""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evalkit.graders.expected import BadCase, parsed_json
from evalkit.graders.transcript import Call, shown_value, wire_name
from evalkit.types import Json
from evalkit.wording import listing

CALL_EXAMPLE = '{"name": "find_order", "arguments": {"order_id": "A17"}}'
_RULE_KEYS = {"one_of", "any", "optional"}
_ROUNDING = 1e-10


@dataclass(frozen=True)
class Matcher:
    strict: bool = False
    """Compare text as typed, rather than ignoring case and spacing."""
    extras: bool = False
    """Allow keys that the pattern does not mention."""
    converts: bool = False
    """Take "5" for 5 and "true" for true, as a tool that is run does."""

    def faults(self, pattern: Any, value: Any, path: str = "") -> Iterator[str]:
        """Each way in which a value is not what a pattern accepts."""
        if _is_rule(pattern):
            yield from self._against_rule(pattern, value, path)
        elif isinstance(pattern, dict) and isinstance(value, dict):
            yield from self._against_keys(pattern, value, f"{path}." if path else "")
        elif isinstance(pattern, list) and isinstance(value, list | tuple) and len(pattern) == len(value):
            for place, (wanted, item) in enumerate(zip(pattern, value, strict=True)):
                yield from self.faults(wanted, item, f"{path}[{place}]")
        elif not self._same(pattern, value):
            yield f"{path} is {shown_value(value)}; expected {shown_value(pattern)}"

    def _against_rule(self, rule: Json, value: Any, path: str) -> Iterator[str]:
        if rule.get("any") or (value is None and rule.get("optional")):
            return
        options = rule.get("one_of") or []
        if len(options) == 1:
            yield from self.faults(options[0], value, path)
        elif all(any(self.faults(option, value, path)) for option in options):
            wanted = listing((shown_value(option) for option in options if option != ""), last="or", limit=5)
            yield f"{path} is {shown_value(value)}; expected {wanted or 'it to be left out'}"

    def _against_keys(self, pattern: Json, value: Json, prefix: str) -> Iterator[str]:
        for key, wanted in pattern.items():
            if key in value:
                yield from self.faults(wanted, value[key], f"{prefix}{key}")
            elif not (_is_rule(wanted) and wanted.get("optional")):
                yield f"{prefix}{key} is missing"
        if not self.extras:
            yield from (f"{prefix}{key} was not expected" for key in value if key not in pattern)

    def _same(self, wanted: Any, value: Any) -> bool:
        if isinstance(wanted, str) and isinstance(value, str) and not self.strict:
            return _folded(wanted) == _folded(value)
        if self.converts and isinstance(value, str) and isinstance(wanted, int | float):
            value = parsed_json(value.casefold())
        if isinstance(value, float) and not value.is_integer() and type(wanted) in (int, float):
            # A tool that takes 33.3 from 100.1 leaves 66.79999999999998.
            return math.isclose(wanted, value, rel_tol=_ROUNDING, abs_tol=0 if wanted else _ROUNDING)
        return bool(wanted == value) and isinstance(wanted, bool) == isinstance(value, bool)


@dataclass(frozen=True)
class WantedCall:
    name: str
    arguments: Json | None = None
    """None accepts any."""

    def __str__(self) -> str:
        plain = {key: _first_accepted(value) for key, value in (self.arguments or {}).items()}
        return str(Call(self.name, plain)) if plain else self.name

    def names(self, call: Call) -> bool:
        return wire_name(call.name) == wire_name(self.name)

    def faults(self, call: Call, matcher: Matcher) -> list[str]:
        if not self.names(call):
            return [f"it is not {self.name}"]
        if not isinstance(call.arguments, dict):
            return ["the arguments are not a valid JSON object"]
        return [] if self.arguments is None else list(matcher.faults(self.arguments, call.arguments))


def wanted_call(given: Any) -> WantedCall:
    """From a tool's name, a call with `name` and `arguments`, or BFCL's `{name: {argument: [accepted values]}}`."""
    item = parsed_json(given)
    if isinstance(item, dict) and item.get("type") == "function" and isinstance(item.get("function"), dict):
        item = item["function"]
    if isinstance(item, str) and wire_name(item) == item.strip().replace(".", "_"):
        return WantedCall(item.strip())
    if isinstance(item, dict) and isinstance(item.get("name"), str) and item.keys() <= {"name", "arguments"}:
        arguments = parsed_json(item.get("arguments"))
        if isinstance(arguments, dict | None):
            check_rules(arguments)
            return WantedCall(item["name"], arguments)
    if isinstance(item, dict) and len(item) == 1:
        [(name, accepted)] = item.items()
        if isinstance(accepted, dict) and all(isinstance(values, list) for values in accepted.values()):
            return WantedCall(name, _from_bfcl(accepted))
    raise BadCase("names a tool call that can't be read", f"Give a tool's name, or write {CALL_EXAMPLE}.", given)


def check_rules(pattern: Any) -> None:
    if _is_rule(pattern) and not (pattern.get("any") is True or isinstance(pattern.get("one_of"), list)):
        fix = 'Write {"one_of": ["a", "b"]} or {"any": true}, adding "optional": true if it may be left out.'
        raise BadCase("has a rule for a value that can't be read", fix, pattern)
    for part in pattern.values() if isinstance(pattern, dict) else pattern if isinstance(pattern, list) else ():
        check_rules(part)


def _is_rule(pattern: Any) -> bool:
    return isinstance(pattern, dict) and pattern.keys() <= _RULE_KEYS and bool(pattern.keys() - {"optional"})


def _from_bfcl(value: Any) -> Any:
    """At every depth, each key lists its accepted values, and "" among them lets it be left out."""
    if isinstance(value, list):
        return [_from_bfcl(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: {"one_of": _from_bfcl(values), "optional": "" in values} if isinstance(values, list) else values
        for key, values in value.items()
    }


def _first_accepted(pattern: Any) -> Any:
    return next((value for value in pattern.get("one_of") or () if value != ""), "…") if _is_rule(pattern) else pattern


def _folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).casefold().split())
