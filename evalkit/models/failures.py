"""Turning litellm's exceptions into what the runner should do, and what the user should hear."""

import difflib
import json
import math
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from evalkit.models.base import CallFailure
from evalkit.models.catalogue import model_names
from evalkit.models.endpoints import Endpoint
from evalkit.models.keys import forget_typed, redact
from evalkit.wording import clip, listing

_WRAPPING = re.compile(
    r"^(?:\s*(?:litellm\.)?\w*(?:Error|Exception|Timeout)(?:\s*[:-]|(?= \w+Error))|\s*Error code: \d+ -)+\s*"
)
_JSON_MESSAGE = re.compile(r'"(?:message|error|detail|msg)"\s*:\s*("(?:[^"\\]|\\.)*")')
_SPENT = re.compile(
    r"insufficient_quota|credit balance|insufficient (?:credits|balance)|exceeded your current quota, please check"
    r"(?!.*per.?minute)|per.?day\b|daily (?:quota|limit)|budget has been exceeded",
    re.IGNORECASE | re.DOTALL,
)
_TOO_LONG = re.compile(r"context.(?:length|window)|too (?:long|large)|maximum context", re.IGNORECASE)
_FILTERED = re.compile(r"content.(?:policy|filter|management)", re.IGNORECASE)
_REJECTED = re.compile(
    r"unsupported|not supported|n[o']t support|unrecogni[sz]ed|unknown (?:parameter|field)|not permitted|not allowed"
    r"|deprecated|may only be|cannot both|must be (?:greater|less)|only the default",
    re.IGNORECASE,
)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|invalid model|not a valid model|model\b.{0,80}not (?:found|exist)|is pinned to", re.IGNORECASE
)
_BAD_KEY = re.compile(r"API key not valid|API_KEY_INVALID")
_UNREACHED = re.compile(r"Cannot connect to host|Connection refused|All connection attempts failed")
_WIRE_NAMES = {
    "max_tokens": ("max_tokens", "max_completion_tokens", "max_output_tokens"),
    "reasoning": ("reasoning", "reasoning_effort", "thinking"),
    "stop": ("stop", "stop_sequences"),
}


@dataclass(frozen=True)
class Target:
    """Who was called, for the wording of a failure."""

    name: str
    endpoint: Endpoint
    settings: tuple[str, ...]
    """The names of the decoding settings that were sent."""

    @property
    def server(self) -> str:
        return self.endpoint.address or self.endpoint.provider or self.name


def classify(error: Exception, target: Target) -> CallFailure:
    """By class, then status, then text. The result holds no key and no link to `error`."""
    classes = {kind.__name__ for kind in type(error).__mro__}
    status = getattr(error, "status_code", None)
    evidence = " ".join(f"{link} {getattr(link, 'body', None) or ''}" for link in _chain(error))
    said = _provider_words(error)
    advice = _setup_advice(classes, status, evidence, said, target)
    if advice:
        return CallFailure("setup", f"{advice} The error was: {said}")
    if "ContentPolicyViolationError" in classes or (status == 400 and _FILTERED.search(evidence)):
        return CallFailure("case", f"The provider's content filter blocked this case: {said}")
    if "ContextWindowExceededError" in classes or status == 413 or (status in (400, 429) and _TOO_LONG.search(said)):
        return CallFailure("case", f"This case is too long for {target.name}: {said}")
    if status == 429:
        return CallFailure("rate_limit", f"The provider's rate limit was reached: {said}", retry_after=_wait(error))
    if "Timeout" in classes:
        return CallFailure("timeout", f"{target.name} timed out: {said}", retry_after=_wait(error))
    if _UNREACHED.search(evidence):
        advice = "Check the address, that the server is running, and any proxy settings."
        return CallFailure("passing", f"Could not reach {target.server}. {advice}")
    if not isinstance(status, int) or (400 <= status < 500 and status != 409):
        return CallFailure("case", f"{target.name} did not accept this request: {said}")
    return CallFailure("passing", f"The call to {target.name} failed: {said}", retry_after=_wait(error))


def close_names(name: str, providers: Iterable[str]) -> str:
    """A suggestion from litellm's table, with a leading space, or nothing."""
    known = {listed.partition("/")[2]: listed for provider in providers for listed in model_names(provider)}
    close = difflib.get_close_matches(name.partition("/")[2] or name, known, n=1, cutoff=0.75)
    return f" Did you mean '{known[close[0]]}'?" if close and known[close[0]] != name else ""


def _setup_advice(classes: set[str], status: object, evidence: str, said: str, target: Target) -> str | None:
    """What to change, for faults that every other case would meet too."""
    if "CERTIFICATE_VERIFY_FAILED" in evidence or "SSLCertVerificationError" in evidence:
        return (
            f"The certificate of {target.server} is not trusted. Add your company's authority to the system, "
            "or name its file in SSL_CERT_FILE, then restart Python."
        )
    if status == 402 or (status in (400, 403, 429) and _SPENT.search(evidence)):
        return f"The quota or credit for {target.name} is spent. Add credit or wait for it to reset, then run again."
    if status == 401 or _BAD_KEY.search(evidence):
        forget_typed()
        return _key_advice(target)
    if status == 403 and not _FILTERED.search(evidence):
        return f"{target.server} does not allow this key to use {target.name}. Check the account's access."
    if status == 404 or (status in (400, 500) and _NO_SUCH_MODEL.search(said)):
        endpoint = target.endpoint
        hint = "" if endpoint.url else close_names(target.name, [endpoint.provider or ""])
        check = "Check the name and the address." if endpoint.url else "Check the name."
        return f"{target.server} has no model '{target.name}'.{hint or ' ' + check}"
    rejected = [name for name in target.settings if _mentions(said, name)]
    if "UnsupportedParamsError" in classes or (status in (400, 422) and rejected and _REJECTED.search(said)):
        what = listing(rejected) or "one of its settings"
        return f"{target.name} does not accept {what} as given. Remove or change that setting, and run again."
    if "ImportError" in classes or "No module named" in evidence:
        return f"{target.name} needs a package that is not installed."
    return None


def _key_advice(target: Target) -> str:
    variable = target.endpoint.key_variable
    if variable:
        return f"{target.server} refused the key in {variable}. Check that it is whole and has not expired."
    return (
        f"{target.server} refused the call. If it needs a key, name the variable that holds it as api_key_env: "
        "a provider's key is not sent to another address otherwise."
    )


def _mentions(text: str, setting: str) -> bool:
    return any(re.search(rf"\b{re.escape(name)}\b", text) for name in _WIRE_NAMES.get(setting, (setting,)))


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


def _wait(error: Exception) -> float | None:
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
