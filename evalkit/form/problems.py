"""What is wrong with a workload file, in the form's words, and the edit that would mend it."""

from dataclasses import dataclass

from evalkit.types import Json

FILE, TASK, PROMPT, GRADING, MODELS, CRITERIA = "File", "Task", "Prompt", "Grading", "Models", "Criteria"


@dataclass(frozen=True)
class Remedy:
    """A button."""

    label: str
    changes: Json
    """New values for some of the file's keys."""


@dataclass(frozen=True)
class Problem:
    where: str
    """The tab on which it is mended."""
    text: str
    remedy: Remedy | None = None
    detail: str = ""
    """What a provider said, which is shown folded."""
