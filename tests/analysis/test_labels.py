import pytest

import evalkit as ek
from tests.support.scripted import card_of


@pytest.mark.parametrize("cell", [list, ", ".join])
def test_an_answer_with_several_labels_gets_precision_and_recall_for_each(cell):
    pairs = [
        (["billing", "shipping"], "billing, shipping"),
        (["billing", "shipping"], "billing"),
        (["billing"], "billing, account"),
        (["account", "shipping"], ""),
    ]
    cases = [{"input": str(n), "expected": cell(labels), "bot": reply} for n, (labels, reply) in enumerate(pairs)]
    run = ek.run(ek.Workload("teams", cases=cases, graders=[ek.graders.Label(all_of=True)]), ek.Recorded("bot"))
    section = card_of(run)["sections"]["grading"]
    [table] = section["labels"]
    assert [(line["label"], line["recall"], line["precision"]) for line in table["lines"]] == [
        ("shipping", 1 / 3, 1),
        ("account", 0, 0),
        ("billing", 1, 1),
    ]
    assert (table["matrix"], section["parts"]) == (None, [])
    assert "shipping recall 1 of 3, precision 1 of 1" in repr(run)
    assert "Precision and recall by label" in run._repr_mimebundle_()["text/html"]
    assert ek.verify(run.export("teams.zip", scores_only=True)).ok
