"""Opening someone else's evidence. Its values can have any shape, so they are checked before anything is shown."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from jinja2 import TemplateError
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from evalkit.analysis.card import card_summary
from evalkit.analysis.rows import current_rows
from evalkit.errors import EvalkitError
from evalkit.evidence.bundle import run_in
from evalkit.json_schema import PUBLISHED
from evalkit.runs.stored import CALLS, CASES, GRADES, RECORD, REPLIES, StoredRun
from evalkit.types import Case, Json
from evalkit.wording import clip

_ODD_VALUE = (ArithmeticError, AttributeError, LookupError, RecursionError, TemplateError, TypeError, ValueError)
_NUMBER = (int, float)
_KINDS: Mapping[str, tuple[type, ...]] = {
    **dict.fromkeys(("reasoning", "finish_reason", "served_model", "time", "cause", "reason", "grader"), (str,)),
    **dict.fromkeys(("name", "message", "call_id"), (str,)),
    **dict.fromkeys(("input_tokens", "output_tokens", "cost_usd", "latency_s", "score", "retries"), _NUMBER),
    **dict.fromkeys(("request", "extra", "sent", "detail"), (dict,)),
    "parts": (dict, str),
    **dict.fromkeys(("tool_calls", "messages", "grades"), (list,)),
    **dict.fromkeys(("passed", "unsure"), (bool,)),
}
"""What views compute with. It is looser than the schema's types, since an honest app may count 3.0 tokens."""


class Malformed(EvalkitError):
    """The file opens, but what it holds is not a run that evalkit wrote."""


def open_run(files: Mapping[str, bytes], what: str) -> StoredRun:
    """A run that every view can show. `what` names the file in messages."""
    with distrusting(what):
        stored = run_in(files, what)
        record: Json = dict(stored.record)
        if error := best_match(_validator().iter_errors(record)):
            raise _malformed(what, f"in {RECORD}, {clip(error.json_path, 60)} does not fit the published schema")
        for name, lines in (
            (REPLIES, stored.replies.values()),
            (GRADES, stored.grades.values()),
            (CALLS, stored.calls),
        ):
            if odd := next((key for line in lines for key in _odd_keys(line)), None):
                raise _malformed(what, f"a value of '{odd}' in {name} is of the wrong kind")
        if len({case.id for case in stored.cases}) < len(stored.cases):
            raise _malformed(what, "two of its cases have one id")
        if not all(map(_is_case, stored.cases)):
            raise _malformed(what, f"a case in {CASES} is not as evalkit writes one")
        if stored.attempts > max(len(stored.replies), 1_000):
            raise _malformed(what, "it claims far more attempts than it has replies")
        card_summary(stored, current_rows(stored))
    return stored


@contextmanager
def distrusting(what: str) -> Iterator[None]:
    """For work on a stranger's values, where an odd one must end in advice and not in a traceback."""
    try:
        yield
    except _ODD_VALUE as error:
        raise _malformed(what, f"one of its values is not as evalkit writes it ({clip(repr(error), 60)})") from None


def _odd_keys(line: Mapping[str, Any]) -> Iterator[str]:
    for key, value in line.items():
        if value is not None and key in _KINDS and not _fits(value, _KINDS[key]):
            yield key
    for part in filter(None, (*(line.get("grades") or ()), line.get("error"), line.get("request"))):
        yield from _odd_keys(part)


def _is_case(case: Case) -> bool:
    texts = [*(case.choices or ()), *(text for file in case.files.values() for text in file.to_json().values())]
    texts += [] if isinstance(case.input, str) else [message["role"] for message in case.input]
    return isinstance(case.choices, list | None) and all(isinstance(text, str) for text in texts)


def _fits(value: Any, kinds: tuple[type, ...]) -> bool:
    if type(value) is list:
        return list in kinds and all(isinstance(item, dict) for item in value)
    return type(value) in kinds and (type(value) not in _NUMBER or 0 <= value < math.inf)


@cache
def _validator() -> Draft202012Validator:
    return Draft202012Validator(json.loads(PUBLISHED.read_text(encoding="utf-8")))


def _malformed(what: str, why: str) -> Malformed:
    return Malformed(f"{what} is damaged or was altered: {why}. Ask its sender to export it again.")
