import pytest

from evalkit.evidence.verify.figures import compare_figures

GERMAN, ENGLISH = ({"column": "language", "slice": name, "passed": n} for name, n in (("de", 2), ("en", 5)))
URGENT = {"column": "priority", "slice": "urgent", "passed": 1}


@pytest.mark.parametrize(
    ("stated", "fresh", "across_builds"),
    [
        ({"passed": 7}, {"passed": 7, "unsure": 1}, "agrees"),
        ({"verdict": "B did better."}, {"verdict": "B is ahead."}, "agrees"),
        ({"notes": ["One."], "why": None}, {"notes": ["One.", "Two."], "why": "Because."}, "agrees"),
        ({"slices": [GERMAN]}, {"slices": [URGENT, GERMAN]}, "agrees"),
        ({"slices": []}, {"slices": [GERMAN]}, "agrees"),
        ({"slices": [GERMAN, ENGLISH]}, {"slices": [URGENT, GERMAN]}, "unconfirmed"),
        ({"slices": [GERMAN]}, {"slices": []}, "unconfirmed"),
        ({"f9": 0.5}, {}, "unconfirmed"),
        ({"slices": [GERMAN | {"passed": 4}]}, {"slices": [URGENT, GERMAN]}, "differs"),
        ({"winner": "b"}, {"winner": None}, "differs"),
        ({"criteria": [{"status": "met"}]}, {"criteria": [{"status": "missed"}]}, "differs"),
        ({"p_value": "0.01"}, {"p_value": 0.5}, "differs"),
        ({"cost_usd": None}, {"cost_usd": 3.0}, "differs"),
    ],
)
def test_another_build_answers_only_for_the_data_that_it_stated(stated, fresh, across_builds):
    assert compare_figures("It", stated, fresh).differences
    found = compare_figures("It", stated, fresh, same_build=False)
    assert across_builds == ("differs" if found.differences else "unconfirmed" if found.on_trust else "agrees")
