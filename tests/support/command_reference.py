"""The reference in docs/command-line.md, made from the commands' own help. Run this module to rewrite it."""

from pathlib import Path

import click

from evalkit.cli import COMMANDS, main

HEADING = "## The commands\n"


def command_reference():
    parent = click.Context(main, info_name="evalkit", terminal_width=110)
    sections = [HEADING]
    for name in COMMANDS:
        command = main.get_command(parent, name)
        usage = command.get_help(click.Context(command, info_name=name, parent=parent, help_option_names=[]))
        sections.append(f"### {name}\n\n```text\n{usage}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    page = Path(__file__).resolve().parents[2] / "docs" / "command-line.md"
    introduction = page.read_text(encoding="utf-8").partition(HEADING)[0]
    page.write_text(introduction + command_reference(), encoding="utf-8")
