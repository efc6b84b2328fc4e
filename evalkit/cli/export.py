"""`evalkit export`."""

from pathlib import Path

import click

from evalkit.cli.common import json_option, report
from evalkit.cli.evidence import id_option, located, withholding_options
from evalkit.errors import EvalkitError


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
@id_option
@withholding_options
@json_option
def export(
    run: Path,
    output: Path,
    run_id: str | None,
    redact: tuple[str, ...],
    holdout: bool,
    scores_only: bool,
    as_json: bool,
) -> None:
    """Freeze RUN, with people's grades, in the file OUTPUT.

    RUN is a run's folder, its id in runs/, a bundle, a shared notebook or another tool's log. The extension picks
    the form: .zip is the whole evidence, .html the report, .json the record, .md a short summary, .xlsx or .csv the
    results, and .eee a folder in Every Eval Ever's format.
    """
    from evalkit.evidence.export import write_export
    from evalkit.evidence.loading import load_stored
    from evalkit.evidence.redact.leftovers import search_lines
    from evalkit.evidence.redact.options import Withhold
    from evalkit.evidence.report.view import contents

    if output.resolve() == run.resolve():
        raise EvalkitError("That would write over the evidence itself. Give the export another name.")
    made = write_export(load_stored(located(run), run_id), output, Withhold(redact, holdout, scores_only))
    text = (
        f"Wrote {made['path']}: export {made['id']} of run {made['run']}.\n{contents(made['holds'], made['withheld'])}"
    )
    report("\n".join([text, *search_lines(made["search"])]), made, as_json=as_json)
