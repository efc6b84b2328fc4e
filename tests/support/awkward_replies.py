"""Replies built to trip a reader, and one of each reader to try them on."""

import evalkit as ek
from evalkit.graders.judging.verdict import read_verdict
from evalkit.graders.reading.source import solution_in

PIECES = [
    *(
        "<think>",
        "</think>",
        "<think>a</think>b",
        "Answer: ",
        "**Answer:** ",
        "the answer is ",
        "answer is not ",
        "#### ",
    ),
    *(
        "\\boxed{",
        "\\boxed{1} or ",
        "\\frac{",
        "\\text{",
        "<answer>",
        "{",
        "}",
        '{"a":',
        '{"a": 1},',
        "[",
        "]",
        "(",
        ")",
    ),
    *(
        '"',
        '\\"',
        "“",
        "'",
        "*",
        "**",
        "_",
        "`",
        "```",
        "```python\n",
        "$",
        " ",
        "\n",
        "\t",
        "\r\n",
        ",",
        ", ",
        ".",
        ". ",
    ),
    *("1", "0", "1,", "1.", "1/", "1 ", "111,", "1e", "1^", "-", "−", "%", "½", "²", "٣", "one ", "hundred ", "=", ":"),
    *("A", "A ", "(A) ", "B. ", "a", "I ", "or ", "not ", "yes ", "no ", "yes no ", "Mars ", "Mars or Venus\n", "- "),
    *("I can't ", "Verdict: ", "Verdict: pass\n", "> ", "def f(", "    return 1\n", "import a\n", "<reply-0123abcd>"),
    *("Wait, no, ", "Answer: 1. Wait, ", "if the answer would be ", "Is it yes? ", "Label: yes\n", "A. correct\n"),
    *(
        "[THINK]",
        "<|end|>",
        "<reasoning>",
        "<response>",
        "<a>",
        "<a>1</a>",
        "Key: ",
        "Key: 1\n",
        '{"a": "yes"}\n',
        "| ",
    ),
    *("yes\n", "**yes**. ", "A, ", "1\n", "1 kg ", "1万", "So 1. ", "It is yes, ", "Here is my thought process:"),
    *("\x00", "\ud800", "\u0301", "\u202e", "İ", "ß", "ﬁ", "京", "😀", "\\"),
]


def _reader(grader, expected=None, choices=None):
    case = ek.Case("1", "Which?", expected, choices)
    return lambda text: grader(ek.Reply(text), case)


READERS = {
    "exact": _reader(ek.graders.Exact(), "Mars"),
    "label": _reader(ek.graders.Label(["yes", "no", "not yes", "ß", "1"]), "yes"),
    "choice": _reader(ek.graders.Choice(), "B", ["Venus", "Mars", "1", "ß"]),
    "several labels": _reader(ek.graders.Label(["yes", "no", "1"], all_of=True), "yes, no"),
    "several options": _reader(ek.graders.Choice(all_of=True), "A, B", ["Venus", "Mars", "1"]),
    "several objects": _reader(ek.graders.Fields(all_of=True), [{"a": 1}, {"a": 2}]),
    "number": _reader(ek.graders.Number(), 7),
    "number with a comma": _reader(ek.graders.Number(decimal_mark=",", percent_as_fraction=True), "7%"),
    "fields": _reader(ek.graders.Fields({"a": "amount", "b": "date"}), {"a": 1, "b": "2026-01-31", "c": [1, 2]}),
    "contains": _reader(ek.graders.Contains(["a b"], forbidden=["yes or"])),
    "pattern": _reader(ek.graders.Pattern(r"yes\d", timeout=60)),
    "format": _reader(ek.graders.Format(max_words=9, max_sentences=2, max_bullets=1, json=True)),
    "refusal": _reader(ek.graders.Refusal(), "refuse"),
    "judge's verdict": lambda text: read_verdict(ek.Reply(text), "Verdict: pass"),
    "code": lambda text: solution_in(text, "def f(a):\n"),
}
