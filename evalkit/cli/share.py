"""`evalkit share`."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalkit.cli.common import json_option, report, say
from evalkit.cli.evidence import confirm, withholding_options
from evalkit.errors import EvalkitError
from evalkit.wording import listing

if TYPE_CHECKING:
    from evalkit.evidence.notebook.share import ShareReceipt


@click.command()
@click.argument("notebook", type=click.Path(path_type=Path))
@click.option("--output", "-o", type=click.Path(path_type=Path), help="The copy.  [default: NOTEBOOK.shared.ipynb]")
@click.option("--hide-code", is_flag=True, help="Leave the code out of the HTML page.")
@withholding_options
@click.option("--yes", "-y", is_flag=True, help="Allow new calls that may cost money, without asking.")
@json_option
def share(
    notebook: Path,
    output: Path | None,
    hide_code: bool,
    redact: tuple[str, ...],
    holdout: bool,
    scores_only: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Execute your NOTEBOOK from the top, and write a copy that carries its runs and one HTML page.

    Stored replies are reused, and it asks before any new spend. The original is left as it is.
    """
    from evalkit.cases.snapshots import SNAPSHOTS
    from evalkit.evidence.notebook import share as sharing
    from evalkit.evidence.redact.options import Withhold
    from evalkit.runs.caller import NewSpend

    if os.environ.get(SNAPSHOTS):  # The notebook that is being shared holds `!evalkit share` in a cell.
        return
    target = _target(notebook, output)
    execute = partial(sharing.ExecutedNotebook, notebook, redact=redact, on_step=partial(say, err=True))
    try:
        executed = execute(may_spend=yes)
    except NewSpend as spend:
        say(str(spend), err=True)
        confirm("Make the new calls that this notebook needs?", "Nothing was spent or shared. Add --yes to allow it.")
        executed = execute(may_spend=True)
    made = sharing.share(executed, target, Withhold(redact, holdout, scores_only), hide_code=hide_code)
    report(_receipt(made), made, as_json=as_json)


def _target(notebook: Path, output: Path | None) -> Path:
    target = notebook.with_name(f"{notebook.stem}.shared.ipynb")
    if output is not None and output.is_dir():
        target = output / target.name
    elif output is not None:
        named = output.suffix.lower() in (".ipynb", ".html")
        target = output.with_suffix(".ipynb") if named else output.with_name(f"{output.name}.ipynb")
    if target.exists() and notebook.exists() and target.samefile(notebook):
        raise EvalkitError("That would write over the notebook itself. Give the copy another name.")
    return target


def _receipt(made: "ShareReceipt") -> str:
    from evalkit.evidence.redact.leftovers import search_lines

    lines = [f"Wrote {made['notebook']} and {made['page']}."]
    lines += [f"Export {run['export']} of run {run['run']} holds {listing(run['holds'])}." for run in made["runs"]]
    if not made["runs"]:
        lines.append("The notebook makes no run, so the copy has nothing to verify.")
    lines += [f"Withheld: {sentence}" for sentence in made["withheld"]] or ["Nothing was withheld."]
    if made["beside"]:
        lines.append(
            f"Too large to go inside the notebook, so send these with it: {listing(made['beside'], limit=99)}."
        )
    return "\n".join([*lines, *search_lines(made["search"])])
