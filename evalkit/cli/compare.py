"""`evalkit compare`."""

from pathlib import Path

import click

from evalkit.cli.common import MISSED, SUCCESS, json_option, report
from evalkit.cli.evidence import withholding_options
from evalkit.errors import EvalkitError


@click.command()
@click.argument("baseline", type=click.Path(path_type=Path))
@click.argument("candidate", type=click.Path(path_type=Path))
@click.option("--output", "-o", type=click.Path(path_type=Path), help="Also save it as .html, .md or .json.")
@withholding_options
@json_option
def compare(
    baseline: Path,
    candidate: Path,
    output: Path | None,
    redact: tuple[str, ...],
    holdout: bool,
    scores_only: bool,
    as_json: bool,
) -> None:
    """Say whether CANDIDATE did better or worse than BASELINE, and why.

    Each is a run's folder, its id in runs/, a bundle or another tool's log.
    Exits with 1 on a real regression, and with 0 where the gap could be chance.
    """
    from evalkit.api.decision import as_side
    from evalkit.bulk import in_bulk
    from evalkit.comparison.state import ComparisonState
    from evalkit.evidence.outgoing import tell_what_is_left
    from evalkit.evidence.redact.options import Withhold

    withhold = Withhold(redact, holdout, scores_only)
    if withhold != Withhold() and not output:
        raise EvalkitError("--redact, --holdout and --scores-only apply to the saved file. Name one with --output.")
    with in_bulk():
        comparison = ComparisonState(as_side(baseline, "compare"), as_side(candidate, "compare"))
    if output:
        tell_what_is_left(comparison.export(output, withhold))
    report(comparison.text(), comparison.summary, as_json=as_json)
    raise SystemExit(MISSED if comparison.summary["winner"] == "a" else SUCCESS)
