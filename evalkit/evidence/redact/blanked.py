"""The text of cases that are left out whole, to be found wherever something else quotes it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.redact.quotations import Scrubber, texts_in
from evalkit.runs.stored import StoredRun
from evalkit.types import Case

_SENTENCE_WORDS = 3
_SHORTEST_TELLING_NUMBER = 5


class BlankedText:
    """Of held-out cases or, with `scores_only`, of all. What also stands in an open case or a prompt is no secret."""

    def __init__(self, withhold: Withhold, runs: Sequence[StoredRun], known_cases: Sequence[Case] = ()) -> None:
        self._withhold, self._runs = withhold, runs
        self._cases = [*known_cases, *(case for stored in runs for case in stored.cases)]

    def __bool__(self) -> bool:
        return any(map(self._withhold.blanks, self._cases))

    @cached_property
    def sentences(self) -> Scrubber:
        """Finds inputs, and any other text that is long enough to tell which case it is from."""
        inputs = [case.input for case in self._cases if self._withhold.blanks(case)]
        return Scrubber([inputs, [text for text in self._hidden if len(text.split()) >= _SENTENCE_WORDS]], self._public)

    @cached_property
    def values(self) -> Scrubber:
        """Finds short values too, such as an answer."""
        telling = (text for text in self._hidden if len(text) >= _SHORTEST_TELLING_NUMBER or not is_number(text))
        return Scrubber(telling, self._public)

    @cached_property
    def _hidden(self) -> list[str]:
        return list(texts_in(list(self._said(blanked=True))))

    @cached_property
    def _public(self) -> list[object]:
        return [*self._said(blanked=False), *map(_prompts, self._runs)] if self else []

    def _said(self, *, blanked: bool) -> Iterator[object]:
        for case in self._cases:
            if self._withhold.blanks(case) == blanked:
                yield [case.input, case.expected, case.choices, case.fields]
        for stored in self._runs:
            ids = {case.id for case in stored.cases if self._withhold.blanks(case) == blanked}
            for (case_id, _), line in stored.replies.items():
                if case_id in ids:
                    yield [line.get(part) for part in ("text", "reasoning", "tool_calls")]


def is_number(text: str) -> bool:
    return not any(character.isalpha() for character in text)


def _prompts(stored: StoredRun) -> list[object]:
    record, system = stored.record, stored.record["system_prompt"]
    named = [record["workload"], (record.get("model") or {}).get("name"), record.get("objective")]
    return [*named, record["harness"].get("prompt"), system and system["text"]]
