"""The values of redacted columns, and how hard each is looked for: in its own case, elsewhere, and in loose text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import regex

from evalkit.evidence.redact.names import Name, NameFinder, NameParts
from evalkit.evidence.redact.quotations import STRUCTURE, Scrubber
from evalkit.evidence.redact.vocabulary import Vocabulary
from evalkit.evidence.redact.words import SPACED_WORD, Span, marked
from evalkit.schema import WITHHELD
from evalkit.types import as_text

_Value = TypeVar("_Value")

_PEOPLE = (
    "customer|client|user|author|agent|assignee|patient|contact|sender|recipient|person|employee|student|member|guest"
    "|caller|owner|requester|applicant|candidate|buyer|tenant|from|who|kunde|kundin|cliente|klant|usuario"
)
_PERSON_HEADER = regex.compile(
    rf"(?:{_PEOPLE})s?(?:name)?$|(?:^|first|last|full|given|family|middle|sur|nick|fore|display|vor|nach)names?$"
    r"|^(?:nombre|apellidos?|nom|prénom|nome|cognome|naam|имя|фамилия|氏名|名前|姓名|이름)$"
)
_EMAIL = regex.compile(r"(?<![\w.+-])([\w.+-]{1,64})@[\w-]+(?:\.[\w-]+)+")
_UNSPACED_SENTENCE = regex.compile(r"[。！？]|\S{40}")
_MOST_WORDS, _MOST_LOWER_CASE_WORDS, _SHORTEST_LITERAL, _SAMPLE = 12, 4, 4, 200


@dataclass(frozen=True)
class Secret:
    """A text or number in a redacted column. `header` is the column's, or the nearest key within the cell."""

    header: str
    text: str


def secrets_in(header: str, value: object) -> Iterator[Secret]:
    if isinstance(value, dict):
        for key in value.keys() - STRUCTURE:
            yield from secrets_in(str(key), value[key])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from secrets_in(header, item)
    elif not isinstance(value, bool) and (text := as_text(value).strip()):
        yield Secret(header, text)


class Redactor:
    """Knows every redacted value of one export."""

    def __init__(self, secrets: Iterable[Secret]) -> None:
        self.secrets = list(dict.fromkeys(secrets))
        columns = defaultdict(list)
        for secret in self.secrets:
            columns[secret.header].append(secret.text)
        self._headed = {name for name in columns if _PERSON_HEADER.search(regex.sub(r"[\W\d_]", "", name.lower()))}
        self._people = {name for name, texts in columns.items() if name in self._headed or _look_like_names(texts)}
        self.quotations = Scrubber(self._quotable(self.secrets))
        self.people = NameParts(name for name in self._names(self.secrets) if name.is_person)
        lone = NameParts(Name(secret.text) for secret in self.secrets if self._is_lone_name(secret))
        self._lone = NameFinder(lone, NameParts(()))

    def in_case(self, own: Sequence[Secret]) -> "CaseScrubber":
        """For a case's columns, messages and replies. With no values of its own, for a prompt."""
        texts = self._quotable(own)
        literals = [text for text in texts if _is_distinctive(text)]
        finders: list[Scrubber | NameFinder] = [
            self.quotations,
            Scrubber(texts, shortest=1),
            NameFinder(self.parts_of(own), self.people),
            self._lone,
        ]
        return CaseScrubber(finders, literals)

    def is_given_away(self, case_id: str, own: Sequence[Secret]) -> bool:
        return self.quotations.mentioned_in(case_id) or bool(NameFinder(self.parts_of(own), self.people).spans(case_id))

    @cached_property
    def anywhere(self) -> "CaseScrubber":
        """For text that may be about any case, such as a notebook's."""
        return CaseScrubber([self.quotations, NameFinder(self.all_parts, self.people)])

    @cached_property
    def all_parts(self) -> NameParts:
        return self.parts_of(self.secrets)

    def parts_of(self, secrets: Iterable[Secret]) -> NameParts:
        return NameParts(self._names(secrets))

    def _is_lone_name(self, secret: Secret) -> bool:
        """Such as `Will`, which is a secret only where it is used as a name."""
        return secret.header in self._headed and secret.text.isalpha() and bool(SPACED_WORD.fullmatch(secret.text))

    def _quotable(self, secrets: Iterable[Secret]) -> list[str]:
        texts = [secret.text for secret in secrets if not self._is_lone_name(secret)]
        return [*texts, *(login for text in texts for login in _logins(text) if not login.isalpha())]

    def _names(self, secrets: Iterable[Secret]) -> Iterator[Name]:
        for secret in secrets:
            yield from map(Name, _logins(secret.text))
            text, is_person = _EMAIL.sub("", secret.text), secret.header in self._people
            words = text.split()
            is_a_phrase = sum(map(str.islower, words)) > _MOST_LOWER_CASE_WORDS and not is_person
            if 0 < len(words) <= _MOST_WORDS and not is_a_phrase and not _UNSPACED_SENTENCE.search(text):
                yield Name(text, is_person)


class CaseScrubber:
    """Puts a mark in place of whatever one of its finders finds, and of each literal, even inside a word."""

    def __init__(self, finders: Sequence[Scrubber | NameFinder], literals: Sequence[str] = ()) -> None:
        self._finders, self._literals = finders, literals
        self._done: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        if text not in self._done:
            found = [span for finder in self._finders for span in finder.spans(text)]
            self._done[text] = marked(text, [*found, *self._literal_spans(text)])
        return self._done[text]

    def _literal_spans(self, text: str) -> Iterator[Span]:
        for literal in self._literals:
            start = text.find(literal)
            while start >= 0:
                yield start, start + len(literal)
                start = text.find(literal, start + len(literal))

    def within(self, value: _Value) -> _Value:
        """Scrub the text in something that evalkit shaped, such as a list of messages."""
        scrubbed: _Value = self._within(value)
        return scrubbed

    def _within(self, value: object) -> Any:
        if isinstance(value, dict):
            return {key: item if key in STRUCTURE else self._within(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._within(item) for item in value]
        return self(value) if isinstance(value, str) else value

    def throughout(self, value: Any) -> Any:
        """Scrub something that a user or a model shaped, whose keys and numbers may be secrets too."""
        if isinstance(value, dict):
            return {self(str(key)): self.throughout(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.throughout(item) for item in value]
        if value is None or isinstance(value, bool):
            return value
        scrubbed = self(as_text(value))
        return value if scrubbed == as_text(value) else scrubbed


def _logins(text: str) -> list[str]:
    return [login.partition("+")[0] for login in _EMAIL.findall(text)] if "@" in text else []


def _look_like_names(texts: Sequence[str]) -> bool:
    """Most have a few words and no digit, and most of those words are no everyday ones."""
    sample, vocabulary = texts[:_SAMPLE], Vocabulary()
    named = [text.split() for text in sample if len(text.split()) <= _MOST_WORDS and not regex.search(r"[\d@]", text)]
    words = [word.strip(".,") for name in named for word in name]
    return len(named) * 2 > len(sample) and sum(map(vocabulary.is_everyday, words)) * 2 <= len(words)


def _is_distinctive(text: str) -> bool:
    """Whether it is unlikely to be part of an innocent word, as `high` is of `highway`."""
    return len(text) >= _SHORTEST_LITERAL and not text.isalpha() and text not in WITHHELD
