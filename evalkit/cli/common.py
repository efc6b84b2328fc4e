"""What every command shares: exit codes, `--json`, and printing that treats text as text."""

import json

import click

from evalkit.wording import for_terminal

SUCCESS, MISSED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
"""`MISSED` is for a missed criterion, a regression or a failed verification."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON on standard output.")


def say(text: str, *, err: bool = False) -> None:
    click.echo(for_terminal(text), err=err)


def report(text: str, data: object, *, as_json: bool) -> None:
    """Print a command's result, in words or as JSON."""
    if as_json:
        click.echo(json.dumps(data, indent=2))
    else:
        say(text)
