"""Found topics against BANKING77's labels, as an adjusted Rand index over five seeds.

Run: EVALKIT_REFERENCE_DATA=FOLDER python -m tests.benchmarks.topics
"""

import os
import time
from pathlib import Path
from statistics import fmean

import evalkit as ek
from evalkit.topics.meaning import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from tests.support.grouping import adjusted_rand_index

if __name__ == "__main__":
    cases = ek.load_cases(Path(os.environ["EVALKIT_REFERENCE_DATA"], "banking77", "ten_intents.csv"))
    labels = [case.get("category") for case in cases]
    for encoder in (ENGLISH_ENCODER, MULTILINGUAL_ENCODER):
        os.environ["EVALKIT_ENCODER"] = encoder
        for n in (10, None):
            start = time.process_time()
            found = [[case.get("found topic") for case in cases.find_topics(n, seed=seed)] for seed in range(5)]
            indexes = [adjusted_rand_index(labels, topics) for topics in found]
            print(
                f"{encoder}, n={n}: {fmean(indexes):.2f} ({min(indexes):.2f} to {max(indexes):.2f}), "
                f"{[len(set(topics)) for topics in found]} topics, {(time.process_time() - start) / 5:.1f} CPU s each"
            )
