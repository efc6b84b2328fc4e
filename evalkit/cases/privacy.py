"""Personal data and keys, found by their shape. Names and street addresses have none, and are not found."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from evalkit.cases.findings import CaseFinding, each
from evalkit.types import Case, as_text
from evalkit.wording import count, listing

KEY = "key"


def _passes_luhn(text: str) -> bool:
    digits = [int(digit) for digit in reversed(text) if digit.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_iban(text: str) -> bool:
    compact = text.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in compact[4:] + compact[:4])) % 97 == 1


_SHAPES: dict[str, tuple[str, Callable[[str], bool]]] = {
    KEY: (
        r"\b(?:sk-(?=[\w-]{0,200}\d)[\w-]{20,}|[sr]k_live_\w{16,}|AKIA[0-9A-Z]{16}|AIza[\w-]{35}|gh[pousr]_\w{30,}"
        r"|hf_[A-Za-z0-9]{30,}|xox[abprs]-[\w-]{10,}|eyJ[\w-]{10,500}\.eyJ[\w-]{10,}\.[\w-]+"
        r"|(?i:password|api[ _]?key|secret)(?: is|\s?[:=])\s?(?=\S{0,40}\d)\S{8,})"
        r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----",
        bool,
    ),
    "email address": (r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,4}\.[A-Za-z]{2,24}\b", bool),
    "bank account": (r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b", _is_iban),
    "card number": (r"(?<![\d.-])[3-6]\d{3}(?:[ -]?\d){11,12}(?!\d)", _passes_luhn),
    "social security number": (r"(?<![\d-])\d{3}-\d{2}-\d{4}(?![\d-])", bool),
    "phone number": (
        r"(?<![\w+])\+[1-9](?:[ .()-]{0,2}\d){8,13}(?!\d)|(?<![\w-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}(?![\d-])"
        r"|(?<![\w.-])0\d{2,4} \d{3,4} ?\d{3,4}(?!\d)",
        bool,
    ),
}
_PATTERNS = {name: (re.compile(pattern, re.ASCII), confirm) for name, (pattern, confirm) in _SHAPES.items()}
# Most text has none of these, and one quick look saves six searches.
_WORTH_A_LOOK = re.compile(
    r"@|\d{3}|\+\d|sk-|k_live|AKIA|AIza|gh._|hf_|xox|eyJ|BEGIN|assword|ecret|(?i:api.?key)|PASS|SECR"
)


def sensitive_spans(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    for name, (pattern, confirm) in _PATTERNS.items() if _WORTH_A_LOOK.search(text) else ():
        yield from ((name, match.span()) for match in pattern.finditer(text) if confirm(match[0]))


def _sensitive_kinds(text: str) -> list[str]:
    return list(dict.fromkeys(name for name, _ in sensitive_spans(text)))


def masked(text: str) -> str:
    """A report that warns of a key must not repeat it."""
    for name in _sensitive_kinds(text):
        text = _PATTERNS[name][0].sub(f"[{name}]", text)
    return text


def sensitive_data(cases: Sequence[Case]) -> Iterator[CaseFinding]:
    found = [(case, kinds) for case in cases if (kinds := _sensitive_kinds(_all_text(case)))]
    if keys := [case for case, kinds in found if KEY in kinds]:
        title = f"{count(len(keys), 'case seems', 'cases seem')} to hold a key or a password"
        advice = "It would be stored with each run, and may be sent to the provider. Remove it, and have it changed."
        yield CaseFinding("secret", "problem", title, advice, each(keys))
    if personal := [case for case, kinds in found if kinds != [KEY]]:
        names = listing(dict.fromkeys(kind for _, kinds in found for kind in kinds if kind != KEY))
        title = f"{count(len(personal), 'case seems', 'cases seem')} to hold personal data ({names})"
        advice = "Replace it with made-up values, unless you may send it to the provider and share it with the results."
        yield CaseFinding("personal_data", "warning", title, advice, each(personal))


def _all_text(case: Case) -> str:
    texts = (file.content for file in case.files.values() if file.content and file.media_type == "text/plain")
    cells = map(as_text, (case.expected, case.choices, *case.fields.values()))
    return "\n".join((case.input_text, *cells, *(text.decode("utf-8", "replace") for text in texts)))
