"""`evalkit rerun`."""

from pathlib import Path

import click

from evalkit.cli.common import BAD_INPUT, MISSED, SUCCESS, json_option, report, say
from evalkit.cli.evidence import confirm, id_option, located


@click.command()
@click.argument("evidence", type=click.Path(path_type=Path))
@id_option
@click.option("--model", help="Ask this model in place of the recorded one.")
@click.option("--api-base", help="Call this address in place of the recorded one.")
@click.option("--api-key-env", help="Take the key from this variable in place of the recorded one.")
@click.option("--max-cost", type=click.FloatRange(min=0), help="The most to spend, in dollars.")
@click.option("--runs-dir", type=click.Path(path_type=Path), help="Where to keep the new run.  [default: runs/]")
@click.option("--yes", "-y", is_flag=True, help="Accept the endpoint, key variable and cost without asking.")
@json_option
def rerun(
    evidence: Path,
    run_id: str | None,
    model: str | None,
    api_base: str | None,
    api_key_env: str | None,
    max_cost: float | None,
    runs_dir: Path | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Ask the model afresh, as EVIDENCE records it, and compare with the original.

    EVIDENCE is a .zip export, a shared notebook or a run's folder. It first shows the endpoint, the key variable and
    the likely cost, and asks. Exits with 1 if the new run is worse by more than chance.
    """
    from evalkit.analysis.pairing import side_of
    from evalkit.analysis.score import score_of
    from evalkit.api.loading import load_run
    from evalkit.api.result import state_of
    from evalkit.api.running import run
    from evalkit.api.workload import as_workload
    from evalkit.comparison.state import ComparisonState
    from evalkit.evidence.received_run import distrusting
    from evalkit.evidence.rerun import Rerun, StandIn, terms_in_words
    from evalkit.runs.reviews import carry_over
    from evalkit.runs.store import resolve_runs_dir

    original = load_run(located(evidence), run_id)
    stored, store = state_of(original).stored, resolve_runs_dir(runs_dir)
    with distrusting(evidence.name):
        repeat = Rerun(stored, StandIn(model, api_base, api_key_env))
        terms = repeat.terms()
    for line in terms_in_words(terms):
        say(line.replace("\n", "\\n"), err=True)
    if not yes:
        confirm("Go ahead?", "No call was made. Check the endpoint and key variable above, then add --yes to go ahead.")
    settings = {"attempts": stored.attempts, "draw": repeat.draw(store)}
    again = run(
        as_workload(repeat.workload),
        repeat.model,
        holdout=repeat.holdout,
        max_cost=max_cost,
        runs_dir=store,
        **settings,
    )
    repeated = state_of(again)
    carry_over(stored, repeated.stored)
    result = {"terms": terms, "original": stored.id, "run": repeated.stored.id, "comparison": None}
    if again.score.value is None or original.score.value is None:
        report(f"Original: {original.score}\nRepeated: {again.score}", result, as_json=as_json)
        raise SystemExit(
            SUCCESS if again.complete and not score_of(repeated.rows())["outcomes"]["error"] else BAD_INPUT
        )
    comparison = ComparisonState(side_of(stored), side_of(repeated.stored))
    text = f"A is the original, and B the repeat.\n{comparison.text()}"
    report(text, result | {"comparison": comparison.summary}, as_json=as_json)
    raise SystemExit(MISSED if comparison.summary["winner"] == "a" else SUCCESS)
