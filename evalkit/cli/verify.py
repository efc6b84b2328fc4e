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
    from evalkit.api import verification

    found = verification.verify(evidence)
    report(found._text(), found._summary, as_json=as_json)
    raise SystemExit(SUCCESS if found.ok else MISSED)
