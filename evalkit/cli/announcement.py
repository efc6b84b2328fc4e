"""Saying what a workload file does before a command does it."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from evalkit.cli.common import say
from evalkit.errors import EvalkitError
from evalkit.trust.approvals import approve, approved_for
from evalkit.trust.notice import reach_text
from evalkit.trust.reach import concerns_in, own_functions, reach_of
from evalkit.wording import listing
from evalkit.workload.file import read_workload_file

_PAUSE_S = 10


def announce(file: Path, *, trust: bool = False) -> bool:
    """Call it before anything that the file names is read. It asks nothing, so that scripts keep working.

    It returns whether Python code may run, since a file that named none may be edited before it is loaded.
    `trust` holds for this command, and approves nothing.
    """
    reach = reach_of(read_workload_file(file), file)
    if not (concerns := concerns_in(reach)):
        return trust
    say(reach_text(reach, file.name), err=True)
    if trust or concerns <= approved_for(file):
        return trust or bool(own_functions(reach))
    if functions := own_functions(reach):
        raise EvalkitError(
            f"{file.name} runs Python code ({listing(functions)}) and is not approved on this computer, so nothing was "
            "run. If you trust it, add --trust, or press “I trust this file” in its form."
        )
    if sys.stderr.isatty():
        say(f"This is new on this computer. Starting in {_PAUSE_S} seconds; press Ctrl+C to stop.", err=True)
        time.sleep(_PAUSE_S)
        with suppress(EvalkitError):  # With nowhere to keep the approval, it only waits again next time.
            approve(file, concerns)
    return False
