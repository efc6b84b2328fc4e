"""Generating text with CTranslate2."""

import os
import secrets
import threading
import weakref
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import ctranslate2
import psutil
from tokenizers import Tokenizer

from evalkit.models.local.chat import Chat
from evalkit.models.local.files import read_json
from evalkit.models.local.weights import ENGINE_FOLDER
from evalkit.models.parameters import Settings
from evalkit.wording import well_formed

_MOST_THREADS = 8
_SEEDS = 2**32 - 1  # CTranslate2 reads the highest value as no seed.


class TooLongError(Exception):
    """The prompt leaves no room for a reply."""


@dataclass(frozen=True)
class Generation:
    text: str
    input_tokens: int
    output_tokens: int
    finish_reason: str


class Engine:
    """One loaded model. It generates one reply at a time, since batching changes int8 results."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.chat = Chat(folder)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        config = read_json(folder / "config.json")
        self._context: int = config["max_position_embeddings"]
        ends = [part.get("eos_token_id") for part in (config, read_json(folder / "generation_config.json"))]
        ends += self._tokenizer.encode(self.chat.end_of_turn, add_special_tokens=False).ids[:1]
        self._ends = {token for end in ends for token in (end if isinstance(end, list) else [end]) if token is not None}
        self._generator = self._load()
        self._unpredictable = False
        # CTranslate2's worker lets go of our callback after a reply, and aborts the process if Python has begun
        # to shut down by then. Dropping the generator at exit waits for that worker first.
        weakref.finalize(self, vars(self).clear)

    def prepare(self, settings: Settings) -> None:
        """Seed the next reply. A generator reads its seed only once, so each seeded reply needs a new one."""
        seed = settings.get("seed")
        if settings.get("temperature") and (seed is not None or not self._unpredictable):
            ctranslate2.set_random_seed(secrets.randbelow(_SEEDS) if seed is None else seed % _SEEDS)
            self._generator = self._load()
            self._unpredictable = seed is None

    def generate(self, prompt: str, settings: Settings, abandoned: threading.Event) -> Generation:
        readable = well_formed(prompt)
        tokens = self._tokenizer.encode(readable, add_special_tokens=False).ids
        if len(tokens) >= self._context:
            raise TooLongError(
                f"the prompt has {len(tokens):,} tokens, and its context window holds {self._context:,}."
            )
        stops: list[str] = settings.get("stop") or []
        written: list[int] = []

        def should_stop(step: Any) -> bool:
            written.append(step.token_id)
            return abandoned.is_set() or any(stop in self._tokenizer.decode(written) for stop in stops)

        self._generator.generate_batch(
            [[str(token) for token in tokens]],
            max_length=min(settings["max_tokens"], self._context - len(tokens)),
            end_token=sorted(self._ends),
            include_prompt_in_result=False,
            callback=should_stop,
            **_sampling(settings),
        )
        ended = bool(written) and written[-1] in self._ends
        reply = written[:-1] if ended else written
        text = self._tokenizer.decode(reply)
        cuts = [text.index(stop) for stop in stops if stop in text]
        return Generation(
            text[: min(cuts, default=None)], len(tokens), len(reply), "stop" if ended or cuts else "length"
        )

    def _load(self) -> Any:
        threads = 0 if os.environ.get("OMP_NUM_THREADS") else thread_count()
        return ctranslate2.Generator(str(self._folder / ENGINE_FOLDER), compute_type="int8", intra_threads=threads)


def thread_count() -> int:
    """One for each physical core that this process may use. A core's second thread only slows the first."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(psutil.cpu_count(logical=False) or max(allowed // 2, 1), allowed, _MOST_THREADS)


@lru_cache(maxsize=2)
def engine_for(folder: Path) -> Engine:
    """Two stay loaded: a model and its judge."""
    return Engine(folder)


def _sampling(settings: Settings) -> dict[str, float]:
    if not settings.get("temperature"):
        return {"sampling_topk": 1}
    return {
        "sampling_temperature": settings["temperature"],
        "sampling_topk": settings.get("top_k", 0),
        "sampling_topp": settings.get("top_p", 1) or 1e-9,
    }
