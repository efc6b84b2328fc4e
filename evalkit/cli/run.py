"""`evalkit run`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalkit.cli.common import BAD_INPUT, MISSED, SUCCESS, json_option, report, say
from evalkit.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.analysis.card import CardSummary


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--concurrency", type=click.IntRange(min=1), help="How many calls to make at once, to each model.")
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
    """Run each prompt of a workload file on each of its models.

    Exits with 1 if a criterion is missed, and with 2 if a run could not finish or every call failed.
    """
    from evalkit.analysis.card import card_summary
    from evalkit.card.view import card_text
    from evalkit.cli.announcement import announce
    from evalkit.comparison.ranking.of_batch import batch_ranking
    from evalkit.files import shown_path
    from evalkit.progress.batch import Batch, BatchOptions
    from evalkit.progress.execution import execute_all
    from evalkit.run_state import RunState
    from evalkit.runs.spending import check_max_cost
    from evalkit.workload.configuration import load_configuration

    announce(file)
    check_max_cost(max_cost)
    setup = load_configuration(file)
    if not setup.models:
        raise EvalkitError(f"{file.name} names no model. Add a line such as 'models: [local]'.")
    batch = Batch(setup.workload, setup.models, BatchOptions(setup.attempts, draw, holdout, concurrency, runs_dir))
    execute_all(batch, max_cost, for_each_model=True)
    finished = {column: RunState(stored) for column, stored in batch.finished}
    cards = {column: card_summary(state.stored, state.rows()) for column, state in finished.items()}
    runs = [
        {**cards[column], "path": shown_path(state.stored.path or ""), "record": state.record()}
        for column in batch.asked
        if (state := finished.get(column))
    ]
    texts, data = list(map(card_text, cards.values())), dict[str, object](runs=runs)
    if len(finished) > 1:
        ranking = batch_ranking(batch)
        texts.append(ranking.text())
        best = ranking.recommended
        data |= {
            "verdict": ranking.summary["verdict"],
            "recommended": None if best is None else ranking.sides[best].stored.id,
        }
    if failures := batch.failures:
        data["failures"] = [{"model": f.model, "prompts": f.prompts, "message": str(f.error)} for f in failures]
    report("\n\n".join(texts), data, as_json=as_json)
    for failure in failures:
        say(f"Error: {failure.sentence}", err=True)
    raise SystemExit(BAD_INPUT if failures else max(map(_exit_code, cards.values())))


def _exit_code(summary: "CardSummary") -> int:
    score = summary["score"]
    if not summary["complete"] or score["outcomes"]["error"] == score["total"]:
        return BAD_INPUT
    return MISSED if summary["status"] == "missed" else SUCCESS
