"""`evalkit compare`."""

from pathlib import Path

import click

from evalkit.cli.common import MISSED, SUCCESS, json_option, report


@click.command()
@click.argument("baseline", type=click.Path(path_type=Path))
@click.argument("candidate", type=click.Path(path_type=Path))
@click.option("--output", "-o", type=click.Path(path_type=Path), help="Also save it as .html, .md or .json.")
@json_option
def compare(baseline: Path, candidate: Path, output: Path | None, as_json: bool) -> None:
    """Say whether CANDIDATE did better or worse than BASELINE, and why.

    Each is a run's folder, its id in runs/, a bundle or another tool's log.
    Exits with 1 on a real regression, and with 0 where the gap could be chance.
    """
    from evalkit.api.decision import as_side
    from evalkit.bulk import in_bulk
    from evalkit.comparison.state import ComparisonState

    with in_bulk():
        comparison = ComparisonState(as_side(baseline, "compare"), as_side(candidate, "compare"))
    if output:
        comparison.export(output)
    report(comparison.text(), comparison.summary, as_json=as_json)
    raise SystemExit(MISSED if comparison.summary["winner"] == "a" else SUCCESS)
