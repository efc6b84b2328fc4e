"""The one way out for runs: every export is drawn from `Outgoing.runs`, and written by `Outgoing.write`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from evalkit.bulk import in_bulk
from evalkit.cases.snapshots import snapshot_folder
from evalkit.evidence.frozen_run import freeze_all
from evalkit.evidence.redact.blanked import BlankedText
from evalkit.evidence.redact.leftovers import Search, search, search_lines
from evalkit.evidence.redact.local_details import clean
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.redact.passages import passages_in, with_cases
from evalkit.evidence.redact.values import Secret
from evalkit.files import write_atomically
from evalkit.progress.line import tell
from evalkit.runs.stored import StoredRun
from evalkit.types import Case


class Receipt(TypedDict):
    """For the person who exports. It goes into no exported file."""

    withheld: list[str]
    search: Search | None
    """None unless she asked for text to be withheld."""


class Outgoing:
    def __init__(
        self,
        runs: Sequence[StoredRun],
        withhold: Withhold,
        known_cases: Sequence[Case] = (),
        known_values: Sequence[Secret] = (),
    ) -> None:
        """What is withheld of `known_cases` must not be quoted either, nor `known_values`, which are in no case."""
        self.withhold, self._originals = withhold, runs
        self.redactor = withhold.redactor([*(case for run in runs for case in run.cases), *known_cases], known_values)
        self._blanked = BlankedText(withhold, runs, known_cases)
        self.runs = freeze_all(runs, withhold, self.redactor, self._blanked)
        """In the order given, each with its people's grades and without what is withheld."""
        self.withheld = list(dict.fromkeys(said for run in self.runs for said in run.record["export"]["withheld"]))
        """What was left out, in sentences for the reader of the export."""

    def text(self, text: str) -> str:
        """Text that no run holds, such as a person's remarks, without what is withheld."""
        return clean(self.redactor.anywhere(self._blanked.sentences(text)))

    def write(self, files: Mapping[Path, bytes]) -> Receipt:
        """In a notebook that is being shared there is no search, as its list would go out in the cell's output."""
        is_wanted = (self.withhold.redact or self.withhold.scores_only) and not snapshot_folder()
        found = self._search(files) if is_wanted else None
        for path, content in files.items():
            write_atomically(path, content)
        return {"withheld": self.withheld, "search": found}

    @in_bulk()
    def _search(self, files: Mapping[Path, bytes]) -> Search:
        own: dict[str, list[Secret]] = {}
        for original, frozen in zip(self._originals, self.runs, strict=True):
            for before, after in zip(original.cases, frozen.cases, strict=True):
                own.setdefault(after.id, []).extend(self.withhold.secrets(before))
        passages = (passage for path, content in files.items() for passage in passages_in(path.name, content))
        return search(with_cases(passages, self.runs), self.redactor, own)


def tell_what_is_left(receipt: Receipt) -> None:
    tell("\n".join(search_lines(receipt["search"])))
