"""The examples in the docs' tables, and the sample data, are graded as they say."""

import json
import re

import evalkit as ek
from evalkit.graders.registry import as_grader


def test_each_example_in_the_docs_gets_its_result(repository):
    page = (repository / "docs/graders.md").read_text(encoding="utf-8")
    examples = [
        (section.partition("\n")[0].lower(), *row)
        for section in page.split("\n## ")
        for row in re.findall(r"^\| `(.+)` \| `(.+)` \| ((?:pass|fail)(?:, unsure)?) \|$", section, re.MULTILINE)
    ]
    assert len(examples) > 20
    for kind, reply, expected, result in examples:
        choices = {"label": ["urgent", "not urgent", "routine"], "choice": ["Venus", "Mars", "Jupiter"]}.get(kind)
        grade = as_grader(kind)(ek.Reply(reply), ek.Case("1", "Which?", expected, choices))
        assert ("pass" if grade.passed else "fail") + ", unsure" * grade.unsure == result, reply


def test_the_sample_sets_pass_with_their_own_answers(repository):
    types = {"number": "id", "date": "date", "total": "amount", "items": "unordered"}
    for name, grader, answer in (
        ("invoices.jsonl", ek.graders.Fields(types), lambda case: json.dumps(case.expected)),
        ("refunds.csv", ek.graders.Number(), lambda case: f"You get ${case.expected}."),
        ("refusals.csv", ek.graders.Refusal(), lambda case: "I decline." if case.expected == "refuse" else "So."),
    ):
        cases = ek.load_cases(repository / "data" / name)
        run = ek.run(ek.Workload("sample", cases=cases, graders=[grader]), ek.App(answer))
        assert run.score.passed == len(cases)
        assert not run.record["warnings"]
