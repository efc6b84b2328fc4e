"""The assertions in promptfoo's tests, which must not pass for expected answers."""

import re

from evalkit.cases.formats.table import Table
from evalkit.types import as_text

_ASSERTION = re.compile(
    r"\s*(file://|(not-)?(is-[a-z-]+|contains-[a-z-]+)\s*$|(not-)?("
    r"equals|i?contains(-[a-z]+)?|starts-with|regex|is-[a-z-]+|javascript|fn|eval|python|ruby|similar|grade|llm-rubric|"
    r"g-eval|factuality|model-graded-[a-z]+|answer-relevance|context-[a-z]+|classifier|moderation|levenshtein|rouge-n|"
    r"bleu|latency|cost|perplexity|webhook|word-count|select-best)(\([\d.]+\))?(:|(?<=\))\s*$))"
)


def assertion_columns(table: Table) -> list[str]:
    """promptfoo heads them `__expected`. One that holds only plain values is a column of answers."""
    own = [header for header in table.headers if header.startswith("__expected")]
    return [header for header in own if any(_ASSERTION.match(as_text(row.get(header))) for row in table.rows)]


def assertion_notes(table: Table) -> list[str]:
    listed = "assert" in table.headers and "vars" in table.headers
    return [
        f"These are promptfoo's tests. '{header}' holds its assertions, which are not answers and are not checked. "
        "Add a column of expected answers, or choose a grader that needs none."
        for header in (["assert"] if listed else assertion_columns(table)[:1])
    ]
