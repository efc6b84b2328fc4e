"""What a person asks an export to leave out. Every export takes these same three choices."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.cases.caseset import is_holdout
from evalkit.errors import EvalkitError
from evalkit.evidence.redact.values import Redactor, Secret, secrets_in
from evalkit.placeholders import available_columns
from evalkit.types import Attachment, Case, fold_header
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

    def secrets(self, case: Case) -> list[Secret]:
        columns = [column for column in self.columns(case) if column != "id"]
        files = [(column, text_of(case.files[column])) for column in columns if column in case.files]
        cells = [(column, case.get(column)) for column in columns]
        return [secret for column, value in (*cells, *files) for secret in secrets_in(column, value)]

    def headers(self, cases: Sequence[Case]) -> set[str]:
        """Each name that a redacted column goes by: as asked for, in the cases, and in their file."""
        columns = {(column, case.roles.get(column, column)) for case in cases for column in self.columns(case)}
        return {*self.redact, *(name for names in columns for name in names)}

    def redactor(self, cases: Sequence[Case], other_values: Sequence[Secret] = ()) -> Redactor:
        self._check(cases, {fold_header(secret.header) for secret in other_values})
        return Redactor([*(secret for case in cases for secret in self.secrets(case)), *other_values])

    def _check(self, cases: Sequence[Case], known: set[str]) -> None:
        """A misspelt column must not pass for a redacted one."""
        for name in self.redact:
            if fold_header(name) not in known and not any(case.column(name) for case in cases):
                hint = did_you_mean(name, available_columns(cases))
                raise EvalkitError(f"There is no column '{name}' to redact, so nothing was written. {hint}")


def text_of(file: Attachment) -> str:
    return (file.content or b"").decode("utf-8", "replace") if file.media_type.startswith("text/") else ""
