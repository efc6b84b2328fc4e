"""SummEval's ratings from 1 to 5, by three experts and by two models."""

import csv

ASPECTS = ("coherence", "consistency", "fluency", "relevance")


def expert_and_judge(folder, aspect):
    """For each summary, the experts' mean rating and gpt-4o's."""
    with (folder / "summeval" / "ratings.csv").open(encoding="utf-8", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row["aspect"] == aspect]
    return [(sum(int(row[f"expert {n}"]) for n in (1, 2, 3)) / 3, int(row["gpt-4o"])) for row in rows]
