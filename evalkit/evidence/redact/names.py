"""Finding the parts of redacted names, since a reply greets Jane Doe as Jane or as Ms Doe."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from evalkit.evidence.redact.name_use import TITLES, WordInText
from evalkit.evidence.redact.vocabulary import PARTICLES, Vocabulary
from evalkit.evidence.redact.words import SPACED_WORD, UNSPACED_RUN, Span, in_katakana, in_latin, spellings
from evalkit.topics.english import GLUE_WORDS

_ONE_SCRIPT = regex.compile(r"[\p{Han}々]+|\p{Hangul}+|\p{Thai}+|[\p{Hiragana}ー]+|[\p{Katakana}ー]+")
_SYLLABLES = regex.compile(r"[\p{Han}々]+|\p{Hangul}+")
_KATAKANA = regex.compile(r"[\p{Katakana}ー]{2}")
_JOINED = regex.compile(r"\p{L}+(?:['’-]\p{L}+)+")
_LINKS = ("", " ", "\u00a0", "_", ".", "-", "'", "’")
_CLITIC = regex.compile(r"[وفبلكובלמשה]\w{3,}")
_ELLIPSES = ("…", "...")
_CHANGING_ENDS = "aeiouyаеиоуыэюяьαηοςs"
_LONGEST_UNSPACED_NAME, _LONGEST_ENDING, _SHORTEST_STEM, _SHORTEST_ALONE = 6, 3, 3, 3


@dataclass(frozen=True)
class Name:
    text: str
    is_person: bool = True
    """A part of a person's name may also be an everyday word. A part of `Lung Cancer` is a secret in any use."""


class NameParts:
    """The parts of some names, under each of their spellings."""

    def __init__(self, names: Iterable[Name]) -> None:
        self.spaced: set[str] = set()
        self.unspaced: set[str] = set()
        self.as_stored: set[str] = set()
        self.always: set[str] = set()
        self.pairs: set[tuple[str, str]] = set()
        for name in set(names):
            self._add(name)

    def _add(self, name: Name) -> None:
        words = [word for word in SPACED_WORD.findall(name.text) if word]
        words = [word for word in words if word.lower() not in TITLES] or words
        self.pairs.update(pair for one, other in pairwise(words) for pair in _pairs(one, other))
        if not name.is_person:
            words = [word for word in words if len(word) >= _SHORTEST_ALONE and word.lower() not in GLUE_WORDS]
            self.always.update(key for word in words if not word.islower() for key in spellings(word))
        elif len(words) > 1:  # As in a login: jdoe.
            words += [login for login in (words[0][0] + words[-1], words[0] + words[-1]) if _is_a_login(login)]
        words += ["".join(filter(str.isalpha, joined)) for joined in _JOINED.findall(name.text) if name.is_person]
        self.as_stored.update(words)
        self.spaced.update(key for word in words for key in spellings(word))
        for run in (run for unspaced in UNSPACED_RUN.findall(name.text) for run in _ONE_SCRIPT.findall(unspaced)):
            parts = _halves(run) if name.is_person else [run] * (len(run) > 1)
            self.unspaced.update(map(in_katakana, parts))
            self.spaced.update(latin for part in parts if name.is_person and len(latin := in_latin(part)) > 1)

    def has(self, word: str) -> bool:
        return not self.spaced.isdisjoint(spellings(word))

    def has_inflected(self, word: str) -> bool:
        """`Müllers`, `Петровой` or `Kowalskiego`; or, in Arabic and Hebrew, behind a one-letter word."""
        key = spellings(word)[0]
        if _CLITIC.fullmatch(key):
            return key[1:] in self.spaced
        stems = (key[: len(key) - cut] for cut in range(_LONGEST_ENDING + 1))
        return word[0].isupper() and not self._stems.isdisjoint(stems)

    def has_begun(self, word: str) -> bool:
        key = spellings(word)[0]
        place = bisect_left(self._in_order, key)
        return len(key) >= _SHORTEST_STEM and place < len(self._in_order) and self._in_order[place].startswith(key)

    def has_near(self, word: str, slips: int) -> bool:
        keys = (key for key in spellings(word) if len(key) > _SHORTEST_STEM)
        return any(process.extractOne(key, self._in_order, scorer=OSA.distance, score_cutoff=slips) for key in keys)

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self.spaced)

    @cached_property
    def _stems(self) -> set[str]:
        keys = {key for key in self.spaced if len(key) > _SHORTEST_STEM}
        return keys | {key[:-1] for key in keys if key[-1] in _CHANGING_ENDS}

    def unspaced_in(self, text: str) -> Iterator[Span]:
        """The longest part that starts at each character, unless it is a piece of a longer word in katakana."""
        for run in UNSPACED_RUN.finditer(text) if self.unspaced else ():
            letters, offset = in_katakana(run[0]), run.start()
            for first in (first for first, letter in enumerate(letters) if letter in self._openings):
                lasts = range(min(len(letters), first + self._longest), first, -1)
                last = next((last for last in lasts if letters[first:last] in self.unspaced), None)
                if last and not any(_KATAKANA.match(run[0], edge - 1) for edge in (first, last) if edge):
                    yield offset + first, offset + last

    @cached_property
    def _openings(self) -> set[str]:
        return {part[0] for part in self.unspaced}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.unspaced))


class NameFinder:
    """`own` are the names of the case that a text belongs to. Those of `others` need more to go by."""

    def __init__(self, own: NameParts, others: NameParts) -> None:
        self._own, self._others = own, others

    def spans(self, text: str) -> list[Span]:
        return [*self._unspaced(text), *self._spaced(text)] if self._own.spaced or self._others.spaced else []

    def _unspaced(self, text: str) -> Iterator[Span]:
        if not text.isascii():
            yield from (s for s in self._own.unspaced_in(text) if s[1] - s[0] > 1 or WordInText(text, s).has_honorific)
            yield from (span for span in self._others.unspaced_in(text) if WordInText(text, span).has_honorific)

    def _spaced(self, text: str) -> list[Span]:
        vocabulary = Vocabulary(text)
        found: list[Span] = []
        doubtful: list[Span] = []
        for match in SPACED_WORD.finditer(text):
            if not (word := match[1]):
                continue
            if self._own.has(word) or self._others.has(word):
                (found if self._is_name(text, match.span(), vocabulary) else doubtful).append(match.span())
            elif len(word) == 1:
                doubtful.append(match.span())
            elif self._is_altered(text, match.span(), vocabulary):
                found.append(match.span())
        return self._with_neighbours(text, found, doubtful)

    def _is_altered(self, text: str, span: Span, vocabulary: Vocabulary) -> bool:
        """Inflected or clipped; or shortened or misspelt, where someone is addressed by it."""
        word = text[slice(*span)]
        if text.startswith(_ELLIPSES, span[1]) and self._own.has_begun(word):
            return not vocabulary.is_everyday(word)
        if word.islower() or not self._own.spaced:
            return False
        if self._own.has_inflected(word) and not vocabulary.is_everyday(word):
            return True
        return WordInText(text, span).is_addressed() and (self._own.has_begun(word) or self._own.has_near(word, 1))

    def _is_name(self, text: str, span: Span, vocabulary: Vocabulary) -> bool:
        place = WordInText(text, span)
        word, is_own = place.word, self._own.has(place.word)
        if not self._own.always.isdisjoint(spellings(word)):
            return True
        if len(word) == 1 or (word.islower() and word in PARTICLES and not _is_stored(word, self._own, text)):
            return False
        if not is_own and word.islower() and not place.follows_title_or_greeting:
            return False
        if place.is_addressed():
            return True
        if vocabulary.is_everyday(word):
            return is_own and (_is_stored(word, self._own, text) or place.reads_as_a_name(vocabulary))
        if is_own:  # In lower case, an accent that the name lacks makes another word: mình is not Minh.
            has_other_accents = word.islower() and not word.isascii() and len(word) <= _SHORTEST_ALONE + 1
            return not place.is_a_month() and (
                not has_other_accents or bool({word, word.title()} & self._own.as_stored)
            )
        return word[0].isupper() and len(word) >= _SHORTEST_ALONE + word.isupper() and not place.is_a_month()

    def _with_neighbours(self, text: str, found: list[Span], doubtful: list[Span]) -> list[Span]:
        """An initial, a particle or an everyday word goes with the part of the name that it stands beside."""
        names = set(found)
        linked = [(a, b) for a, b in pairwise(sorted([*found, *doubtful])) if _are_linked(text, a, b)]
        for left, right in (*linked, *reversed(linked)):
            one, other = text[slice(*left)], text[slice(*right)]
            in_order = any(not _pairs(one, other).isdisjoint(parts.pairs) for parts in (self._own, self._others))
            both_capitals = one[0].isupper() and other[0].isupper()
            if left in names or right in names:
                joining = other if left in names else one
                if in_order or (both_capitals and self._may_join(joining, text[left[1] : right[1] + 1])):
                    names |= {left, right}
            elif (one in PARTICLES and other[0].isupper() and not _pairs(one, other).isdisjoint(self._own.pairs)) or (
                both_capitals and (in_order or not _pairs(other, one).isdisjoint(self._own.pairs))
            ):
                names |= {left, right}
        return [*names, *((a[1], b[0]) for a, b in linked if a in names and b in names)]

    def _may_join(self, word: str, around: str) -> bool:
        return self._own.has(word) or (len(word) == 1 and (word not in "AI" or "." in around))


def _are_linked(text: str, left: Span, right: Span) -> bool:
    """A full stop and a space end a sentence, except after an initial."""
    between = text[left[1] : right[0]]
    return between in _LINKS or (between == ". " and left[1] - left[0] == 1)


def _is_stored(word: str, parts: NameParts, text: str) -> bool:
    """The whole text is this part, as a column of first names would hold it."""
    return text.strip() == word and word in parts.as_stored


def _is_a_login(letters: str) -> bool:
    return len(letters) > _SHORTEST_ALONE + 1 and not Vocabulary().is_everyday(letters)


def _pairs(one: str, other: str) -> set[tuple[str, str]]:
    return {(first, second) for first in spellings(one) for second in spellings(other)}


def _halves(run: str) -> list[str]:
    """Nothing shows where the family name ends in 田中太郎 or 김민수, so each place is tried."""
    if not _SYLLABLES.fullmatch(run) or len(run) > _LONGEST_UNSPACED_NAME:
        return [run]
    return [run, *(run[:cut] for cut in range(1, len(run))), *(run[cut:] for cut in range(1, len(run)))]
