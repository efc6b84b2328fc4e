"""What each case is about, as a vector, and the cases nearest to one."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from evalkit.models.local.encoder import ENCODER_VARIABLE, SentenceEncoder, Vectors
from evalkit.topics.english import all_english
from evalkit.types import Case, as_text

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _subject_text(case: Case) -> str:
    """Of a conversation, only what the user said: a shared system prompt would make all cases alike."""
    if isinstance(case.input, str):
        return case.input
    asked = (message.get("content") for message in case.input if message["role"] == "user")
    return "\n".join(map(_words_in, asked)).strip() or case.input_text


def _words_in(content: object) -> str:
    if isinstance(content, list):
        return " ".join(as_text(part.get("text") if isinstance(part, dict) else part) for part in content)
    return as_text(content)


def subject_texts(cases: Sequence[Case]) -> list[str]:
    """Without the lines that nearly all cases have, as when each is wrapped in one template."""
    lines = [_subject_text(case).splitlines() for case in cases]
    seen = Counter(line for own in lines for line in set(own))
    usual = {line for line, cases_with in seen.items() if cases_with > max(2, 0.8 * len(cases))}
    return ["\n".join(line for line in own if line not in usual) or "\n".join(own) for own in lines]


def vectors_of(texts: Sequence[str]) -> Vectors:
    """The encoder is downloaded on first use. The English one is a fifth of the size, and better at English."""
    suited = ENGLISH_ENCODER if all_english(texts) else MULTILINGUAL_ENCODER
    return _encoder(os.environ.get(ENCODER_VARIABLE) or suited).encode(texts)


@lru_cache(maxsize=1)
def _encoder(name: str) -> SentenceEncoder:
    folder = Path(name).expanduser()
    return SentenceEncoder(folder.absolute() if folder.is_dir() else name)


class Neighbours:
    """Encodes the cases once, so that each later question is quick."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._ids = [case.id for case in cases]
        self._vectors = vectors_of(subject_texts(cases))

    def nearest(self, case_id: str) -> list[str]:
        """The ids of all the cases, this one first and then the nearest in meaning."""
        position = self._ids.index(case_id)
        likeness = self._vectors @ self._vectors[position]
        likeness[position] = np.inf
        return [self._ids[at] for at in np.argsort(-likeness, kind="stable")]
