"""The random sample that a person grades blind."""

from dataclasses import dataclass
from heapq import nsmallest

from evalkit.hashing import digest_bytes
from evalkit.pane.ledger import Ledger

USUAL_SIZE = 30


@dataclass(frozen=True)
class BlindSample:
    n: int = USUAL_SIZE
    seed: int = 0

    def indexes(self, ledger: Ledger) -> list[int]:
        """One reply each from `n` cases, in random order, so that stopping early still leaves a random sample.

        The lots depend on no verdict and no library's generator. A larger `n` keeps the cases of a smaller one.
        """
        rows = ledger.rows
        replies: dict[str, list[int]] = {}
        for index, row in enumerate(rows):
            if row.reply is not None:
                replies.setdefault(row.case.id, []).append(index)
        return [
            min(replies[case_id], key=lambda index: self._lot(*rows[index].slot))
            for case_id in nsmallest(self.n, replies, key=self._lot)
        ]

    def _lot(self, case_id: str, attempt: int = 0) -> str:
        return digest_bytes(f"{self.seed}/{attempt}/{case_id}".encode(errors="replace"))
