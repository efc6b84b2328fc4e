"""What to call a run's prompt, and its text."""

from collections import Counter
from collections.abc import Sequence

from evalkit.runs.prompt_names import prompt_key
from evalkit.schema import SetupRecord

_MARK = 4


def prompt_label(record: SetupRecord) -> str | None:
    """Its name, or else a mark made from its text, which is the same in every view. None if it was not reported."""
    key = prompt_key(record)
    return record.get("prompt_name") or (key and f"prompt {key[:_MARK]}")


def prompt_labels(records: Sequence[SetupRecord]) -> list[str | None]:
    """Where one name has stood for several texts, as after an edit, each gets its mark too."""
    found = [(prompt_label(record), prompt_key(record) or "") for record in records]
    uses = Counter(label for label, _ in set(found))
    return [
        label if uses[label] == 1 else f"{label} {key[:_MARK]}" if record.get("prompt_name") else f"prompt {key}"
        for record, (label, key) in zip(records, found, strict=True)
    ]
