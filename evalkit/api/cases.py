"""`load_cases`, and the `Cases` that it gives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from evalkit.api.workload_settings import WorkloadSettings, spec_of
from evalkit.cases import hub, sampling, saving
from evalkit.cases.case_table import case_rows
from evalkit.cases.caseset import CaseSet
from evalkit.cases.columns import Columns
from evalkit.cases.diff import diff_cases
from evalkit.cases.snapshots import keep_cases
from evalkit.cases.sources import read_cases
from evalkit.errors import EvalkitError
from evalkit.files import PathLike, optional_path
from evalkit.preview.case_check import check_summary
from evalkit.preview.cases import STYLES, cases_text, overview, overview_html, overview_output
from evalkit.preview.check_view import CaseCheck
from evalkit.preview.diff_view import CaseDiff
from evalkit.types import Case
from evalkit.ui.render import MimeBundle, View

if TYPE_CHECKING:
    import pandas as pd

    from evalkit.editor.widget import CaseEditor


class Cases(Sequence[Case], View):
    """A set of cases, from `load_cases`. `Cases()` is an empty one. It never changes: each method gives a new set.

    Displaying it shows which columns were chosen and what was skipped. `len`, iteration and `to_frame()` include
    held-out cases; displays and ordinary runs leave them out.

    Example:
        >>> cases = ek.load_cases([{"question": "2 + 2?", "answer": "4"}])
        >>> len(cases), cases[0].expected
        (1, '4')
    """

    _styles = STYLES

    def __init__(self, cases: Iterable[Case] = ()) -> None:
        self._set = cases if isinstance(cases, CaseSet) else CaseSet(cases)

    def __len__(self) -> int:
        return len(self._set)

    def __iter__(self) -> Iterator[Case]:
        return iter(self._set)

    @overload
    def __getitem__(self, index: int) -> Case: ...
    @overload
    def __getitem__(self, index: slice) -> Cases: ...
    def __getitem__(self, index: int | slice) -> Case | Cases:
        return Cases(self._set[index]) if isinstance(index, slice) else self._set[index]

    @property
    def version(self) -> str:
        """A hash of every column that ignores the order of the rows, and the case and spacing of headers."""
        return self._set.version

    @property
    def columns(self) -> list[str]:
        """The names that a placeholder or a slice can use."""
        return self._set.columns

    def to_frame(self) -> pd.DataFrame:
        """A row per case: `id`, `input`, `expected` and `choices` where there are any, then the other columns.

        Example:
            >>> list(ek.load_cases([{"question": "2 + 2?", "answer": "4", "topic": "sums"}]).to_frame())
            ['id', 'input', 'expected', 'topic']
        """
        from evalkit.analysis.text_frame import TextFrame

        headers, rows = case_rows(self)
        return TextFrame(rows, columns=headers, dtype=object)

    def to_dataset(self) -> Any:
        """The cases as a Hugging Face `datasets.Dataset`. A column of mixed types becomes text.

        Example:
            >>> ek.load_cases([{"input": "2 + 2?", "expected": "4"}]).to_dataset()[0]["expected"]
            '4'
        """
        return hub.to_dataset(self._set)

    def check(self, workload: WorkloadSettings | None = None) -> CaseCheck:
        """Look for faults before spending. Given a workload, also check its graders, prompt and examples.

        Example:
            >>> ek.load_cases([{"input": "2 + 2?", "expected": "tbd"}]).check().ok
            False
        """
        if workload is not None and not isinstance(workload, WorkloadSettings):
            raise EvalkitError("check() takes a Workload, or nothing. For a workload file, run `evalkit check FILE`.")
        return CaseCheck(check_summary(self._set, None if workload is None else spec_of(workload)))

    def sample(
        self,
        n: int,
        *,
        by: str | Sequence[str] | None = None,
        seed: int = 0,
        where: Mapping[str, Any] | None = None,
        equal: bool = False,
    ) -> Cases:
        """Take `n` cases at random: the same for the same seed, however the rows are ordered, and none held out.

        `by` keeps the mix of one or more columns, or with `equal=True` takes as many from each slice. `where` first
        keeps the cases with the given values. A run's record says how they were drawn.

        Example:
            >>> cases = ek.load_cases([{"input": f"Ticket {n}", "topic": "ab"[n % 2]} for n in range(100)])
            >>> sorted(case.fields["topic"] for case in cases.sample(4, by="topic", seed=1))
            ['a', 'a', 'b', 'b']
        """
        return Cases(sampling.sample(self._set, n, by=by, seed=seed, where=where, equal=equal))

    def hold_out(self, size: float, *, by: str | Sequence[str] | None = None, seed: int = 0) -> Cases:
        """Hold out a share (0.25) or a number (5) of the cases, which only `run(holdout=True)` then runs.

        `by` keeps the mix of one or more columns on both sides.

        Example:
            >>> cases = ek.load_cases([{"input": f"Ticket {n}"} for n in range(8)]).hold_out(0.25)
            >>> sum(case.fields["holdout"] for case in cases)
            2
        """
        return self._as(sampling.hold_out(self._set, size, by=by, seed=seed))

    def find_topics(self, n: int | None = None, *, seed: int = 0) -> Cases:
        """Group the cases by meaning, in the new column `found topic`. `n` is how many groups, by default what fits.

        A small sentence encoder is downloaded on first use. It runs on this computer, with no key.

        Example:
            >>> cases = ek.load_cases("data/tickets.csv").find_topics(4)
            >>> len({case.get("found topic") for case in cases})
            4
        """
        from evalkit.topics.column import with_topics

        return Cases(with_topics(self._set, n, seed))

    def edit(self, path: PathLike | None = None, *, holdout: bool = False) -> CaseEditor[Cases]:
        """A grid for the notebook, over these cases' own file or over `path`, which Save creates if need be.

        Held-out cases are hidden, and kept, unless `holdout=True`.

        Example:
            >>> editor = ek.Cases().edit("cases.xlsx")
        """
        from evalkit.cases.edited_file import EditedFile
        from evalkit.editor.widget import CaseEditor

        return CaseEditor(EditedFile(self._set, optional_path(path), holdout=holdout), Cases)

    def save(self, path: PathLike | None = None, *, overwrite: bool = False) -> Cases:
        """Write the cases as .csv, .tsv, .xlsx, .json, .jsonl, .yaml or .parquet, and give them as read from there.

        In their own file, only the cells that differ are changed. A file that holds something else is left alone
        unless `overwrite=True`.

        Example:
            >>> saved = ek.load_cases([{"input": "2 + 2?", "expected": "4"}]).save("sums.xlsx")
            >>> saved.version == ek.load_cases("sums.xlsx").version
            True
        """
        saved = saving.save(self._set, optional_path(path), overwrite=overwrite)
        keep_cases(saved)
        return self._as(saved)

    def diff(self, newer: Any) -> CaseDiff:
        """What was added, removed and changed from this set to a newer one, given as anything `load_cases` takes.

        Example:
            >>> before = ek.load_cases([{"id": "q1", "input": "2 + 2?"}])
            >>> before.diff([{"id": "q2", "input": "Capital of Peru?"}]).added
            ['q2']
        """
        return CaseDiff(diff_cases(self._set, read_cases(unwrapped(newer))))

    def _as(self, cases: CaseSet) -> Cases:
        return self if cases is self._set else Cases(cases)

    def _html(self) -> str:
        return overview_html(overview(self._set))

    def _text(self) -> str:
        return cases_text(self._set)

    def _repr_mimebundle_(self, **_: object) -> MimeBundle:
        return overview_output(overview(self._set))


def load_cases(
    source: Any,
    *,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    files_under: PathLike | None = None,
    skip_bad_rows: bool = False,
    about: Mapping[str, Any] | None = None,
    subset: str | None = None,
    split: str | None = None,
    revision: str | None = None,
    take: int | None = None,
    seed: int = 0,
) -> Cases:
    """Read cases from a file or log, pasted cells, a DataFrame, a list of dicts, a `Dataset` or `"hf://owner/name"`.

    Args:
        columns: The header for each role that is not recognised, as in `{"input": "Question", "expected": "Gold"}`.
        sheet: The name of a workbook's sheet, or the dotted path of the list in a JSON or YAML file.
        encoding: A text file's encoding, where it is not UTF-8, UTF-16 or Windows-1252.
        files_under: A folder, besides the case file's own, from which named images and documents may be read.
        skip_bad_rows: Leave out the rows that can't be read. The display and a run's record say which.
        about: For the record: the cases' `source`, `period`, `labelled_by` and `filter`.
        subset: A Hugging Face data set's subset.
        split: Its split. By default `test`, then `validation`, then the first.
        revision: Its commit, tag or branch.
        take: Stream a sample of this many of its rows, instead of downloading them all.
        seed: The seed of that sample.

    Example:
        >>> cases = ek.load_cases([{"Ask": "2 + 2?", "Gold": "4"}], columns={"input": "Ask"})
        >>> cases[0].input, cases[0].expected
        ('2 + 2?', '4')
    """
    cases = read_cases(
        unwrapped(source),
        columns=columns,
        sheet=sheet,
        encoding=encoding,
        files_under=files_under,
        skip_bad_rows=skip_bad_rows,
        about=about,
        subset=subset,
        split=split,
        revision=revision,
        take=take,
        seed=seed,
    )
    return source if isinstance(source, Cases) and cases is case_set(source) else Cases(cases)


def case_set(cases: Cases) -> CaseSet:
    return cases._set  # noqa: SLF001


def unwrapped(source: object) -> object:
    """A source of cases as the layers below take it."""
    return case_set(source) if isinstance(source, Cases) else source
