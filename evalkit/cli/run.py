"""`evalkit run`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalkit.cli.common import BAD_INPUT, MISSED, SUCCESS, json_option, report
from evalkit.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.analysis.card import CardSummary


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--concurrency", type=click.IntRange(min=1), help="How many calls to make at once.")
@click.option("--draw", type=click.IntRange(min=1), default=1, help="2 asks for a second, independent set of replies.")
@click.option("--holdout", is_flag=True, help="Run the held-out cases instead of the others.")
@click.option("--max-cost", type=click.FloatRange(min=0), help="The most to spend on each model, in dollars.")
@click.option("--runs-dir", type=click.Path(path_type=Path), help="Where to keep runs.  [default: runs/ beside FILE]")
@json_option
def run(
    file: Path,
    concurrency: int | None,
    draw: int,
    holdout: bool,
    max_cost: float | None,
    runs_dir: Path | None,
    as_json: bool,
) -> None:
    """Run a workload file on each of its models.

    Exits with 1 if a criterion is missed, and with 2 if a run could not finish or every call failed.
    """
    from evalkit.analysis.card import card_summary
    from evalkit.api import running
    from evalkit.api.result import state_of
    from evalkit.api.workload import as_workload
    from evalkit.card.view import card_text
    from evalkit.cli.announcement import announce
    from evalkit.files import shown_path
    from evalkit.workload.configuration import load_configuration

    announce(file)
    setup = load_configuration(file)
    if not setup.models:
        raise EvalkitError(f"{file.name} names no model. Add a line such as 'models: [local]'.")
    summaries, runs = [], []
    for model in setup.models:
        result = running.run(
            as_workload(setup.workload),
            model,
            attempts=setup.attempts,
            draw=draw,
            concurrency=concurrency,
            holdout=holdout,
            max_cost=max_cost,
            runs_dir=runs_dir,
        )
        state = state_of(result)
        summaries.append(card_summary(state.stored, state.rows()))
        runs.append({**summaries[-1], "path": shown_path(result.path or ""), "record": result.record})
    report("\n\n".join(map(card_text, summaries)), {"runs": runs}, as_json=as_json)
    raise SystemExit(max(map(_exit_code, summaries)))


def _exit_code(summary: "CardSummary") -> int:
    score = summary["score"]
    if not summary["complete"] or score["outcomes"]["error"] == score["total"]:
        return BAD_INPUT
    return MISSED if summary["status"] == "missed" else SUCCESS
