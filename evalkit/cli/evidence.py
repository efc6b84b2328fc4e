"""What `export`, `share` and `rerun` have in common: finding a run, choosing what to withhold, and asking first."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from evalkit.errors import EvalkitError

_Command = TypeVar("_Command", bound=Callable[..., Any])

id_option = click.option("--id", "run_id", help="Which run, where the file or folder holds several.")


def withholding_options(command: _Command) -> _Command:
    options = (
        click.option("--scores-only", is_flag=True, help="Withhold the text of every case and reply."),
        click.option("--holdout", is_flag=True, help="Include the text of held-out cases."),
        click.option("--redact", multiple=True, metavar="COLUMN", help="Withhold a column's text, also in replies."),
    )
    for option in options:
        command = option(command)
    return command


def located(path: Path) -> Path:
    """A run may be named by its id in `runs/`."""
    stored = Path("runs") / path
    return stored if not path.exists() and stored.exists() else path


def confirm(question: str, refusal: str) -> None:
    """Go on only after a yes. With no terminal there is nobody to ask, and `refusal` says which flag says yes."""
    if not sys.stdin.isatty():
        raise EvalkitError(refusal)
    try:
        agreed = click.confirm(question, err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        raise EvalkitError("Stopped. Nothing was spent.")
