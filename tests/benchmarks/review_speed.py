"""How the review panel's speed and size grow with a run. Run it with `python -m tests.benchmarks.review_speed`."""

import json
import random
import statistics
import tempfile
import time

import evalkit as ek
from evalkit.review.controls import DeskControls
from tests.support.routing import routed, ticket

SIZES = (20, 20_000)


def make_run(size, folder):
    chance = random.Random(0)
    cases = [
        case | {"amount": chance.randint(1, 900), "bot": f"Send it to {routed(case, chance, 0.3)}."}
        for case in (ticket(number, chance) for number in range(size))
    ]
    return ek.run(ek.Workload(f"size {size}", cases=cases, graders=["label"]), ek.Recorded("bot"), runs_dir=folder)


def measure(run):
    """Processor time, which a busy machine does not inflate."""
    start = time.process_time()
    review = run.review()
    controls = DeskControls(review._session.desk)
    sent = len(json.dumps(controls.screen())), len(json.dumps(review._repr_mimebundle_()))
    opening = time.process_time() - start

    def key(*command):
        start = time.process_time()
        assert controls.do(*command), controls.problem
        controls.screen()
        return time.process_time() - start

    keys = {"next": ("move", 1), "agree": ("grade", False), "overrule": ("grade", True)}
    return opening, {name: statistics.median(key(*command) for _ in range(3)) for name, command in keys.items()}, sent


def main():
    with tempfile.TemporaryDirectory() as folder:
        measure(make_run(21, folder))  # Loads the templates.
        for size in SIZES:
            opening, keys, (live, saved) = measure(make_run(size, folder))
            each = ", ".join(f"{name} {1000 * seconds:.0f} ms" for name, seconds in keys.items())
            sent = f"{live / 1000:.0f} kB live, {saved / 1000:.0f} kB saved"
            print(f"{size:,} results: opens in {opening:.2f} s; {each}; {sent}")


if __name__ == "__main__":
    main()
