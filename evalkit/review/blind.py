"""The random sample that a person grades blind."""

from dataclasses import dataclass
from heapq import nsmallest
from itertools import zip_longest
from pathlib import Path

from evalkit.analysis.blind import counted, each_reply_once, judge_entries, verdict_of
from evalkit.files import write_atomically
from evalkit.hashing import digest, digest_bytes, short
from evalkit.pane.ledger import Ledger
from evalkit.runs.draws import draws_of
from evalkit.runs.reviews import reviews_path

USUAL_SIZE = 30


@dataclass(frozen=True)
class BlindSample:
    n: int = USUAL_SIZE
    seed: int = 0
    balanced: bool = False

    def name(self, ledger: Ledger) -> str:
        """What its grades are saved under."""
        draws = draws_of(ledger.stored)
        return draws.balanced if self.balanced else draws.plain

    def indexes(self, ledger: Ledger) -> list[int]:
        """One reply each from `n` cases, in random order, so that stopping early still leaves a random sample.

        The lots depend on no library's generator. A larger `n` keeps the cases of a smaller one. Replies that rubrics
        were tuned on are never drawn.
        """
        rows = ledger.rows
        replies: dict[str, list[int]] = {}
        for index, row in enumerate(rows):
            if row.reply is not None and not (row.people and row.people.tuned):
                replies.setdefault(row.case.id, []).append(index)
        drawn = [
            min(replies[case_id], key=lambda index: self._lot(*rows[index].slot))
            for case_id in nsmallest(len(replies) if self.balanced else self.n, replies, key=self._lot)
        ]
        return self._by_verdict(ledger, drawn) if self.balanced else drawn

    def _by_verdict(self, ledger: Ledger, drawn: list[int]) -> list[int]:
        """As many of each verdict as there are. They are shuffled again, or their order would give it away."""
        rows = ledger.rows
        parts: dict[bool | None, list[int]] = {False: [], True: [], None: []}
        unasked: list[int] = []
        for index in drawn:
            verdict = verdict_of(rows[index])
            (unasked if verdict is None and not judge_entries(rows[index]) else parts[verdict]).append(index)
        turns = [index for turn in zip_longest(*parts.values()) for index in turn if index is not None]
        return sorted([*turns, *unasked][: self.n], key=lambda index: self._lot(rows[index].case.id, -1))

    def _lot(self, case_id: str, attempt: int = 0) -> str:
        return digest_bytes(f"{self.seed}/{attempt}/{case_id}".encode(errors="replace"))


def next_sample(ledger: Ledger, *, balanced: bool) -> BlindSample:
    """The usual size, or once this reviewer has graded that many, as many again."""
    done = sum(ledger.me in counted(row) for row, _ in each_reply_once(ledger.reviewed()))
    return BlindSample((done // USUAL_SIZE + 1) * USUAL_SIZE, balanced=balanced)


def left_in(ledger: Ledger) -> BlindSample | None:
    """The sample that this reviewer began in the panel and has not left, so that a restart shows her no verdict."""
    samples = (next_sample(ledger, balanced=balanced) for balanced in (False, True))
    return next((sample for sample in samples if _bookmark(ledger, sample).exists()), None)


def remember(ledger: Ledger, sample: BlindSample | None) -> None:
    if earlier := left_in(ledger):
        _bookmark(ledger, earlier).unlink(missing_ok=True)
    if sample and ledger.stored.path:
        write_atomically(_bookmark(ledger, sample), b"")


def _bookmark(ledger: Ledger, sample: BlindSample) -> Path:
    name = short(digest([ledger.stored.id, ledger.me, sample.balanced]))
    return reviews_path(ledger.stored).parent / ".locks" / f"blind-{name}"
