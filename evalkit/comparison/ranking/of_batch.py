"""The ranking of every prompt on every model."""

from evalkit.analysis.pairing import side_of
from evalkit.comparison.ranking.state import RankingState
from evalkit.errors import EvalkitError
from evalkit.progress.batch import Batch
from evalkit.schema import Stakes


def batch_ranking(batch: Batch, stakes: Stakes | None = None) -> RankingState:
    """Its sides are `batch.finished`, in that order."""
    sides = [side_of(stored) for _, stored in batch.finished]
    if not sides:
        raise EvalkitError(" ".join(failure.sentence for failure in batch.failures) or "Nothing has been run yet.")
    failed = [failure.who for failure in batch.failures]
    return RankingState(sides, None, votes_dir=batch.runs_dir, failed=failed, cases=batch.workload.cases, stakes=stakes)
