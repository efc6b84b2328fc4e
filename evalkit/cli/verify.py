"""`evalkit verify`."""

from pathlib import Path

import click

from evalkit.cli.common import MISSED, SUCCESS, json_option, report, say


@click.command()
@click.argument("evidence", type=click.Path(path_type=Path))
@click.option("--strict", is_flag=True, help="Exit with 1 also if it is verified only in part.")
@click.option(
    "--report",
    "page",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Draw a fresh HTML page from the data, to read in place of the sender's.",
)
@json_option
def verify(evidence: Path, strict: bool, page: Path | None, as_json: bool) -> None:
    """Recheck a .zip export, a folder of them or a shared notebook, offline.

    It runs none of the file's code and calls no model. Exits with 1 if anything differs.
    """
    from evalkit.evidence.verify.fresh_page import write_fresh_page
    from evalkit.evidence.verify.sources import check_source
    from evalkit.evidence.verify.summary import verification_summary
    from evalkit.evidence.verify.view import verification_text
    from evalkit.files import shown_path

    checked = check_source(evidence)
    found = verification_summary(evidence, checked)
    report(verification_text(found), found, as_json=as_json)
    if page:
        write_fresh_page(page, checked, found)
        say(f"Wrote {shown_path(page)}.", err=True)
    raise SystemExit(SUCCESS if found["complete" if strict else "ok"] else MISSED)
