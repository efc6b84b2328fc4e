"""Prompts' texts and diffs, for a terminal or for Markdown."""

from collections.abc import Iterator, Sequence

from evalkit.analysis.prompts import PromptText
from evalkit.ui.tables import Block, Heading, Verbatim

DIFF_MARKS = {"same": "{}", "missing": "[-{}-]", "extra": "{{+{}+}}"}


def prompt_blocks(prompts: Sequence[PromptText]) -> Iterator[Block]:
    for prompt in prompts:
        yield Heading(f"The text of {prompt['label']}")
        for part in prompt["parts"]:
            yield from (f"{part['what']}:", Verbatim(part["text"]))
        for change in prompt["changes"]:
            yield f"{change['what']}, as changed from {prompt['since']}:"
            yield Verbatim("".join(DIFF_MARKS[piece["kind"]].format(piece["text"]) for piece in change["pieces"]))
