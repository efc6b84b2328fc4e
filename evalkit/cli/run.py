"""`evalkit run`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from evalkit.cli.common import BAD_INPUT, json_option, report, say
from evalkit.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.runs.fresh import FreshStart
    from evalkit.workload.configuration import Configuration


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--fresh", is_flag=True, help="Ask anew, or carry on a fresh run that was cut short.")
@click.option(
    "--junit", type=click.Path(path_type=Path, dir_okay=False), help="Also write JUnit XML, for CI's test tab."
)
@click.option("--trust", is_flag=True, help="Run the Python code that FILE names, without its approval.")
@click.option("--concurrency", type=click.IntRange(min=1), help="How many calls to make at once, to each model.")
@click.option("--draw", type=click.IntRange(min=1), help="2 asks for a second, independent set of replies.")
@click.option("--holdout", is_flag=True, help="Run the held-out cases instead of the others.")
@click.option("--max-cost", type=click.FloatRange(min=0), help="The most to spend on each model, in dollars.")
@click.option("--runs-dir", type=click.Path(path_type=Path), help="Where to keep runs.  [default: runs/ beside FILE]")
@json_option
def run(
    file: Path,
    fresh: bool,
    junit: Path | None,
    trust: bool,
    concurrency: int | None,
    draw: int | None,
    holdout: bool,
    max_cost: float | None,
    runs_dir: Path | None,
    as_json: bool,
) -> None:
    """Run each prompt of a workload file on each of its models.

    Without --fresh it reuses stored replies, those of the latest fresh run if there is one, and says how old they are.
    Exits with 1 if a criterion is missed, and with 2 if a run could not finish or every call failed.
    """
    from evalkit.cli.junit import JUnitFile
    from evalkit.cli.run_result import results_of, text_and_data, warnings_of
    from evalkit.files import now
    from evalkit.progress.batch import Batch, BatchOptions
    from evalkit.progress.execution import execute_all
    from evalkit.runs.spending import check_max_cost

    tests = JUnitFile(junit, file.stem, holdout=holdout) if junit else None
    try:
        with redirect_stdout(sys.stderr):  # What the team's own code prints is no part of the result.
            check_max_cost(max_cost)
            replies = _set_of_replies(draw, fresh=fresh)
            setup = _loaded(file, trust=trust)
            options = BatchOptions(setup.attempts, replies, holdout, concurrency, runs_dir)
            batch, started = Batch(setup.workload, setup.models, options), now()
            _explain(batch.fresh)
            execute_all(batch, max_cost, for_each_model=True)
    except EvalkitError as error:
        if tests:
            tests.write_error(error)
        raise
    results, failures = results_of(batch, started), batch.failures
    report(*text_and_data(batch, results), as_json=as_json)
    for warning in warnings_of(results.values()):
        say(warning, err=True)
    for failure in failures:
        say(f"Error: {failure.sentence}", err=True)
    if tests:
        tests.write(results.values(), failures, setup.workload.name)
    raise SystemExit(BAD_INPUT if failures else max(result.exit_code for result in results.values()))


def _set_of_replies(draw: int | None, *, fresh: bool) -> int | Literal["newest", "fresh"]:
    if fresh and draw:
        raise EvalkitError("--fresh starts a new set of replies, and --draw names one. Give only one of them.")
    return "fresh" if fresh else draw or "newest"


def _loaded(file: Path, *, trust: bool) -> Configuration:
    """With the file's own code imported, on the main thread and before any model is paid."""
    from evalkit.cli.announcement import announce
    from evalkit.models.named_app import NamedApp
    from evalkit.workload.configuration import load_configuration

    setup = load_configuration(file, trusted=announce(file, trust=trust))
    if not setup.models:
        raise EvalkitError(f"{file.name} names no model. Add a line such as 'models: [local]'.")
    for model in setup.models:
        if isinstance(model, NamedApp):
            model.load_code()
    for grader in setup.workload.graders:
        grader.load_code()
    return setup


def _explain(fresh: FreshStart | None) -> None:
    from evalkit.wording import duration

    if fresh and fresh.resumes:
        say("Carrying on the fresh run that was cut short.", err=True)
    elif fresh and (age := fresh.given_up_age_s):
        say(f"The unfinished fresh run of {duration(age)} ago is too old to carry on, so all is asked anew.", err=True)
