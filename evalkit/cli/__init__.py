"""The command line. Each command is a module of this package, loaded when it is asked for."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from evalkit.cli.common import BAD_INPUT, INTERRUPTED, say
from evalkit.errors import EvalkitError
from evalkit.version import DISTRIBUTION

COMMANDS = ("demo", "lab", "check", "run", "compare", "export", "share", "verify", "rerun")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"evalkit.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # A Windows pipe can't encode every script.
        try:
            return super().invoke(ctx)
        except EvalkitError as error:
            say(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt as interrupt:
            say(str(interrupt) or "Interrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name=DISTRIBUTION)
def main() -> None:
    """Find out whether a language model can do your job.

    Exits with 0 for success; 1 for a missed criterion, a regression or a failed verification;
    and 2 for bad input or setup.
    """
