"""Searching finished files for what redaction left. The result is for the person who exports, and for nobody else."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypedDict

import regex

from evalkit.evidence.redact.name_use import TITLES, WordInText
from evalkit.evidence.redact.names import NameParts
from evalkit.evidence.redact.passages import PlacedText
from evalkit.evidence.redact.shapes import personal_shapes
from evalkit.evidence.redact.values import Redactor, Secret
from evalkit.evidence.redact.vocabulary import PARTICLES, Vocabulary
from evalkit.evidence.redact.words import SPACED_WORD, Span
from evalkit.wording import count, listing

_VALUE, _PART, _NEAR = "redacted value", "part of a redacted value", "near a redacted value"
_GREETED, _EITHER, _EVERYDAY = "name in a greeting", "name or everyday word", "everyday word"
_FIRST, _LAST = (_VALUE, _PART, _NEAR, _GREETED), (_EITHER, _EVERYDAY)
_BEFORE_HONORIFIC = regex.compile(
    r"(?:[\p{Han}々]{1,4}|[\p{Katakana}ー]{2,8})(?<!客|皆|同|仕|多|模|奥|[者社各])(?=様|さん|さま|先生|女士|小姐)"
    r"|\b\p{Hangul}{2,3}(?<!고객|회원|선생)(?= ?(?:고객)?님| 씨)"
)
_LAST_DIGITS = regex.compile(r"(?<![\d.,-])\d{4}(?!\d)")
_SHORTEST_NEAR, _LONG_NAME, _LONG_NUMBER, _AROUND, _MOST_SHOWN = 4, 8, 7, 30, 40


class Leftover(TypedDict):
    kind: str
    text: str
    excerpt: str
    """From the first of its places."""
    places: list[str]


class Search(TypedDict):
    for_values: bool
    """Whether redacted values were looked for, beside whatever has a personal shape."""
    found: list[Leftover]
    not_searched: list[str]


def search(passages: Iterable[PlacedText], redactor: Redactor, own: Mapping[str, Sequence[Secret]]) -> Search:
    """`own` holds each case's redacted values, by the id that the files give it."""
    anywhere = _Searcher(redactor, None)
    searchers = {case_id: _Searcher(redactor, secrets) for case_id, secrets in own.items()}
    found: dict[tuple[str, str], tuple[str, dict[str, None]]] = {}
    unread: dict[str, None] = {}
    for passage in passages:
        if (text := passage.text) is None:
            unread[passage.place] = None
            continue
        for kind, (start, end) in searchers.get(passage.case_id or "", anywhere).hits(text):
            excerpt = " ".join(text[max(0, start - _AROUND) : end + _AROUND].split())
            found.setdefault((kind, text[start:end]), (excerpt, {}))[1][passage.place] = None
    leftovers: list[Leftover] = [
        {"kind": kind, "text": text, "excerpt": excerpt, "places": list(places)}
        for (kind, text), (excerpt, places) in found.items()
    ]
    return {"for_values": bool(redactor.secrets), "found": sorted(leftovers, key=_rank), "not_searched": list(unread)}


def joined(first: Search | None, second: Search | None) -> Search | None:
    """Two searches for the same things, in different files."""
    if first is None or second is None:
        return first or second
    found: dict[tuple[str, str], Leftover] = {}
    for one in (*first["found"], *second["found"]):
        found.setdefault((one["kind"], one["text"]), one | {"places": []})["places"] += one["places"]
    unread = [*first["not_searched"], *second["not_searched"]]
    return first | {"found": sorted(found.values(), key=_rank), "not_searched": unread}


def search_lines(result: Search | None) -> list[str]:
    if result is None:
        return []
    values = "the redacted values, their parts and near matches, names in greetings, and " * result["for_values"]
    lines = [
        f"Searched what was written for {values}whatever looks like an email or street address, phone or card number."
    ]
    listed = [one for one in result["found"] if one["kind"] != _EVERYDAY]
    lines.append("Still there, so check before you send it:" if listed else "None was found.")
    for one in listed[:_MOST_SHOWN]:
        first, *others = one["places"]
        more = f" and {count(len(others), 'other place')}" if others else ""
        around = "" if one["excerpt"] == one["text"] else f": “{one['excerpt']}”"
        lines.append(f"- {one['text']} ({one['kind']}), in {first}{more}{around}")
    if unshown := listed[_MOST_SHOWN:]:
        kinds = listing(dict.fromkeys(one["kind"] for one in unshown))
        lines.append(f"- {len(unshown):,} more ({kinds}). On the command line, --json lists them all.")
    if everyday := [one["text"] for one in result["found"] if one["kind"] == _EVERYDAY]:
        lines.append(f"Left as everyday words, though also part of a name: {listing(everyday)}.")
    if result["not_searched"]:
        lines.append(f"Not searched: {listing(result['not_searched'], limit=3)}.")
    return [*lines, "A search can miss a nickname, a translation or a description of someone, so read it too."]


def _rank(leftover: Leftover) -> int:
    order = (*_FIRST, None, *_LAST)
    return order.index(leftover["kind"] if leftover["kind"] in order else None)


class _Searcher:
    """For the texts of one case or, given None, for those that may be about any."""

    def __init__(self, redactor: Redactor, own: Sequence[Secret] | None) -> None:
        self._redactor, self._own = redactor, own
        self._hits: dict[str, list[tuple[str, Span]]] = {}
        self._near: dict[str, bool] = {}

    def hits(self, text: str) -> list[tuple[str, Span]]:
        if text not in self._hits:
            hits = list(personal_shapes(text))
            if self._redactor.secrets:
                hits += [(_VALUE, span) for span in self._redactor.quotations.spans(text)]
                wholes = [span for _, span in hits]
                hits += [hit for hit in self._pieces(text) if not any(a <= hit[1][0] < b for a, b in wholes)]
            self._hits[text] = hits
        return self._hits[text]

    @cached_property
    def _parts(self) -> NameParts:
        return self._redactor.all_parts if self._own is None else self._redactor.parts_of(self._own)

    @cached_property
    def _last_digits(self) -> set[str]:
        numbers = ("".join(filter(str.isdecimal, secret.text)) for secret in self._own or ())
        return {digits[-4:] for digits in numbers if len(digits) >= _LONG_NUMBER}

    def _pieces(self, text: str) -> Iterator[tuple[str, Span]]:
        vocabulary = Vocabulary(text)
        for match in SPACED_WORD.finditer(text):
            if (word := match[1]) and len(word) > 1 and (kind := self._kind(word, text, match.span(), vocabulary)):
                yield kind, match.span()
        if self._last_digits:
            yield from ((_PART, match.span()) for match in _LAST_DIGITS.finditer(text) if match[0] in self._last_digits)
        if not text.isascii():
            yield from ((_PART, span) for span in self._redactor.people.unspaced_in(text) if span[1] - span[0] > 1)
            yield from ((_GREETED, match.span()) for match in _BEFORE_HONORIFIC.finditer(text))

    def _kind(self, word: str, text: str, span: Span, vocabulary: Vocabulary) -> str | None:
        if word in PARTICLES:
            return None
        is_own = self._parts.has(word)
        if (is_own or self._redactor.people.has(word)) and not vocabulary.is_everyday(word):
            return _PART
        if is_own:
            return (_EVERYDAY if word.islower() else _EITHER) if self._redactor.people.has(word) else None
        if word.islower() and (len(word) < _SHORTEST_NEAR or vocabulary.is_everyday(word)):
            return None
        place = WordInText(text, span)
        if not vocabulary.is_everyday(word):
            if self._is_near(word):
                return _NEAR
            return _GREETED if not word.islower() and word.lower() not in TITLES and place.is_addressed() else None
        return _GREETED if place.is_greeted_by_name() else None

    def _is_near(self, word: str) -> bool:
        """A slip of the keys, or the start of a name: `Pryia`, or `Alex` for Alexandra."""
        if word not in self._near:
            is_lower, is_own = word.islower(), self._own is not None
            slips = 1 + (len(word) >= _LONG_NAME or (is_own and not is_lower and len(word) > _SHORTEST_NEAR))
            is_altered = not is_lower and (self._parts.has_begun(word) or self._parts.has_inflected(word))
            self._near[word] = is_altered or ((is_own or not is_lower) and self._parts.has_near(word, slips))
        return self._near[word]
