"""How the grid's speed and size grow with the runs. Run it with `python -m tests.benchmarks.grid_speed`."""

import json
import random
import statistics
import tempfile
import time

import evalkit as ek
from evalkit.api.grid import session_of
from evalkit.grid.controls import GridControls
from tests.support.routing import routed, ticket
from tests.support.timing import seconds

SIZES, COLUMNS = (25, 2_000), 15


def make_ranking(size, folder):
    chance = random.Random(0)
    cases = [
        case | {f"bot {at}": f"Answer: {routed(case, chance, 0.5 + at / 40)}\n\nSays {at}." for at in range(COLUMNS)}
        for case in (ticket(number, chance) for number in range(size))
    ]
    criteria = [ek.Criterion(min_pass_rate=0.8)]
    workload = ek.Workload(f"size {size}", cases=cases, graders=["label"], criteria=criteria)
    return ek.rank([ek.run(workload, ek.Recorded(f"bot {at}"), runs_dir=folder) for at in range(COLUMNS)])


def measure(ranking):
    start = time.process_time()
    session = session_of(ranking.review())
    controls = GridControls(session)
    live = len(json.dumps(controls.screen()))
    taken = {"draw the grid": time.process_time() - start, "verdict": seconds(session.advise)}

    def key(*command):
        assert controls.do(*command), controls.problem
        controls.screen()

    def overrule():
        key("grade", not session.desk.row.passed)

    taken["first pin"] = seconds(lambda: key("baseline", 0))
    actions = {
        "next case": lambda: key("move", 1),
        "filter": lambda: key("kind", "differ"),
        "search": lambda: key("search", "order"),
        "open a row": lambda: key("open"),
        "overrule": overrule,
    }
    taken |= {name: statistics.median(seconds(action) for _ in range(5)) for name, action in actions.items()}
    return taken, {"live": live, "saved": len(json.dumps(session.output()))}


def main():
    with tempfile.TemporaryDirectory() as folder:
        measure(make_ranking(10, folder))  # Loads the templates.
        small, large = (measure(make_ranking(size, folder)) for size in SIZES)
    print(f"{COLUMNS} columns: {SIZES[0]:,} cases, {SIZES[1]:,} cases, and the ratio")
    for few, many, scale, unit in zip(small, large, (1000, 0.001), ("ms", "kB"), strict=True):
        for name in few:
            both = ", ".join(f"{found[name] * scale:,.0f} {unit}" for found in (few, many))
            print(f"{name}: {both}, {many[name] / few[name]:.1f}")


if __name__ == "__main__":
    main()
