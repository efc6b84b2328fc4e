"""What can be read from one of litellm's exceptions. Providers differ most in their words, so those are read too."""

import json
import math
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Self

from evalkit.models.keys import redact
from evalkit.wording import clip

_WRAPPING = re.compile(
    r"^(?:\s*(?:litellm\.)?\w*(?:Error|Exception|Timeout)(?:\s*[:-]|(?= \w+Error))|\s*Error code: \d+ -)+\s*"
)
_JSON_MESSAGE = re.compile(r'"(?:message|error|detail|msg)"\s*:\s*("(?:[^"\\]|\\.)*")')
_BLOCKED_CODE = re.compile(
    r"""["'](?:code|type)["']:\s*["'](?:content_filter|content_policy_violation|cyber_policy|data_?inspection_?failed"""
    r"""|moderation_blocked|ResponsibleAIPolicyViolation)["']""",
    re.IGNORECASE,
)
_BLOCKED_WORDS = re.compile(
    r"(?:input|prompt|content) was flagged|content (?:management|filtering) policy|content exists risk"
    r"|violat\w+ (?:our )?(?:usage|content) (?:polic|guideline)|limited access to this content for safety"
    r"|(?:rejected|blocked)\b.{0,30}\b(?:safety system|content (?:filter|policy))|may contain inappropriate content",
    re.IGNORECASE,
)
_UNIT_S = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_SPAN = re.compile(r"(\d+(?:\.\d+)?) ?(ms|[smh])", re.IGNORECASE)
_STATED_WAIT = re.compile(
    r"""(?:retry_?delay\W{1,8}|(?:retry|try again) (?:in|after) )((?:\d+(?:\.\d+)? ?(?:ms|[smh]))+)""", re.IGNORECASE
)


@dataclass(frozen=True, repr=False)
class Evidence:
    classes: frozenset[str]
    status: int | None
    """litellm's, which it makes up when the server gave none."""
    was_refused: bool
    """Whether the server itself answered with an error status."""
    is_unreadable: bool
    """A success that litellm could make nothing of, which it calls a 422."""
    text: str
    """All that the error and its causes say. It may hold a key, and quote the prompt."""
    said: str
    """The server's own sentence, which is safe to show."""
    retry_after: float | None

    @classmethod
    def of(cls, error: Exception) -> Self:
        status = getattr(error, "status_code", None)
        text = " ".join(f"{link} {getattr(link, 'body', None) or ''}" for link in _chain(error))
        wait = _wait_in_headers(error)
        was_refused = any(type(link).__name__.endswith("HTTPStatusError") for link in _chain(error))
        return cls(
            classes=frozenset(kind.__name__ for kind in type(error).__mro__),
            status=status if isinstance(status, int) else None,
            was_refused=was_refused,
            is_unreadable=not was_refused and any(getattr(link, "status_code", 0) == 422 for link in _chain(error)),
            text=text,
            said=_provider_words(error),
            retry_after=_stated_wait(text) if wait is None else wait,
        )

    @property
    def is_blocked_prompt(self) -> bool:
        """A web page that says so comes from a company's proxy, and is no decision of the provider's."""
        if self.status not in (400, 403, 422, 451) or "<html" in self.text.lower():
            return False
        return bool(_BLOCKED_CODE.search(self.text) or _BLOCKED_WORDS.search(self.said))


def _stated_wait(text: str) -> float | None:
    """As in `"retryDelay": "20s"` or `try again in 1m2.5s`. One may be rounded down, so the longest counts."""
    waits = [
        sum(float(amount) * _UNIT_S[unit.lower()] for amount, unit in _SPAN.findall(stated))
        for stated in _STATED_WAIT.findall(text)
    ]
    return max(waits, default=None)


def _chain(error: BaseException | None, longest: int = 8) -> Iterator[BaseException]:
    while error is not None and (longest := longest - 1) >= 0:
        yield error
        error = error.__cause__ or error.__context__


def _provider_words(error: Exception) -> str:
    """The server's own sentence, without litellm's wrapping, tracebacks or advice to drop settings."""
    text = redact(str(error)).partition("Traceback (most recent call last)")[0]
    # Servers built on FastAPI say it in `detail`, which litellm's own text leaves out.
    bodies = (json.dumps(getattr(link, "body", None), default=str) for link in _chain(error))
    if quoted := next(filter(None, map(_JSON_MESSAGE.search, (text, *bodies))), None):
        try:
            text = redact(json.loads(quoted[1]))
        except ValueError:
            text = redact(quoted[1])
    text = re.split(r"To drop |If you want to use these params|Handle with `", _WRAPPING.sub("", text))[0]
    if "<html" in text.lower():
        text = re.sub(r"<[^<>]*>", " ", text)
    return clip(re.sub(r"^code: ", "status ", text), 400) or type(error).__name__


def _wait_in_headers(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = headers.get("retry-after-ms") or headers.get("retry-after") or ""
    try:
        seconds = float(value) / (1000 if headers.get("retry-after-ms") else 1)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None
