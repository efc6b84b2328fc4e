"""What a person asks an export to leave out. Every export takes these same three choices."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.cases.caseset import is_holdout
from evalkit.errors import EvalkitError
from evalkit.placeholders import available_columns
from evalkit.types import Attachment, Case
from evalkit.wording import did_you_mean


@dataclass(frozen=True)
class Withhold:
    """What the user asked for. `holdout=True` means that held-out text is included."""

    redact: Sequence[str] = ()
    holdout: bool = False
    scores_only: bool = False

    def __post_init__(self) -> None:
        names = [self.redact] if isinstance(self.redact, str) else self.redact or ()
        object.__setattr__(self, "redact", tuple(map(str, names)))

    def blanks(self, case: Case) -> bool:
        """Whether all of this case's text, and its replies', is left out."""
        return self.scores_only or (is_holdout(case) and not self.holdout)

    def columns(self, case: Case) -> list[str]:
        return [column for name in self.redact if (column := case.column(name))]

    def secrets(self, case: Case) -> list[object]:
        columns = [column for column in self.columns(case) if column != "id"]
        files = [text_of(case.files[column]) for column in columns if column in case.files]
        return [*map(case.get, columns), *files]

    def check(self, cases: Sequence[Case]) -> None:
        """A misspelt column must not pass for a redacted one."""
        for name in self.redact:
            if not any(case.column(name) for case in cases):
                hint = did_you_mean(name, available_columns(cases))
                raise EvalkitError(f"There is no column '{name}' to redact, so nothing was written. {hint}")


def text_of(file: Attachment) -> str:
    return (file.content or b"").decode("utf-8", "replace") if file.media_type.startswith("text/") else ""
