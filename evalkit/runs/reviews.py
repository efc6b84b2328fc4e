"""People's grades, kept in `runs/reviews.jsonl` so that they outlive any one run."""

from evalkit.files import read_lines
from evalkit.runs.stored import StoredRun
from evalkit.types import Json

REVIEWS = "reviews.jsonl"


def reviews_of(stored: StoredRun) -> list[Json]:
    """Every line for this run's workload, oldest first: those that came with it, then those in its folder."""
    beside = read_lines(stored.path.parent / REVIEWS)[0] if stored.path else []
    return [line for line in (*stored.reviews, *beside) if line.get("workload") == stored.workload]
