"""What a comparison and a ranking share: one summary, shown in a notebook or a terminal, or saved as a file."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from evalkit.analysis.pairing import Side
from evalkit.analysis.rows import reviewed_rows
from evalkit.comparison.figures import Conclusion
from evalkit.comparison.memo.summary import Memo
from evalkit.comparison.memo.view import STYLES as MEMO_STYLES
from evalkit.comparison.memo.view import memo_blocks, memo_html
from evalkit.errors import EvalkitError
from evalkit.evidence.outgoing import Outgoing, Receipt
from evalkit.evidence.redact.local_details import clean_all
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.replies.view import STYLES as REPLY_STYLES
from evalkit.evidence.replies.view import every_reply
from evalkit.files import PathLike, json_bytes
from evalkit.ui.page import Appendix, page
from evalkit.ui.prompt_blocks import prompt_blocks
from evalkit.ui.render import MimeBundle, ViewData, render, static_bundle
from evalkit.ui.tables import Block, as_markdown, as_plain_text

Summary = TypeVar("Summary", bound=Conclusion)

STYLES = ("comparison/comparison.css",)


class DecisionState(ABC, Generic[Summary]):
    sides: Sequence[Side]

    @property
    @abstractmethod
    def summary(self) -> Summary: ...

    @abstractmethod
    def data(self) -> ViewData: ...

    @abstractmethod
    def _for_export(self, sides: Sequence[Side]) -> tuple[Summary, Memo | None]:
        """The same summary, and any memo, of the `evidence` as it is exported."""

    @staticmethod
    @abstractmethod
    def _fragment(summary: Summary, *, folded: bool) -> str: ...

    @staticmethod
    @abstractmethod
    def _blocks(summary: Summary) -> Iterable[Block]: ...

    def evidence(self) -> Sequence[Side]:
        """Every run that the summary rests on."""
        return self.sides

    def html(self) -> str:
        return self._fragment(self.summary, folded=True)

    def text(self) -> str:
        return as_plain_text(self._blocks(self.summary))

    def output(self) -> MimeBundle:
        return static_bundle(self.html(), self.text(), self.data(), STYLES)

    def export(
        self, path: PathLike, withhold: Withhold, appendix: Appendix | None = None, remarks: str = ""
    ) -> Receipt:
        """`remarks` are the sender's own words for the memo of a page."""
        target = Path(path).expanduser()
        kind = target.suffix.lower()
        if kind not in (".html", ".md", ".json"):
            raise EvalkitError(f"Name a file that ends in .html, .md or .json, not '{target.name}'.")
        outgoing = Outgoing([side.stored for side in self.evidence()], withhold)
        sides = [Side(stored, reviewed_rows(stored, stored.reviews)) for stored in outgoing.runs]
        summary, memo = clean_all(self._for_export(sides))
        withheld = [f"Withheld: {sentence}" for sentence in outgoing.withheld]
        if kind == ".json":
            content = json_bytes({**summary, "withheld": outgoing.withheld}, indent=2)
        elif kind == ".md":
            blocks = [*(memo_blocks(memo) if memo else ()), *self._blocks(summary), *prompt_blocks(summary["prompts"])]
            content = as_markdown([*blocks, *withheld]).encode("utf-8", "replace")
        else:
            title = f"{summary['workload']}: {memo['title'] if memo else summary['headline']}"
            parts = [self._fragment(summary, folded=False), appendix.fragment(outgoing.runs) if appendix else ""]
            if memo:
                parts = [memo_html(memo, outgoing.text(remarks)), *parts, every_reply(outgoing.runs)]
            parts += [render("comparison/withheld.html", sentences=withheld)]
            styles = [*STYLES, *MEMO_STYLES, *REPLY_STYLES, *(appendix.styles if appendix else ())]
            content = page(title, "".join(parts), styles).encode("utf-8")
        return outgoing.write({target: content})
