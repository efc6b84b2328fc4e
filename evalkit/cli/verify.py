"""`evalkit verify`."""

from pathlib import Path

import click

from evalkit.cli.common import MISSED, SUCCESS, json_option, report


@click.command()
@click.argument("evidence", type=click.Path(path_type=Path))
@json_option
def verify(evidence: Path, as_json: bool) -> None:
    """Recheck a .zip export or a shared notebook, offline.

    It runs none of the file's code and calls no model. Exits with 1 if anything differs.
    """
    from evalkit.evidence.verify.summary import verification_summary
    from evalkit.evidence.verify.view import verification_text

    found = verification_summary(evidence)
    report(verification_text(found), found, as_json=as_json)
    raise SystemExit(SUCCESS if found["ok"] else MISSED)
