"""What looks personal by its shape alone. These err towards listing, since a person reads the list."""

from collections.abc import Iterator

import regex

from evalkit.cases.privacy import sensitive_spans
from evalkit.evidence.redact.words import Span

_NAMED = r"\p{Lu}[\p{L}'’.-]*"
_NUMBER = r"\d{1,5}[A-Za-z]?\b"
_STREETS = (
    rf"\b{_NUMBER},? (?:(?:{_NAMED}|\d+(?:st|nd|rd|th)) ){{1,3}}(?i:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way"
    r"|boulevard|blvd|court|ct|close|place|pl|square|terrace|crescent|gardens|grove|highway|parkway|circle|row|hill)\b",
    rf"\b{_NUMBER} (?:\p{{Ll}}{{3,}} ){{1,2}}(?:street|road|avenue|lane|boulevard|crescent)\b",
    rf"\b(?:{_NAMED}[ -]){{0,2}}\p{{L}}*(?i:straße|strasse|str\.|weg|platz|allee|gasse|damm|ufer|straat|laan|gracht"
    rf"|plein|gatan|vägen|gade|vej|veien|katu) {_NUMBER}",
    rf"\b{_NUMBER}(?: bis| ter)?,? (?i:rue|avenue|boulevard|allée|impasse|chemin|quai)(?: [\p{{L}}'’-]+){{1,3}}",
    r"\b(?:Calle|calle|C/|Avenida|avenida|Avda\.|Av\.|Plaza|Paseo|Carrer|Rua|rua|Praça|Travessa|Via|Viale|Piazza|Corso"
    rf"|ul\.|ulica|ул\.|улица|проспект)(?: [\p{{L}}'’.-]+){{1,4}},? (?:n[º°.]+ ?|д\. ?)?{_NUMBER}",
    r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\bP\.? ?O\.? Box \d+|〒 ?\d{3}-\d{4}",
    r"[\p{Han}]{1,8}[市区區町村][\p{Han}\p{Hiragana}\p{Katakana}]{0,10}\d+(?:丁目|番地|号|號|-\d+)[\d-]*",
    r"\p{Hangul}+[시구] \p{Hangul}+[로길] ?\d+",
)
_STREET = regex.compile("|".join(_STREETS))
_DIGIT = regex.compile(r"\d")
_PHONE = regex.compile(
    r"(?<![\w.:/#$€£-])(?:\+|\(?0)\d(?:[ ./()-]{0,2}\d){7,13}(?![\w:])|(?<![\w.#-])\d{10,11}(?![\w.])"
)
_DATE = regex.compile(r"\d\d[./-]\d\d[./-]\d{4}(?: \d\d)?")


def personal_shapes(text: str) -> Iterator[tuple[str, Span]]:
    """Each with its kind, such as `phone number`."""
    known = list(sensitive_spans(text))
    yield from known
    if _DIGIT.search(text):
        yield from (("street address", match.span()) for match in _STREET.finditer(text))
        for match in _PHONE.finditer(text):
            is_known = any(start < match.end() and match.start() < end for _, (start, end) in known)
            if not is_known and not _DATE.fullmatch(match[0]):
                yield "phone number", match.span()
