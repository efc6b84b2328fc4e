"""Turning a failed call into what the runner should do, and what the user should hear."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from evalkit.models.base import CallFailure
from evalkit.models.catalogue import model_names, retirement_notice
from evalkit.models.endpoints import Endpoint
from evalkit.models.fault_evidence import Evidence
from evalkit.models.keys import forget_typed
from evalkit.models.ollama import is_ollama
from evalkit.models.sent_settings import WIRE_NAMES
from evalkit.wording import listing

_SPENT = re.compile(
    r"insufficient_quota|credit balance|insufficient (?:credits|balance|funds)|per.?day|daily (?:quota|limit)"
    r"|budget has been exceeded|reached your specified\b.{0,30}\blimit|spend(?:ing)?.(?:limit|cap)|billing.hard.limit"
    r"|key limit exceeded|used all available credits|limit: 0\b",
    re.IGNORECASE,
)
# Gemini says this of its limit by the minute too.
_QUOTA = re.compile(r"exceeded your current quota", re.IGNORECASE)
_BY_THE_MINUTE = re.compile(r"per.?min|\b[RT]PM\b", re.IGNORECASE)
_THIRD_OF_A_MINUTE = 21.0
_TOO_LONG = re.compile(r"context.(?:length|window|size)|too (?:long|large)|maximum context", re.IGNORECASE)
_REJECTED = re.compile(
    r"unsupported|not supported|n[o']t support|unrecogni[sz]ed|unknown (?:parameter|field)|not permitted|not allowed"
    r"|deprecated|may only be|cannot both|must be (?:greater|less)|only the default",
    re.IGNORECASE,
)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|invalid model|not a valid model|model\b.{0,80}not (?:found|exist)|is pinned to"
    r"|model\b.{0,80}(?:has been (?:decommissioned|deprecated|retired)|end of its life|no longer available)",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"API key not valid|API_KEY_INVALID")
_UNTRUSTED = re.compile("CERTIFICATE_VERIFY_FAILED|SSLCertVerificationError")
_UNREACHED = re.compile(r"Cannot connect to host|Connection refused|All connection attempts failed")
_SHORTEST_TELLING_NAME = 7


@dataclass(frozen=True)
class Target:
    """Who was called, for the wording of a failure."""

    name: str
    endpoint: Endpoint
    settings: tuple[str, ...]
    """The names of the decoding settings that were given."""
    extra_body: tuple[str, ...]

    @property
    def server(self) -> str:
        return self.endpoint.address or self.endpoint.provider or self.name


def classify(error: Evidence, target: Target) -> CallFailure:
    """By class, then status, then text. The result holds no key."""
    status, said, wait = error.status, error.said, error.retry_after
    if advice := _setup_advice(error, target):
        lacks_key = status == 401 and not target.endpoint.key_variable
        return CallFailure("setup", f"{advice} The error was: {said}", settings=["api_key_env"] if lacks_key else [])
    if refusal := _refused_settings(error, target):
        return refusal
    if (
        "ContextWindowExceededError" in error.classes
        or status == 413
        or (status in (400, 429) and _TOO_LONG.search(said))
    ):
        advice = " Give the model a larger context." if is_ollama(target.endpoint.provider) else ""
        return CallFailure("case", f"This case is too long for {target.name}.{advice} The error was: {said}")
    if status == 429:
        wait = _THIRD_OF_A_MINUTE if wait is None and _BY_THE_MINUTE.search(error.text) else wait
        return CallFailure("rate_limit", f"The provider's rate limit was reached: {said}", retry_after=wait)
    if "Timeout" in error.classes:
        return CallFailure("timeout", f"{target.name} timed out: {said}", retry_after=wait)
    if _UNREACHED.search(error.text):
        advice = "Check the address, that the server is running, and any proxy settings."
        return CallFailure("passing", f"Could not reach {target.server}. {advice}")
    if status is None or (400 <= status < 500 and status != 409 and not error.is_unreadable):
        return CallFailure("case", f"{target.name} did not accept this request: {said}")
    message = f"The call to {target.name} failed: {said}"
    return CallFailure("passing", message, retry_after=wait, may_be_billed=not error.was_refused)


def close_names(name: str, providers: Iterable[str]) -> str:
    """A suggestion from the models in service, with a leading space, or nothing."""
    known = {listed.partition("/")[2]: listed for provider in providers for listed in model_names(provider)}
    close = difflib.get_close_matches(name.partition("/")[2] or name, known, n=1, cutoff=0.75)
    return f" Did you mean '{known[close[0]]}'?" if close and known[close[0]] != name else ""


def _setup_advice(error: Evidence, target: Target) -> str | None:
    """What to change, for faults that every other case would meet too."""
    status = error.status
    if _UNTRUSTED.search(error.text):
        return (
            f"The certificate of {target.server} is not trusted. Add your company's authority to the system, "
            "or name its file in SSL_CERT_FILE, then restart Python."
        )
    if status == 402 or (status in (400, 403, 429) and _is_spent(error)):
        return f"The quota or credit for {target.name} is spent. Add credit or wait for it to reset, then run again."
    if status == 401 or _BAD_KEY.search(error.text):
        forget_typed()
        return _key_advice(target)
    if status == 403:
        return f"{target.server} does not allow this key to use {target.name}. Check the account's access."
    if status in (404, 410) or (status in (400, 500) and _NO_SUCH_MODEL.search(error.said)):
        return retirement_notice(target.name) or _name_advice(target)
    if "ImportError" in error.classes or "No module named" in error.text:
        return f"{target.name} needs a package that is not installed."
    return None


def _is_spent(error: Evidence) -> bool:
    passes_soon = error.retry_after is not None or _BY_THE_MINUTE.search(error.text)
    return bool(_SPENT.search(error.text) or (_QUOTA.search(error.text) and not passes_soon))


def _refused_settings(error: Evidence, target: Target) -> CallFailure | None:
    named = [name for name in target.settings if _mentions(error.said, name)]
    extra = [name for name in target.extra_body if _mentions(error.said, name)]
    by_server = error.status in (400, 422) and (named or extra) and _REJECTED.search(error.said)
    if not by_server and "UnsupportedParamsError" not in error.classes:
        return None
    what = listing([*named, *extra]) or "one of its settings"
    advice = f"{target.name} does not accept {what} as given. Remove or change that setting, and run again."
    settings = dict.fromkeys([*named, *(["extra_body"] if extra else [])])
    return CallFailure("setup", f"{advice} The error was: {error.said}", settings=list(settings))


def _key_advice(target: Target) -> str:
    variable = target.endpoint.key_variable
    if variable:
        return f"{target.server} refused the key in {variable}. Check that it is whole and has not expired."
    return (
        f"{target.server} refused the call. If it needs a key, name the variable that holds it as api_key_env: "
        "a provider's key is not sent to another address otherwise."
    )


def _name_advice(target: Target) -> str:
    endpoint = target.endpoint
    if is_ollama(endpoint.provider):
        advice = f" Check the name, or fetch it with: ollama pull {target.name.partition('/')[2]}."
    elif endpoint.url:
        advice = " Check the name and the address."
    else:
        advice = close_names(target.name, [endpoint.provider or ""]) or " Check the name."
    return f"{target.server} has no model '{target.name}'.{advice}"


def _mentions(text: str, setting: str) -> bool:
    """A short name on the wire, such as `format`, is an everyday word in a message."""
    others = [name for name in WIRE_NAMES.get(setting, ()) if len(name) >= _SHORTEST_TELLING_NAME]
    return any(re.search(rf"\b{re.escape(name)}\b", text) for name in (setting, *others))
