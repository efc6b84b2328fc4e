"""The table that `run.slices()` gives. Importing this imports pandas."""

import pandas as pd

from evalkit.analysis.frames import slice_frame
from evalkit.analysis.rows import current_rows
from evalkit.analysis.text_frame import TextFrame
from evalkit.card.slices import slices_data
from evalkit.cases.snapshots import snapshot_folder
from evalkit.runs.stored import StoredRun
from evalkit.ui.render import MIME_TYPE, ViewData

_SOURCE = "_sliced"


class SliceFrame(TextFrame):
    """Shown unchanged, it names its run, so that a shared notebook can draw it again. A part of it does not."""

    def _repr_mimebundle_(self, **_: object) -> dict[str, ViewData]:
        """IPython adds the HTML and the text itself."""
        if _SOURCE not in vars(self) or not snapshot_folder():
            return {}
        stored, column = vars(self)[_SOURCE]
        rows = current_rows(stored)
        is_unchanged = self.equals(slice_frame(stored, rows, column))
        return {MIME_TYPE: slices_data(stored, rows, column)} if is_unchanged else {}


def naming_its_run(table: pd.DataFrame, stored: StoredRun, column: str | None) -> SliceFrame:
    named = SliceFrame(table)
    vars(named)[_SOURCE] = stored, column
    return named
