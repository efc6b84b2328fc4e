"""The one way out for runs: every export is drawn from `Outgoing.runs`, and written by `Outgoing.write`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from evalkit.evidence.frozen_run import freeze_all
from evalkit.evidence.redact.local_details import clean
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.redact.quotations import Scrubber
from evalkit.files import write_atomically
from evalkit.runs.stored import StoredRun
from evalkit.types import Case


class Receipt(TypedDict):
    """For the person who exports. It goes into no exported file."""

    withheld: list[str]


class Outgoing:
    def __init__(self, runs: Sequence[StoredRun], withhold: Withhold, known_cases: Sequence[Case] = ()) -> None:
        """`known_cases` are others whose redacted values must not be quoted either."""
        self.withhold = withhold
        self.runs = freeze_all(runs, withhold, known_cases)
        """In the order given, each with its people's grades and without what is withheld."""
        self.withheld = list(dict.fromkeys(said for run in self.runs for said in run.record["export"]["withheld"]))
        """What was left out, in sentences for the reader of the export."""
        self._scrubber = Scrubber(map(withhold.secrets, [*known_cases, *(c for run in runs for c in run.cases)]))

    def text(self, text: str) -> str:
        """Text that no run holds, such as a person's remarks, without what is withheld."""
        return clean(self._scrubber(text))

    def write(self, files: Mapping[Path, bytes]) -> Receipt:
        for path, content in files.items():
            write_atomically(path, content)
        return {"withheld": self.withheld}
